/* Entry points for sparse products and transposes. R code has checked the arguments. `parts` is
 * list(i, p, x), with at least one entry. Each returns vectors with no attributes. */
#include "api/entries.h"

#include "core/sparse_product.h"

typedef struct {
  kiln_sparse_nodes x;
  kiln_node *operand, *bounds;
  bool transpose, is_float;
} sparse_job;

/* Returns the handles that keep the job's nodes alive. */
static SEXP read_operands(SEXP parts, SEXP rows, SEXP operand, sparse_job *job) {
  SEXP handles = PROTECT(Rf_allocVector(VECSXP, 4));
  kiln_node **nodes[] = {&job->x.entry_rows, &job->x.starts, &job->x.values, &job->operand};
  for (int i = 0; i < (operand == R_NilValue ? 3 : 4); i++) {
    SEXP handle = kiln_held_handle(i < 3 ? VECTOR_ELT(parts, i) : operand);
    *nodes[i] = kiln_node_of(SET_VECTOR_ELT(handles, i, handle));
  }
  job->x.rows = Rf_asInteger(rows);
  UNPROTECT(1);
  return handles;
}

static kiln_status tile(void *arguments, kiln_node **result) {
  return kiln_tile_sparse(&((const sparse_job *)arguments)->x, result);
}

SEXP ffi_tile_sparse(SEXP parts, SEXP rows) {
  sparse_job job = {0};
  PROTECT(read_operands(parts, rows, R_NilValue, &job));
  SEXP out = kiln_new_vector(kiln_make(job.x.values->device, tile, &job, INT64_MAX));
  UNPROTECT(1);
  return kiln_settle(out);
}

static kiln_status multiply(void *arguments, kiln_node **result) {
  const sparse_job *job = arguments;
  return kiln_multiply_sparse(&job->x, job->bounds, job->operand, job->transpose, job->is_float,
                              result);
}

SEXP ffi_multiply_sparse(SEXP parts, SEXP rows, SEXP bounds, SEXP dense, SEXP transpose) {
  kiln_promotion promotion = {0};
  kiln_promote(&promotion, kiln_held_type(VECTOR_ELT(parts, 2)), false);
  kiln_promote_by(&promotion, dense);
  sparse_job job = {.transpose = Rf_asLogical(transpose) == TRUE,
                    .is_float = promotion.type == KILN_FLOAT};
  PROTECT(read_operands(parts, rows, dense, &job));
  /* Bounds fit only the device that made them. */
  SEXP tiles = kiln_resident_handle(bounds);
  if (tiles != R_NilValue && kiln_node_of(tiles)->device == job.operand->device) {
    job.bounds = kiln_node_of(tiles);
  }
  SEXP handle = kiln_make(job.operand->device, multiply, &job, INT64_MAX);
  SEXP out = kiln_new_vector(job.is_float ? kiln_converted(handle, KILN_FLOAT) : handle);
  UNPROTECT(1);
  return kiln_settle(out);
}

static kiln_status transpose_entries(void *arguments, kiln_node **result) {
  const sparse_job *job = arguments;
  return kiln_transpose_sparse(&job->x, job->operand, result);
}

SEXP ffi_transpose_sparse(SEXP parts, SEXP rows, SEXP starts) {
  sparse_job job = {0};
  PROTECT(read_operands(parts, rows, starts, &job));
  SEXP out = kiln_make_several(job.x.values->device, transpose_entries, &job, 2);
  UNPROTECT(1);
  return kiln_settle(out);
}

/* Every vector that shares the handle of `x` becomes NA, which takes no memory. */
SEXP ffi_discard(SEXP x) {
  SEXP handle = kiln_resident_handle(x);
  if (handle == R_NilValue) return R_NilValue;
  kiln_node *node = kiln_node_of(handle), *blank = NULL;
  if (node->length == 0) return R_NilValue;
  kiln_check(kiln_new_scalar(node->device, node->type, node->length, KILN_NA, &blank));
  R_SetExternalPtrAddr(handle, blank);
  kiln_drop(node);
  return R_NilValue;
}
