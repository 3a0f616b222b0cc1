/* Small helpers for kernels and their launchers. */
#ifndef KILN_THREADS_CUH
#define KILN_THREADS_CUH

#include "cuda/gpu.h"

constexpr int WARP = 32;

__device__ __forceinline__ int64_t thread_index() {
  return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* Every lane gets the sum. */
__device__ __forceinline__ double warp_sum(double value) {
  for (int gap = WARP / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(~0u, value, gap);
  return value;
}

inline int attribute_of(const kiln_device *device, cudaDeviceAttr attribute) {
  int value = 1; /* A failure shows in the call that follows. */
  (void)cudaDeviceGetAttribute(&value, attribute, device->ordinal);
  return value;
}

#endif
