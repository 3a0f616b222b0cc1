/* Entry points for the QR decomposition. R code has checked the shapes. Arrays come back with no
 * attributes, as float32 only if all that went in was and the device can keep to it. */
#include "api/entries.h"

#include "core/matrix.h"
#include "core/qr.h"

typedef struct {
  kiln_node *x, *other, *third;
  kiln_qr factoring;
  kiln_reflection reflection;
  int order;
} qr_job;

static SEXP result_of(kiln_job run, qr_job *job) {
  return kiln_new_vector(kiln_make(job->x->device, run, job, job->x->length));
}

static kiln_status factor(void *arguments, kiln_node **result) {
  const qr_job *job = arguments;
  return kiln_factor_qr(job->x, job->factoring, result);
}

/* The compact form and its summary. With a `tolerance` of NULL, it is LAPACK's. */
SEXP ffi_factor_qr(SEXP x, SEXP extents, SEXP tolerance, SEXP pivots) {
  const int rows = INTEGER_ELT(extents, 0), columns = INTEGER_ELT(extents, 1);
  SEXP out = PROTECT(Rf_allocVector(VECSXP, 2));
  SEXP summary = SET_VECTOR_ELT(out, 1, Rf_allocVector(REALSXP, 2 * (R_xlen_t)columns + 1));
  qr_job job = {.x = kiln_node_of(PROTECT(kiln_held_handle(x)))};
  const bool is_linpack = tolerance != R_NilValue;
  const kiln_pivoting rule = is_linpack ? KILN_PIVOT_NEGLIGIBLE : KILN_PIVOT_LARGEST;
  const kiln_type type = kiln_working_type(job.x->device, job.x->type == KILN_FLOAT);
  job.factoring = (kiln_qr){.matrix = {NULL, type, rows, columns},
                            .pivoting = Rf_asLogical(pivots) == TRUE ? rule : KILN_PIVOT_NONE,
                            .is_linpack = is_linpack,
                            .tolerance = is_linpack ? Rf_asReal(tolerance) : 0,
                            .summary = REAL(summary)};
  SET_VECTOR_ELT(out, 0, result_of(factor, &job));
  UNPROTECT(2);
  return kiln_settle(out);
}

static kiln_status reflect(void *arguments, kiln_node **result) {
  const qr_job *job = arguments;
  return kiln_reflect(job->other, job->third, job->x, job->reflection, result);
}

/* `qraux` has a double for each reflector. `extents` are those of `y`. `form` says: LINPACK's,
 * transposed, `y` is upper. */
SEXP ffi_reflect(SEXP compact, SEXP qraux, SEXP y, SEXP extents, SEXP form) {
  qr_job job = {.x = kiln_node_of(PROTECT(kiln_held_handle(y)))};
  job.other = kiln_node_of(PROTECT(kiln_held_handle(compact)));
  job.third = kiln_node_of(PROTECT(kiln_device_handle(qraux)));
  const int rows = INTEGER_ELT(extents, 0), *flags = LOGICAL_RO(form);
  const kiln_type type =
      kiln_working_type(job.x->device, job.x->type == KILN_FLOAT && job.other->type == KILN_FLOAT);
  job.reflection = (kiln_reflection){.vectors = {NULL, type, rows, Rf_length(qraux), rows},
                                     .y = {NULL, type, rows, INTEGER_ELT(extents, 1), rows},
                                     .is_linpack = flags[0] != 0,
                                     .is_transposed = flags[1] != 0,
                                     .is_y_upper = flags[2] != 0};
  SEXP out = result_of(reflect, &job);
  UNPROTECT(3);
  return kiln_settle(out);
}

static kiln_status multiply_below(void *arguments, kiln_node **result) {
  const qr_job *job = arguments;
  return kiln_multiply_below(job->x, job->other, job->third, job->order, result);
}

SEXP ffi_multiply_below(SEXP x, SEXP square, SEXP top, SEXP order) {
  qr_job job = {.order = Rf_asInteger(order)};
  job.x = kiln_node_of(PROTECT(kiln_held_handle(x)));
  job.other = kiln_node_of(PROTECT(kiln_held_handle(square)));
  job.third = kiln_node_of(PROTECT(kiln_held_handle(top)));
  SEXP out = result_of(multiply_below, &job);
  UNPROTECT(3);
  return kiln_settle(out);
}
