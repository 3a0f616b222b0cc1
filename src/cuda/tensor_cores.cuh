/* Products of doubles on the tensor cores, and the copies that feed them. A kernel that uses these
 * is empty below sm_80: ask kiln_cuda_can_tile() before launching it. */
#ifndef KILN_TENSOR_CORES_CUH
#define KILN_TENSOR_CORES_CUH

constexpr int CELL_ROWS = 16, CELL_COLUMNS = 8, CELL_DEPTH = 8; /* What one instruction covers. */

#if __CUDA_ARCH__ >= 800

/* With g = lane / 4 and k = lane % 4, a thread holds rows g and g + 8 of `a` at k and then at
 * k + 4; column g of `b` at those two; and columns 2k and 2k + 1 of `sum` in those two rows. */
__device__ __forceinline__ void add_cell(double (&sum)[4], const double (&a)[4],
                                         const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; i++) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sum[i % 2 * 2]), "+d"(sum[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

__device__ __forceinline__ unsigned shared_address(const void *place) {
  return (unsigned)__cvta_generic_to_shared(place);
}

/* Starts to copy `present` bytes, and to fill the rest of BYTES with zeros. Copies of 16 bytes are
 * much the fastest. Both places are aligned to BYTES. */
template <int BYTES>
__device__ __forceinline__ void copy_to_shared(unsigned target, const void *source, int present) {
  if constexpr (BYTES == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
                 "r"(present));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2, %3;" ::"r"(target),
                 "l"(source), "n"(BYTES), "r"(present));
  }
}

/* Closes a group of this thread's copies. */
__device__ __forceinline__ void commit_copies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all of this thread's groups but the last PENDING. */
template <int PENDING> __device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

#endif

#endif
