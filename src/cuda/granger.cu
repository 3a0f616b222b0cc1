/* Granger tests. A block takes a series or a doubtful pair, and a thread takes any other pair. */
#include "cuda/block_sum.cuh"
extern "C" {
#include "core/granger_steps.h"
#include "core/pool.h"
#include "core/process.h"
}

namespace {

constexpr int MOST_THREADS = 512, PAIR_THREADS = 128;

__global__ void __launch_bounds__(MOST_THREADS, 2) fit_series(const kiln_granger_task task) {
  kiln_fit_series(&task, blockIdx.x);
}

__global__ void __launch_bounds__(MOST_THREADS, 2)
    redo_test(const kiln_granger_task task, double *room, int64_t room_size) {
  kiln_redo_test(&task, blockIdx.x, room + blockIdx.x * room_size);
}

/* The pairs' rooms are interleaved, so that a warp's accesses coalesce. */
__global__ void __launch_bounds__(PAIR_THREADS)
    test_pair(const kiln_granger_task task, double *room) {
  const int64_t problem = thread_index();
  if (problem < task.problems) kiln_test_pair(&task, problem, room + problem, task.problems);
}

} // namespace

kiln_status kiln_cuda_granger(kiln_device *device, const kiln_granger_task *task) {
  const int64_t room_size = kiln_granger_room(task);
  const size_t bytes = sizeof(double) * room_size * task->problems;
  double *room = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&room));
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  const unsigned blocks = (unsigned)task->problems;
  const int threads =
      (int)kiln_min(kiln_ceil_div(task->series.rows, 4 * WARP) * WARP, MOST_THREADS);
  if (task->op == KILN_GRANGER_FIT) {
    fit_series<<<blocks, threads, 0, stream>>>(*task);
  } else if (task->op == KILN_GRANGER_REDO) {
    redo_test<<<blocks, threads, 0, stream>>>(*task, room, room_size);
  } else {
    test_pair<<<(unsigned)kiln_ceil_div(blocks, PAIR_THREADS), PAIR_THREADS, 0, stream>>>(*task,
                                                                                          room);
  }
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, room, bytes);
  return kiln_cuda_status(error);
}
