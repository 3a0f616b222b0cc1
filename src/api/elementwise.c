/* Entry points that record an element-wise operation. */
#include "api/entries.h"

#include "core/graph.h"
#include "core/op_table.h"
#include "core/process.h"

/* A plain scalar gets no handle: that would cost as much as the rest of the call. */
typedef struct {
  kiln_node *node;
  kiln_type type;
  double scalar;
} operand;

typedef struct {
  kiln_device *device;
  kiln_opcode opcode;
  int arity;
  int64_t length;
  operand operands[3];
} application;

static kiln_status apply(void *arguments, kiln_node **result) {
  const application *job = arguments;
  kiln_node *nodes[3] = {NULL, NULL, NULL};
  kiln_status status = KILN_OK;
  for (int i = 0; i < job->arity && status == KILN_OK; i++) {
    const operand *given = &job->operands[i];
    if (given->node != NULL) {
      nodes[i] = kiln_retain(given->node);
    } else {
      status = kiln_new_scalar(job->device, given->type, job->length, given->scalar, &nodes[i]);
    }
  }
  if (status == KILN_OK) status = kiln_apply(job->opcode, nodes, job->length, result);
  for (int i = 0; i < job->arity; i++) kiln_drop(nodes[i]);
  return status;
}

/* The result has no attributes. R_NilValue if the table has no such row. */
static SEXP record(SEXP name, const SEXP *operands, int arity, int64_t length, SEXP call) {
  kiln_type widest = KILN_LOGICAL;
  for (int i = 0; i < arity; i++) {
    if (kiln_type_of(operands[i]) > widest) widest = kiln_type_of(operands[i]);
  }
  const kiln_opcode opcode = kiln_find_op(CHAR(STRING_ELT(name, 0)), arity, widest);
  if (opcode == KILN_OP_COUNT) return R_NilValue;

  const bool can_warn = kiln_ops[opcode].warning != KILN_WARN_NONE;
  SEXP origin = PROTECT(can_warn ? kiln_new_origin(name, call) : R_NilValue);
  application job = {kiln_current_device(), opcode, arity, length, {{NULL, KILN_LOGICAL, 0}}};
  int handles = 0;
  for (int i = 0; i < arity; i++) {
    SEXP x = operands[i];
    if (XLENGTH(x) == 1 && kiln_resident_handle(x) == R_NilValue) {
      job.operands[i] = (operand){NULL, kiln_type_of(x), kiln_scalar_of(x)};
    } else {
      job.operands[i].node = kiln_node_of(PROTECT(kiln_device_handle(x)));
      handles++;
    }
  }
  SEXP handle = PROTECT(kiln_run(job.device, apply, &job));
  kiln_set_origin(kiln_node_of(handle), origin);
  UNPROTECT(2 + handles);
  return kiln_new_vector(handle);
}

/* Applies a row to a list of operands. The result has the length of `like` and its attributes,
 * all of them if `keeps_all`; with no `like` it has the longest operand's length. NULL where base R
 * must answer. */
SEXP ffi_apply(SEXP name, SEXP list, SEXP like, SEXP keeps_all, SEXP call) {
  const int arity = Rf_length(list);
  if (arity < 1 || arity > 3) return R_NilValue;
  SEXP operands[3];
  int64_t longest = 0;
  bool any_empty = false;
  for (int i = 0; i < arity; i++) {
    operands[i] = VECTOR_ELT(list, i);
    if (!kiln_is_operand(operands[i])) return R_NilValue;
    longest = kiln_max(longest, XLENGTH(operands[i]));
    any_empty |= XLENGTH(operands[i]) == 0;
  }
  if (any_empty) return R_NilValue;
  SEXP out = PROTECT(record(name, operands, arity, like != R_NilValue ? XLENGTH(like) : longest, call));
  if (out != R_NilValue) {
    if (like != R_NilValue) kiln_copy_attributes(out, like, Rf_asLogical(keeps_all) == TRUE);
    kiln_set_class(out, R_NilValue);
  }
  UNPROTECT(1);
  return kiln_settle(out);
}

static bool same_extents(SEXP a, SEXP b) {
  if (XLENGTH(a) != XLENGTH(b)) return false;
  return memcmp(INTEGER_RO(a), INTEGER_RO(b), (size_t)XLENGTH(a) * sizeof(int)) == 0;
}

/* The first operand's attribute if it is as long as the result and has one, else the second's. */
static void inherit(SEXP out, SEXP x, SEXP y, SEXP name) {
  const R_xlen_t length = XLENGTH(out);
  SEXP value = XLENGTH(x) == length ? Rf_getAttrib(x, name) : R_NilValue;
  if (value == R_NilValue && XLENGTH(y) == length) value = Rf_getAttrib(y, name);
  if (value != R_NilValue) Rf_setAttrib(out, name, value);
}

/* A binary operator with base R's rules for attributes. NULL for the operands and shapes that R
 * code must look at. */
SEXP ffi_operator(SEXP name, SEXP x, SEXP y, SEXP call) {
  if (!kiln_is_operand(x) || !kiln_is_operand(y)) return R_NilValue;
  const R_xlen_t x_length = XLENGTH(x), y_length = XLENGTH(y);
  const R_xlen_t length = kiln_max(x_length, y_length);
  SEXP x_dim = Rf_getAttrib(x, R_DimSymbol), y_dim = Rf_getAttrib(y, R_DimSymbol);
  const bool x_is_array = x_dim != R_NilValue, y_is_array = y_dim != R_NilValue;
  if (x_length == 0 || y_length == 0 || (x_is_array && x_length < length) ||
      (y_is_array && y_length < length) || (x_is_array && y_is_array && !same_extents(x_dim, y_dim))) {
    return R_NilValue;
  }
  if (length % x_length != 0 || length % y_length != 0) kiln_call_r("warn_recycling", R_NilValue);

  const SEXP operands[] = {x, y};
  SEXP out = PROTECT(record(name, operands, 2, length, call));
  if (TYPEOF(out) != LGLSXP) { /* Comparisons and logic keep only shape and names. */
    if (y_length == length) Rf_copyMostAttrib(y, out);
    if (x_length == length) Rf_copyMostAttrib(x, out);
  }
  if (x_is_array || y_is_array) inherit(out, x, y, R_DimSymbol);
  inherit(out, x, y, x_is_array || y_is_array ? R_DimNamesSymbol : R_NamesSymbol);
  kiln_set_class(out, R_NilValue);
  UNPROTECT(1);
  return kiln_settle(out);
}

/* The name, arity and operand rule of each row, so that tests can cover the whole table. */
SEXP ffi_operations(void) {
  const char *columns[] = {"name", "arity", "whole", ""};
  SEXP table = PROTECT(Rf_mkNamed(VECSXP, columns));
  SEXP names = SET_VECTOR_ELT(table, 0, Rf_allocVector(STRSXP, KILN_OP_COUNT));
  int *arities = INTEGER(SET_VECTOR_ELT(table, 1, Rf_allocVector(INTSXP, KILN_OP_COUNT)));
  int *whole = LOGICAL(SET_VECTOR_ELT(table, 2, Rf_allocVector(LGLSXP, KILN_OP_COUNT)));
  for (int row = 0; row < KILN_OP_COUNT; row++) {
    SET_STRING_ELT(names, row, Rf_mkChar(kiln_ops[row].name));
    arities[row] = kiln_ops[row].arity;
    whole[row] = kiln_ops[row].operands == KILN_OPERANDS_WHOLE;
  }
  UNPROTECT(1);
  return table;
}
