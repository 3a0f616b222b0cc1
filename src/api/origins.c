/* The R calls that lazy nodes name in their warnings. */
#include "api/api.h"

#include "core/op_table.h"

/* A node's token is a slot of `calls`. The table makes no R object for a call, because each
 * would outlive a collection; handles.c says why that is costly. Slot 0 stays empty. */
static SEXP calls;
static int *free_slots;
static int free_count;

static SEXP get_frames, classes_symbol, handlers_symbol;

/* Finalizers come here, so it must not allocate. */
static void release_slot(int slot) {
  SET_VECTOR_ELT(calls, slot, R_NilValue);
  free_slots[free_count++] = slot;
}

static void grow(void) {
  const int size = Rf_length(calls), larger_size = 2 * size;
  free_slots = R_Realloc(free_slots, (size_t)larger_size, int);
  SEXP larger = Rf_lengthgets(calls, larger_size);
  R_PreserveObject(larger);
  R_ReleaseObject(calls);
  calls = larger;
  for (int slot = larger_size - 1; slot >= size; slot--) free_slots[free_count++] = slot;
}

void kiln_init_origins(void) {
  calls = Rf_allocVector(VECSXP, 1);
  R_PreserveObject(calls);
  get_frames = Rf_lang1(Rf_install("open_frames"));
  R_PreserveObject(get_frames);
  classes_symbol = Rf_install("classes");
  handlers_symbol = Rf_install("handlers");
  kiln_set_origin_releaser(release_slot);
}

/* sys.frames() takes a fraction of the time of sys.calls(). The frame of suppressWarnings() has a
 * variable `classes`. So have those of tryCatch() and withCallingHandlers(), but with `handlers`.
 * Any other such frame is rare, and R code then finds out whose it is. */
bool kiln_warnings_are_suppressed(void) {
  bool are_suppressed = false;
  int number = 1;
  for (SEXP cell = PROTECT(kiln_eval(get_frames)); cell != R_NilValue; cell = CDR(cell), number++) {
    if (!are_suppressed && R_existsVarInFrame(CAR(cell), classes_symbol) &&
        !R_existsVarInFrame(CAR(cell), handlers_symbol)) {
      are_suppressed =
          Rf_asLogical(kiln_call_r("suppresses_warnings", Rf_ScalarInteger(number))) == TRUE;
    }
    /* R tidies up after a call only if nothing else refers to its frame. */
    SETCAR(cell, R_NilValue);
  }
  UNPROTECT(1);
  return are_suppressed;
}

void kiln_set_origin(kiln_node *node, kiln_blame blame) {
  static uint64_t serial;
  if (blame.code == R_NilValue || node->opcode >= KILN_OP_COUNT) return;
  if (free_count == 0) grow();
  node->origin = (kiln_origin){free_slots[--free_count], blame.is_operand, ++serial};
  SET_VECTOR_ELT(calls, node->origin.token, blame.code);
}

static void raise_warning(kiln_warning warning, SEXP call) {
  SEXP details = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(details, 0, Rf_mkString(kiln_warning_text(warning)));
  SET_VECTOR_ELT(details, 1, call);
  kiln_call_r("warn_from_c", details);
  UNPROTECT(1);
}

void kiln_raise_warnings(void) {
  kiln_opcode opcode = KILN_OP_COUNT;
  kiln_origin origin;
  kiln_warning last_warning = KILN_WARN_NONE;
  SEXP last_call = R_NilValue;
  PROTECT_INDEX index = 0;
  PROTECT_WITH_INDEX(last_call, &index);
  while (kiln_take_warning(&opcode, &origin)) {
    SEXP call = VECTOR_ELT(calls, origin.token);
    if (origin.is_operand) call = Rf_lang2(Rf_install(kiln_ops[opcode].name), call);
    /* One call can make several nodes, and warns once for them all. */
    const bool is_repeat = call == last_call && kiln_ops[opcode].warning == last_warning;
    REPROTECT(last_call = call, index);
    last_warning = kiln_ops[opcode].warning;
    kiln_release_origin(&origin);
    if (!is_repeat) raise_warning(last_warning, call);
  }
  UNPROTECT(1);
}
