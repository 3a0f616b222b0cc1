/* The product of two sparse matrices. A block builds a column of it in shared memory, a band of
 * rows at a time. It adds the columns of x one after another, and the rows of each differ, so there
 * is no race and the order is the CPU's. */
#include <cub/block/block_scan.cuh>

#include "core/column_tasks.h"
#include "cuda/gpu.h"

namespace {

constexpr int THREADS = 128, BAND = 4096, IN_FLIGHT = 4; /* prefers_sorting() knows the band. */

/* A run of a column of x, and the entry of y that multiplies it. */
struct term_run {
  int32_t first, end;
  double factor;
};

template <bool FILLS>
__device__ __forceinline__ void add_runs(const kiln_columns &x, const term_run *runs, int count,
                                         int64_t top, double *sums, bool *marks) {
  const double *values = (const double *)x.values;
  for (int base = 0; base < count; base += IN_FLIGHT) {
    /* The heads of several runs are fetched together, ahead of the barriers. */
    int32_t rows[IN_FLIGHT];
    double heads[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      const int64_t at = (int64_t)runs[base + k].first + threadIdx.x;
      rows[k] = at < runs[base + k].end ? x.rows[at] : -1;
      heads[k] = FILLS && at < runs[base + k].end ? values[at] : 0;
    }
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      const term_run run = runs[base + k];
      if (rows[k] >= 0) marks[rows[k] - top] = true;
      if (FILLS && rows[k] >= 0) sums[rows[k] - top] += heads[k] * run.factor;
      for (int64_t at = (int64_t)run.first + threadIdx.x + THREADS; at < run.end; at += THREADS) {
        marks[x.rows[at] - top] = true;
        if (FILLS) sums[x.rows[at] - top] += values[at] * run.factor;
      }
      if (FILLS) __syncthreads();
    }
  }
}

template <bool FILLS>
__global__ void __launch_bounds__(THREADS) multiply_column(const kiln_column_task task) {
  typedef cub::BlockScan<int, THREADS> block_scan;
  __shared__ typename block_scan::TempStorage storage;
  __shared__ double sums[FILLS ? BAND : 1];
  __shared__ bool marks[BAND];
  __shared__ term_run runs[THREADS];
  const kiln_columns &x = task.x, &y = task.y;
  const int64_t first = y.starts[blockIdx.x], end = y.starts[blockIdx.x + 1];
  int32_t placed = FILLS ? task.indices[blockIdx.x] : 0;
  for (int64_t top = 0; top < task.height && first < end; top += BAND) {
    const int height = task.height - top < BAND ? (int)(task.height - top) : BAND;
    for (int row = (int)threadIdx.x; row < height; row += THREADS) {
      marks[row] = false;
      if (FILLS) sums[row] = 0;
    }
    for (int64_t base = first; base < end; base += THREADS) {
      term_run run = {0, 0, 0};
      if (base + threadIdx.x < end) {
        const int32_t inner = y.rows[base + threadIdx.x], stop = x.starts[inner + 1];
        run.first = x.starts[inner];
        if (top > 0) run.first = kiln_first_at_least(x.rows, run.first, stop, top);
        run.end = top + BAND < task.height
                      ? kiln_first_at_least(x.rows, run.first, stop, top + BAND)
                      : stop;
        if (FILLS) run.factor = ((const double *)y.values)[base + threadIdx.x];
      }
      runs[threadIdx.x] = run;
      __syncthreads();
      add_runs<FILLS>(x, runs, end - base < THREADS ? (int)(end - base) : THREADS, top, sums,
                      marks);
      __syncthreads();
    }
    for (int base = 0; base < height; base += THREADS) {
      const int row = base + (int)threadIdx.x, is_reached = row < height && marks[row];
      int before = 0;
      if (FILLS) block_scan(storage).ExclusiveSum(is_reached, before);
      if (FILLS && is_reached) {
        task.out_rows[placed + before] = (int32_t)(top + row);
        ((double *)task.out)[placed + before] = sums[row];
      }
      placed += __syncthreads_count(is_reached);
    }
  }
  if (!FILLS && threadIdx.x == 0) ((int32_t *)task.out)[blockIdx.x] = placed;
}

} // namespace

kiln_status kiln_cuda_multiply_columns(kiln_device *device, const kiln_column_task *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  if (task->op == KILN_COLUMNS_FILL_PRODUCT) {
    multiply_column<true><<<(unsigned)task->y.columns, THREADS, 0, stream>>>(*task);
  } else {
    multiply_column<false><<<(unsigned)task->y.columns, THREADS, 0, stream>>>(*task);
  }
  return kiln_cuda_status(cudaGetLastError());
}
