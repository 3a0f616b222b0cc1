#include "core/splines.h"

#include "core/evaluate.h"
#include "core/process.h"

kiln_status kiln_weigh_by_splines(kiln_node *const *arrays, kiln_spline_task task,
                                  kiln_node **result) {
  kiln_device *device = arrays[0]->device;
  void *data[2];
  KILN_TRY(kiln_compute_all(arrays, 2, data));
  KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, task.rows * task.columns * task.bins, result));
  task.values = data[0];
  task.type = arrays[0]->type;
  task.ranges = data[1];
  task.out = (*result)->data;
  const double started_at = kiln_now(), bytes = (double)kiln_node_bytes(*result);
  kiln_status status = device->backend->weigh_by_splines(device, &task);
  if (status == KILN_OK) status = kiln_log_kernel(device, "spline weights", bytes, started_at);
  return kiln_unless_failed(status, result);
}
