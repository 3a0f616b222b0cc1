/* Entry points for LU and Cholesky factors, and for solves with them. R code has checked the
 * shapes, and gives complex values as pairs of doubles. Arrays come back with no attributes, as
 * float32 only if all that went in was and the device can keep to it. */
#include "api/entries.h"

#include "core/matrix.h"
#include "core/triangle.h"

typedef struct {
  kiln_node *a, *x;
  kiln_matrix shape;
  kiln_triangle_form form;
  bool is_lu;
  int32_t *swaps;
  int failed_at;
} triangle_job;

/* `a` and `x` are handles, and may be the same. */
static triangle_job job_for(SEXP a, SEXP x, int rows, int columns) {
  triangle_job job = {.a = kiln_node_of(a), .x = kiln_node_of(x)};
  const bool may_round = job.a->type == KILN_FLOAT && job.x->type == KILN_FLOAT;
  job.shape = (kiln_matrix){NULL, kiln_working_type(job.a->device, may_round), rows, columns};
  return job;
}

static SEXP result_of(kiln_job run, triangle_job *job) {
  return kiln_new_vector(kiln_make(job->a->device, run, job, job->x->length));
}

static kiln_status factor_lu(void *arguments, kiln_node **result) {
  triangle_job *job = arguments;
  const kiln_lu task = {job->shape, job->form.is_complex, job->swaps};
  return kiln_factor_lu(job->a, task, &job->failed_at, result);
}

/* Sets `rows` to the order of the rows after the swaps, and tells whether those are odd in number.
 */
static bool apply_swaps(const int32_t *swaps, int *rows, int order) {
  bool is_odd = false;
  for (int i = 0; i < order; i++) rows[i] = i + 1;
  for (int i = 0; swaps != NULL && i < order; i++) {
    const int other = swaps[i] - 1;
    if (other <= i || other >= order) continue; /* An overflow can leave a GPU with no pivot. */
    const int row = rows[i];
    rows[i] = rows[other];
    rows[other] = row;
    is_odd = !is_odd;
  }
  return is_odd;
}

SEXP ffi_factor_lu(SEXP a, SEXP size, SEXP pivots) {
  const char *fields[] = {"factors", "failed_at", "rows", "is_odd", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, fields));
  SEXP handle = PROTECT(kiln_held_handle(a));
  const int order = Rf_asInteger(size);
  triangle_job job = job_for(handle, handle, order, order);
  job.form.is_complex = job.a->length > (int64_t)order * order;
  if (Rf_asLogical(pivots) == TRUE) job.swaps = (int32_t *)R_alloc((size_t)order, sizeof(int32_t));
  SET_VECTOR_ELT(out, 0, result_of(factor_lu, &job));
  SET_VECTOR_ELT(out, 1, Rf_ScalarInteger(job.failed_at));
  int *rows = INTEGER(SET_VECTOR_ELT(out, 2, Rf_allocVector(INTSXP, order)));
  SET_VECTOR_ELT(out, 3, Rf_ScalarLogical(apply_swaps(job.swaps, rows, order)));
  UNPROTECT(2);
  return kiln_settle(out);
}

static kiln_status cholesky(void *arguments, kiln_node **result) {
  triangle_job *job = arguments;
  return kiln_cholesky(job->a, job->shape.rows, job->shape.type, &job->failed_at, result);
}

SEXP ffi_cholesky(SEXP a, SEXP size) {
  const char *fields[] = {"factor", "failed_at", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, fields));
  SEXP handle = PROTECT(kiln_held_handle(a));
  triangle_job job = job_for(handle, handle, Rf_asInteger(size), Rf_asInteger(size));
  SET_VECTOR_ELT(out, 0, result_of(cholesky, &job));
  SET_VECTOR_ELT(out, 1, Rf_ScalarInteger(job.failed_at));
  UNPROTECT(2);
  return kiln_settle(out);
}

static kiln_status solve_triangle(void *arguments, kiln_node **result) {
  const triangle_job *job = arguments;
  const kiln_triangle_solve task = {.x = job->shape, .form = job->form};
  return kiln_solve_triangle(job->a, job->x, task, job->is_lu, result);
}

/* `extents` are those of `x`. `form` says: upper, transposed, on the right, both triangles of an
 * LU. */
SEXP ffi_solve_triangle(SEXP r, SEXP x, SEXP extents, SEXP form) {
  SEXP left = PROTECT(kiln_held_handle(r));
  SEXP right = PROTECT(kiln_held_handle(x));
  const int rows = INTEGER_ELT(extents, 0), columns = INTEGER_ELT(extents, 1);
  triangle_job job = job_for(left, right, rows, columns);
  const int *flags = LOGICAL_RO(form);
  job.form = (kiln_triangle_form){.is_upper = flags[0] != 0,
                                  .is_transposed = flags[1] != 0,
                                  .is_on_right = flags[2] != 0,
                                  .is_complex = job.x->length > (int64_t)rows * columns};
  job.is_lu = flags[3] != 0;
  SEXP out = result_of(solve_triangle, &job);
  UNPROTECT(2);
  return kiln_settle(out);
}

static kiln_status invert_cholesky(void *arguments, kiln_node **result) {
  const triangle_job *job = arguments;
  return kiln_invert_cholesky(job->a, job->shape.rows, result);
}

/* NULL where the back end has no routine for it. */
SEXP ffi_invert_cholesky(SEXP factor, SEXP size) {
  if (kiln_current_device()->backend->invert_cholesky == NULL) return R_NilValue;
  SEXP handle = PROTECT(kiln_held_handle(factor));
  triangle_job job = job_for(handle, handle, Rf_asInteger(size), Rf_asInteger(size));
  SEXP out = result_of(invert_cholesky, &job);
  UNPROTECT(1);
  return kiln_settle(out);
}
