/* The kernels for operations on slices. */
#ifndef KILN_CUDA_BATCH_H
#define KILN_CUDA_BATCH_H

#include "core/batch_tasks.h"
#include "cuda/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the batched routines of cuBLAS and cuSOLVER need, on the device, slice by slice. */
typedef struct {
  void *factors;
  void **factor_slices, **out_slices;
  double *sizes; /* 1-norms. */
  int *swaps, *info;
} kiln_batch_work;

/* Does the whole task, with a thread for each value of a product, or each item of the others. */
cudaError_t kiln_launch_tiny_batch(const kiln_batch *task, cudaStream_t stream);

/* Fills in `work`, and copies to `out` the right-hand sides, or the matrices to be factored. */
cudaError_t kiln_launch_batch_setup(const kiln_batch *task, const kiln_batch_work *work,
                                    cudaStream_t stream);

/* Sets the doubts from the factors, and clears what lies below a Cholesky factor. */
cudaError_t kiln_launch_batch_check(const kiln_batch *task, const kiln_batch_work *work,
                                    cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
