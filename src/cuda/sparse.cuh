/* What the sparse kernels share. */
#ifndef KILN_SPARSE_CUH
#define KILN_SPARSE_CUH

#include "cuda/sort.cuh"

namespace {

constexpr int THREADS = 256, WARP = 32;

unsigned blocks_for(int64_t threads) { return (unsigned)kiln_ceil_div(threads, THREADS); }

__device__ int64_t thread_number() { return (int64_t)blockIdx.x * THREADS + threadIdx.x; }

/* The first place from `first` up to `end` whose value is above `limit`, or else `end`. */
__device__ int32_t first_above(const int32_t *rising, int32_t first, int32_t end, int64_t limit) {
  while (first < end) {
    const int32_t middle = first + (end - first) / 2;
    if (rising[middle] <= limit) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

__device__ int32_t column_of(const kiln_compressed &matrix, int64_t entry) {
  return first_above(matrix.starts, 0, matrix.columns, entry) - 1;
}

} // namespace

#endif
