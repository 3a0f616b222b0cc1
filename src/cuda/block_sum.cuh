/* A sum over a block of whole warps, in a fixed order. */
#ifndef KILN_BLOCK_SUM_CUH
#define KILN_BLOCK_SUM_CUH

#include "cuda/threads.cuh"

/* Every thread must call it, and gets the sum. */
__device__ __forceinline__ double block_sum(double value) {
  __shared__ double sums[WARP];
  const unsigned lane = threadIdx.x % WARP;
  value = warp_sum(value);
  __syncthreads();
  if (lane == 0) sums[threadIdx.x / WARP] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / WARP ? sums[lane] : 0);
}

#endif
