/* How a block brings a slab of a tall matrix into shared memory: a line for each column. */
#ifndef KILN_SLABS_CUH
#define KILN_SLABS_CUH

extern "C" {
#include "core/pool.h"
#include "core/process.h"
}
#include "core/slab_tasks.h"
#include "cuda/tensor_cores.cuh"
#include "cuda/threads.cuh"

#if __CUDA_ARCH__ >= 800

/* Each thread copies the same rows of every few lines. */
template <int THREADS, int DEPTH, int PITCH, int WIDTH>
__device__ __forceinline__ void copy_runs(double *to, const double *from, int64_t rows, int lines,
                                          int64_t first) {
  constexpr int RUN = DEPTH / WIDTH < THREADS ? DEPTH / WIDTH : THREADS, TOGETHER = THREADS / RUN;
  constexpr int BYTES = WIDTH * sizeof(double);
#pragma unroll
  for (int skipped = 0; skipped < DEPTH; skipped += RUN * WIDTH) {
    const int row = skipped + (int)threadIdx.x % RUN * WIDTH, own_line = (int)threadIdx.x / RUN;
    const int present = first + row < rows ? BYTES : 0;
    const double *source = from + own_line * rows + (present > 0 ? first + row : 0);
    unsigned target = shared_address(to + own_line * PITCH + row);
#pragma unroll 1
    for (int line = own_line; line < lines; line += TOGETHER) {
      copy_to_shared<BYTES>(target, source, present);
      source += TOGETHER * rows;
      target += TOGETHER * PITCH * (int)sizeof(double);
    }
  }
}

/* Starts to copy DEPTH rows of so many columns, with zeros past the last row. */
template <int THREADS, int DEPTH, int PITCH>
__device__ __forceinline__ void copy_lines(double *to, const double *from, int64_t rows, int lines,
                                           int64_t first) {
  if (from == nullptr) return;
  if (rows % 2 == 0) {
    copy_runs<THREADS, DEPTH, PITCH, 2>(to, from, rows, lines, first);
  } else {
    copy_runs<THREADS, DEPTH, PITCH, 1>(to, from, rows, lines, first);
  }
}

/* `line` is where copy_lines() has put the values, if there are any. */
__device__ __forceinline__ double value_at(const kiln_per_row &given, const double *line, int row) {
  return given.values != nullptr ? line[row] : given.constant;
}

#endif

/* How many blocks of a kernel the whole card runs at once. */
inline kiln_status count_resident_blocks(kiln_device *device, const void *kernel, int threads,
                                         int shared_bytes, int *blocks) {
  KILN_TRY_CUDA(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  KILN_TRY_CUDA(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes));
  *blocks *= attribute_of(device, cudaDevAttrMultiProcessorCount);
  return KILN_OK;
}

#endif
