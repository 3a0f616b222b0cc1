#include "core/triangle.h"

#include "core/evaluate.h"
#include "core/matrix.h"
#include "core/process.h"

/* Ends a primitive that has read and written `*result`. */
static kiln_status finish(kiln_status status, const char *name, double started_at,
                          kiln_node **result) {
  const double bytes = 2 * (double)kiln_node_bytes(*result);
  if (status == KILN_OK) status = kiln_log_kernel((*result)->device, name, bytes, started_at);
  return kiln_unless_failed(status, result);
}

kiln_status kiln_factor_lu(kiln_node *a, kiln_lu task, int *failed_at, kiln_node **factors) {
  KILN_TRY(kiln_working_copy(a, task.a.type, factors));
  task.a.data = (*factors)->data;
  const double started_at = kiln_now();
  return finish(a->device->backend->factor_lu(a->device, &task, failed_at), "lu", started_at,
                factors);
}

kiln_status kiln_cholesky(kiln_node *a, int32_t order, kiln_type type, int *failed_at,
                          kiln_node **factor) {
  kiln_device *device = a->device;
  kiln_node *stored = NULL;
  KILN_TRY(kiln_stored_as(a, type, &stored));
  kiln_status status = kiln_new_stored(device, type, a->length, factor);
  if (status == KILN_OK) {
    const double started_at = kiln_now();
    const kiln_matrix to = kiln_matrix_of(*factor, order, order);
    status = device->backend->cholesky(device, stored->data, to, failed_at);
    status = finish(status, "cholesky", started_at, factor);
  }
  kiln_drop(stored);
  return status;
}

kiln_status kiln_solve_triangle(kiln_node *r, kiln_node *x, kiln_triangle_solve task, bool is_lu,
                                kiln_node **result) {
  kiln_triangle_form *form = &task.form;
  const int64_t order = form->is_on_right ? task.x.columns : task.x.rows;
  kiln_node *source = form->is_complex ? NULL : kiln_transposed_source(r, order, order);
  if (source != NULL) {
    form->is_upper = !form->is_upper;
    form->is_transposed = !form->is_transposed;
  }
  kiln_node *stored = NULL;
  KILN_TRY(kiln_stored_as(source != NULL ? source : r, task.x.type, &stored));
  kiln_status status = kiln_working_copy(x, task.x.type, result);
  if (status == KILN_OK) {
    task.r = stored->data;
    task.x.data = (*result)->data;
    const double started_at = kiln_now();
    for (int solved = 0; status == KILN_OK && solved <= is_lu; solved++) {
      form->has_unit_diagonal = is_lu && !form->is_upper;
      status = x->device->backend->solve_triangle(x->device, &task);
      form->is_upper = !form->is_upper;
    }
    status = finish(status, "triangular solve", started_at, result);
  }
  kiln_drop(stored);
  return status;
}

kiln_status kiln_invert_cholesky(kiln_node *factor, int32_t order, kiln_node **inverse) {
  KILN_TRY(kiln_working_copy(factor, KILN_DOUBLE, inverse));
  const double started_at = kiln_now();
  factor->device->backend->invert_cholesky(kiln_matrix_of(*inverse, order, order));
  return finish(KILN_OK, "chol2inv", started_at, inverse);
}
