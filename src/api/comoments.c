/* Entry points for covariances and correlations. R code has checked the arguments, and owns the
 * arrays that these change in place. */
#include "api/entries.h"

#include "core/comoments.h"
#include "core/product.h"

static kiln_status run_comoments(void *job, kiln_node **results) {
  return kiln_run_comoments(job, results);
}

/* `x` and `y` list the arrays of kiln_variables, and a NULL `y` asks for a symmetric result.
 * `codes` is c(op, rule, is_cor, has_unit_diagonal), and `extents` is c(rows, columns of x, columns
 * of y, first, end). Returns list(out, findings). */
SEXP ffi_comoments(SEXP out, SEXP x, SEXP y, SEXP codes, SEXP extents, SEXP divisor) {
  const int *code = INTEGER_RO(codes), *extent = INTEGER_RO(extents);
  kiln_comoment_job job = {.task = {.op = (kiln_comoment_op)code[0],
                                    .rule = (kiln_row_rule)code[1],
                                    .is_cor = code[2] != 0,
                                    .has_unit_diagonal = code[3] != 0,
                                    .rows = extent[0],
                                    .x.columns = extent[1],
                                    .y.columns = extent[2],
                                    .first = extent[3],
                                    .end = extent[4],
                                    .is_symmetric = y == R_NilValue,
                                    .divisor = Rf_asReal(divisor)}};
  PROTECT(kiln_nodes_of(x, job.x));
  PROTECT(kiln_nodes_of(y == R_NilValue ? x : y, job.y));
  SEXP handle = PROTECT(out == R_NilValue ? out : kiln_device_handle(out));
  job.out = out == R_NilValue ? NULL : kiln_node_of(handle);
  SEXP results = PROTECT(kiln_make_several(kiln_current_device(), run_comoments, &job, 2));
  /* The old handle would keep the array alive after the new one was discarded. */
  if (out != R_NilValue) ffi_discard(out);
  UNPROTECT(4);
  return kiln_settle(results);
}

typedef struct {
  kiln_node *arrays[3];
  int64_t rows;
} products_job;

static kiln_status add_products(void *arguments, kiln_node **result) {
  const products_job *job = arguments;
  return kiln_add_column_products(job->arrays[0], job->arrays[1], job->arrays[2], job->rows,
                                  result);
}

/* `arrays` is list(total, a, b) for kiln_add_column_products(). It gives up `total`. */
SEXP ffi_add_products(SEXP arrays, SEXP rows) {
  products_job job = {.rows = Rf_asInteger(rows)};
  PROTECT(kiln_nodes_of(arrays, job.arrays));
  SEXP out =
      PROTECT(kiln_new_vector(kiln_make(kiln_current_device(), add_products, &job, INT64_MAX)));
  if (job.arrays[0] != NULL) ffi_discard(VECTOR_ELT(arrays, 0));
  UNPROTECT(2);
  return kiln_settle(out);
}
