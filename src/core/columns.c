#include "core/columns.h"

#include "core/evaluate.h"
#include "core/process.h"

static const char *const names[] = {"sparse spread",      "sparse take",     "sparse locate",
                                    "sparse column sums", "sparse row sums", "sparse product size",
                                    "sparse product"};

static const void *data_of(const kiln_node *node) { return node != NULL ? node->data : NULL; }

static kiln_columns columns_of(kiln_node *const *parts) {
  return (kiln_columns){data_of(parts[0]), data_of(parts[1]), data_of(parts[2]),
                        parts[2] != NULL ? parts[2]->type : KILN_DOUBLE,
                        parts[1] != NULL ? (int32_t)(parts[1]->length - 1) : 0};
}

static kiln_type result_type(const kiln_column_task *task) {
  if (task->op == KILN_COLUMNS_SPREAD || task->op == KILN_COLUMNS_TAKE) return task->x.type;
  const bool counts = task->op == KILN_COLUMNS_LOCATE || task->op == KILN_COLUMNS_COUNT_PRODUCT;
  return counts ? KILN_INTEGER : KILN_DOUBLE;
}

static kiln_status fill(kiln_device *device, kiln_column_task *task, double bytes,
                        kiln_node **results) {
  KILN_TRY(kiln_new_stored(device, result_type(task), task->length, &results[0]));
  task->out = results[0]->data;
  if (task->op == KILN_COLUMNS_FILL_PRODUCT) {
    KILN_TRY(kiln_new_stored(device, KILN_INTEGER, task->length, &results[1]));
    task->out_rows = results[1]->data;
  }
  if (task->length == 0) return KILN_OK;
  const double started_at = kiln_now();
  KILN_TRY(device->backend->on_columns(device, task));
  const double written = (double)kiln_node_bytes(results[0]);
  if (task->op == KILN_COLUMNS_TAKE || task->op == KILN_COLUMNS_LOCATE) bytes = written;
  return kiln_log_kernel(device, names[task->op], bytes + written, started_at);
}

kiln_status kiln_run_on_columns(const kiln_column_job *job, kiln_node **results) {
  kiln_node *const *arrays = job->arrays;
  double bytes = 0;
  for (int k = 0; k < KILN_COLUMN_ARRAYS; k++) {
    if (arrays[k] == NULL) continue;
    KILN_TRY(kiln_compute(arrays[k]));
    bytes += (double)kiln_node_bytes(arrays[k]);
  }
  kiln_column_task task = job->task;
  task.x = columns_of(arrays);
  task.y = columns_of(arrays + 3);
  task.indices = data_of(arrays[6]);
  task.entries = arrays[2] != NULL ? (int32_t)kiln_min(arrays[2]->length, INT32_MAX) : 0;
  results[0] = results[1] = NULL;
  const kiln_status status = fill(arrays[1]->device, &task, bytes, results);
  return kiln_all_unless_failed(status, results, 2);
}
