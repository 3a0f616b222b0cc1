/* B-spline weights. */
#include "core/process.h"
#include "core/spline_tasks.h"
#include "cpu/cpu.h"

enum { CHUNK = 1024 };

static void weigh_chunk(void *context, int64_t chunk, int thread) {
  (void)thread;
  const kiln_spline_task task = *(const kiln_spline_task *)context;
  const int64_t first = chunk * CHUNK, count = kiln_min(CHUNK, task.rows * task.columns - first);
  for (int64_t done = 0, row = first % task.rows, column = first / task.rows; done < count;
       done++) {
    kiln_spline_weights(&task, row, column);
    if (++row == task.rows) {
      row = 0;
      column++;
    }
  }
}

kiln_status kiln_cpu_weigh_by_splines(kiln_device *device, const kiln_spline_task *task) {
  (void)device;
  kiln_spline_task own = *task;
  const int64_t count = task->rows * task->columns, chunks = kiln_ceil_div(count, CHUNK);
  const double cost = 10.0 * task->bins + 20.0 * task->order * task->order;
  kiln_parallel(kiln_threads_for((double)count * cost, chunks), chunks, weigh_chunk, &own);
  return KILN_OK;
}
