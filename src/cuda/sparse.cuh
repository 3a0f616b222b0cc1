/* What the sparse kernels share. */
#ifndef KILN_SPARSE_CUH
#define KILN_SPARSE_CUH

#include "core/column_tasks.h"
#include "cuda/sort.cuh"
#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 256;

unsigned blocks_for(int64_t threads) { return (unsigned)kiln_ceil_div(threads, THREADS); }

/* The first place from `first` up to `end` whose value is above `limit`, or else `end`. */
__device__ __forceinline__ int32_t first_above(const int32_t *rising, int32_t first, int32_t end,
                                               int64_t limit) {
  return kiln_first_at_least(rising, first, end, limit + 1);
}

__device__ __forceinline__ int32_t column_of(const kiln_compressed &matrix, int64_t entry) {
  return first_above(matrix.starts, 0, matrix.columns, entry) - 1;
}

} // namespace

#endif
