#include "core/sparse_product.h"

#include "core/evaluate.h"
#include "core/matrix.h"
#include "core/process.h"

/* Leaves out the values. */
static kiln_status pattern_of(const kiln_sparse_nodes *x, kiln_compressed *matrix) {
  KILN_TRY(kiln_compute(x->entry_rows));
  KILN_TRY(kiln_compute(x->starts));
  *matrix = (kiln_compressed){.entry_rows = x->entry_rows->data,
                              .starts = x->starts->data,
                              .rows = x->rows,
                              .columns = (int32_t)(x->starts->length - 1),
                              .entries = (int32_t)x->entry_rows->length};
  return KILN_OK;
}

static kiln_row_tiles plan_tiles(kiln_device *device, const kiln_compressed *matrix) {
  const kiln_backend *backend = device->backend;
  const int32_t rows = backend->tile_rows != NULL ? backend->tile_rows(device, matrix) : 0;
  return (kiln_row_tiles){rows, rows > 0 ? (int32_t)kiln_ceil_div(matrix->rows, rows) : 0, NULL};
}

kiln_status kiln_tile_sparse(const kiln_sparse_nodes *x, kiln_node **bounds) {
  kiln_device *device = x->values->device;
  kiln_compressed matrix;
  KILN_TRY(pattern_of(x, &matrix));
  kiln_row_tiles tiles = plan_tiles(device, &matrix);
  if (tiles.count == 0) return kiln_new_stored(device, KILN_INTEGER, 0, bounds);
  const int64_t length = ((int64_t)tiles.count + 1) * matrix.columns;
  KILN_TRY(kiln_new_stored(device, KILN_INTEGER, length, bounds));
  tiles.bounds = (*bounds)->data;
  const double started_at = kiln_now(), bytes = (double)kiln_node_bytes(*bounds);
  kiln_status status = device->backend->bound_tiles(device, &matrix, &tiles);
  if (status == KILN_OK) status = kiln_log_kernel(device, "sparse tiles", bytes, started_at);
  return kiln_unless_failed(status, bounds);
}

static kiln_status multiply_stored(kiln_sparse_product *task, const kiln_node *values,
                                   const kiln_node *dense, kiln_node **result) {
  kiln_device *device = values->device;
  const int64_t rows = task->matrix.rows, columns = task->matrix.columns;
  const int64_t width = dense->length / (task->transpose ? rows : columns);
  KILN_TRY(
      kiln_new_stored(device, values->type, (task->transpose ? columns : rows) * width, result));
  task->matrix.values = values->data;
  task->matrix.type = values->type;
  task->dense = dense->data;
  task->out = (*result)->data;
  task->width = (int32_t)width;
  const size_t bytes = (size_t)values->length * sizeof(int32_t) + kiln_node_bytes(values) +
                       kiln_node_bytes(dense) + kiln_node_bytes(*result);
  const double started_at = kiln_now();
  kiln_status status = device->backend->multiply_sparse(device, task);
  if (status == KILN_OK)
    status = kiln_log_kernel(device, "sparse product", (double)bytes, started_at);
  return kiln_unless_failed(status, result);
}

kiln_status kiln_multiply_sparse(const kiln_sparse_nodes *x, kiln_node *bounds, kiln_node *dense,
                                 bool transpose, bool may_round, kiln_node **result) {
  kiln_sparse_product task = {.transpose = transpose};
  KILN_TRY(pattern_of(x, &task.matrix));
  if (bounds != NULL && bounds->length > 0) {
    task.tiles = plan_tiles(dense->device, &task.matrix);
    task.tiles.bounds = bounds->data;
  }
  const kiln_type type = kiln_working_type(dense->device, may_round);
  kiln_node *values = NULL, *factor = NULL;
  kiln_status status = kiln_stored_as(x->values, type, &values);
  if (status == KILN_OK) status = kiln_stored_as(dense, type, &factor);
  if (status == KILN_OK) status = multiply_stored(&task, values, factor, result);
  kiln_drop(values);
  kiln_drop(factor);
  return status;
}

static kiln_status transpose_into(const kiln_sparse_nodes *x, kiln_node *cursors,
                                  kiln_node *result[2]) {
  kiln_device *device = x->values->device;
  kiln_sparse_transposition task = {.cursors = cursors->data};
  KILN_TRY(pattern_of(x, &task.matrix));
  KILN_TRY(kiln_compute(x->values));
  KILN_TRY(kiln_new_stored(device, KILN_INTEGER, x->values->length, &result[0]));
  KILN_TRY(kiln_new_stored(device, x->values->type, x->values->length, &result[1]));
  task.matrix.values = x->values->data;
  task.matrix.type = x->values->type;
  task.entry_rows = result[0]->data;
  task.values = result[1]->data;
  const double bytes = 2 * (double)(kiln_node_bytes(result[0]) + kiln_node_bytes(result[1]));
  const double started_at = kiln_now();
  KILN_TRY(device->backend->transpose_sparse(device, &task));
  return kiln_log_kernel(device, "sparse transpose", bytes, started_at);
}

kiln_status kiln_transpose_sparse(const kiln_sparse_nodes *x, kiln_node *starts,
                                  kiln_node *result[2]) {
  kiln_node *cursors = NULL;
  KILN_TRY(kiln_working_copy(starts, KILN_INTEGER, &cursors));
  result[0] = result[1] = NULL;
  const kiln_status status = transpose_into(x, cursors, result);
  kiln_drop(cursors);
  return kiln_all_unless_failed(status, result, 2);
}
