/* Errors and warnings. R code builds each condition; this file knows when. */
#include "api/api.h"

#include "core/op_table.h"

static SEXP package_namespace, get_call_stack;

/* The calls that nodes hold on to: a doubly linked list of cells, each with the cell before in
 * CAR, the next in CDR, and its call in TAG. A finalizer can unlink one without allocating. */
static SEXP origins;

static void unlink_origin(void *token) {
  SEXP cell = token;
  SETCDR(CAR(cell), CDR(cell));
  if (CDR(cell) != R_NilValue) SETCAR(CDR(cell), CAR(cell));
}

static SEXP link_origin(SEXP value) {
  PROTECT(value);
  SEXP cell = Rf_cons(origins, CDR(origins));
  SET_TAG(cell, value);
  if (CDR(origins) != R_NilValue) SETCAR(CDR(origins), cell);
  SETCDR(origins, cell);
  UNPROTECT(1);
  return cell;
}

void kiln_init_conditions(SEXP package) {
  R_PreserveObject(package);
  if (package_namespace != NULL) R_ReleaseObject(package_namespace);
  package_namespace = package;
  if (origins != NULL) return;
  origins = Rf_cons(R_NilValue, R_NilValue);
  R_PreserveObject(origins);
  get_call_stack = Rf_lang1(Rf_install("call_stack"));
  R_PreserveObject(get_call_stack);
  kiln_set_origin_releaser(unlink_origin);
}

SEXP kiln_call_r(const char *function, SEXP argument) {
  PROTECT(argument);
  SEXP call = PROTECT(Rf_lang2(Rf_install(function), argument));
  SEXP result = Rf_eval(call, package_namespace);
  UNPROTECT(2);
  return result;
}

void kiln_stop(const char *kind, const char *message) {
  SEXP failure = PROTECT(Rf_allocVector(STRSXP, 2));
  SET_STRING_ELT(failure, 0, Rf_mkChar(kind));
  SET_STRING_ELT(failure, 1, Rf_mkChar(message));
  kiln_call_r("stop_from_c", failure);
  Rf_error("%s", message); /* Not reached; it tells the compiler so. */
}

void kiln_check(kiln_status status) {
  if (status == KILN_OK) return;
  kiln_stop(status == KILN_ERROR_MEMORY    ? "memory"
            : status == KILN_ERROR_BACKEND ? "backend"
                                           : "device",
            kiln_failure());
}

/* However suppressWarnings() was reached, its frame is followed by this call. That is rare and
 * quick to look for, so R code examines the frames only then. */
static bool may_suppress_warnings(SEXP call) {
  static SEXP handlers, expr;
  if (handlers == NULL) {
    handlers = Rf_install("withCallingHandlers");
    expr = Rf_install("expr");
  }
  return CAR(call) == handlers && CADR(call) == expr;
}

SEXP kiln_new_origin(SEXP generic, SEXP call) {
  if (call == R_NilValue) return R_NilValue;
  SEXP calls = PROTECT(Rf_eval(get_call_stack, package_namespace));
  SEXP innermost = R_NilValue;
  bool may_be_quiet = false;
  /* The last call is call_stack() itself. */
  for (; CDR(calls) != R_NilValue; calls = CDR(calls)) {
    innermost = CAR(calls);
    may_be_quiet |= may_suppress_warnings(innermost);
  }
  const bool is_quiet =
      may_be_quiet && Rf_asLogical(kiln_call_r("in_suppress_warnings", R_NilValue)) == TRUE;
  SEXP origin = is_quiet ? R_NilValue : Rf_cons(generic, TYPEOF(call) == LANGSXP ? call : innermost);
  UNPROTECT(1);
  return origin;
}

void kiln_set_origin(kiln_node *node, SEXP origin) {
  static uint64_t serial;
  if (origin == R_NilValue || node->opcode >= KILN_OP_COUNT) return;
  node->origin = (kiln_origin){link_origin(origin), ++serial};
}

void kiln_raise_warnings(void) {
  kiln_warning warning = KILN_WARN_NONE, last_warning = KILN_WARN_NONE;
  kiln_origin origin;
  SEXP last_call = R_NilValue;
  PROTECT_INDEX index = 0;
  PROTECT_WITH_INDEX(last_call, &index);
  while (kiln_take_warning(&warning, &origin)) {
    SEXP source = PROTECT(TAG((SEXP)origin.call));
    kiln_release_origin(&origin);
    /* One call can make several nodes, and warns once for them all. */
    if (CDR(source) != last_call || warning != last_warning) {
      SEXP details = PROTECT(Rf_allocVector(VECSXP, 3));
      SET_VECTOR_ELT(details, 0, Rf_mkString(kiln_warning_text(warning)));
      SET_VECTOR_ELT(details, 1, CAR(source));
      SET_VECTOR_ELT(details, 2, CDR(source));
      kiln_call_r("warn_from_c", details);
      UNPROTECT(1);
    }
    REPROTECT(last_call = CDR(source), index);
    last_warning = warning;
    UNPROTECT(1);
  }
  UNPROTECT(1);
}
