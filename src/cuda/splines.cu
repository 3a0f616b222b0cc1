/* B-spline weights. */
extern "C" {
#include "core/process.h"
#include "core/spline_tasks.h"
}
#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 256;

__global__ void __launch_bounds__(THREADS) weigh_value(const kiln_spline_task task) {
  const int64_t at = thread_index();
  if (at < task.rows * task.columns) kiln_spline_weights(&task, at % task.rows, at / task.rows);
}

} // namespace

kiln_status kiln_cuda_weigh_by_splines(kiln_device *device, const kiln_spline_task *task) {
  const unsigned blocks = (unsigned)kiln_ceil_div(task->rows * task->columns, THREADS);
  weigh_value<<<blocks, THREADS, 0, kiln_use_gpu(device)->stream>>>(*task);
  return kiln_cuda_status(cudaGetLastError());
}
