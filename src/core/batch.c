#include "core/batch.h"

#include "core/evaluate.h"
#include "core/matrix.h"
#include "core/process.h"

/* A slice this large keeps a device busy alone, and the ordinary product knows more shapes. */
enum { LARGE_SLICE = 1 << 22 };

static kiln_status run(kiln_device *device, const kiln_batch *task) {
  const int64_t area = (int64_t)task->rows * task->columns;
  const int64_t largest = kiln_max(area, kiln_max(task->a_step, task->b_step));
  if (task->kind != KILN_BATCH_MULTIPLY || task->rows == 1 || largest < LARGE_SLICE) {
    return device->backend->batch(device, task);
  }
  const int64_t size = (int64_t)kiln_type_size(task->type);
  for (int64_t slice = 0; slice < task->count; slice++) {
    const kiln_product product = {.a = (const char *)task->a + slice * task->a_step * size,
                                  .b = (const char *)task->b + slice * task->b_step * size,
                                  .out = (char *)task->out + slice * area * size,
                                  .type = task->type,
                                  .rows = task->rows,
                                  .columns = task->columns,
                                  .inner = task->inner};
    KILN_TRY(device->backend->multiply(device, &product));
  }
  return KILN_OK;
}

static int64_t step_of(const kiln_node *x, int64_t rows, int64_t columns) {
  return x->length > rows * columns ? rows * columns : 0;
}

static kiln_status run_stored(const kiln_node *a, const kiln_node *b, kiln_batch task,
                              kiln_node **results) {
  kiln_device *device = a->device;
  KILN_TRY(kiln_new_stored(device, task.type, task.count * task.rows * task.columns, &results[0]));
  if (task.kind != KILN_BATCH_MULTIPLY) {
    KILN_TRY(kiln_new_stored(device, KILN_LOGICAL, task.count, &results[1]));
    task.doubts = results[1]->data;
  }
  task.out = results[0]->data;
  task.a = a->data;
  task.a_step = step_of(a, task.rows, task.inner);
  size_t bytes = kiln_node_bytes(a) + kiln_node_bytes(results[0]);
  if (b != NULL) {
    task.b = b->data;
    task.b_step = step_of(b, task.inner, task.columns);
    bytes += kiln_node_bytes(b);
  }
  const double started_at = kiln_now();
  KILN_TRY(run(device, &task));
  return kiln_log_kernel(device, "batch", (double)bytes, started_at);
}

kiln_status kiln_run_batch(kiln_node *a, kiln_node *b, kiln_batch task, kiln_node **results) {
  kiln_node *left = NULL, *right = NULL;
  kiln_status status = kiln_stored_as(a, task.type, &left);
  if (status == KILN_OK && b != NULL) status = kiln_stored_as(b, task.type, &right);
  if (status == KILN_OK) status = run_stored(left, right, task, results);
  kiln_drop(left);
  kiln_drop(right);
  return kiln_all_unless_failed(status, results, 2);
}
