/* Launchers for the kernels of the QR decomposition. */
#ifndef KILN_HOUSEHOLDER_H
#define KILN_HOUSEHOLDER_H

#include <cuda_runtime_api.h>

#include "core/qr_tasks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The doubles of device memory for `work`. The summary comes first in them. */
static inline size_t kiln_qr_work_length(int32_t columns) { return 5 * (size_t)columns + 4; }

/* The whole factorisation, with pivots. Each column stays in its original place. */
cudaError_t kiln_launch_pivoted_qr(const kiln_qr *task, double *work, cudaStream_t stream);

/* Fills `to` with the columns of `from` in the order of the pivots. */
cudaError_t kiln_launch_pivot_columns(const void *from, kiln_matrix to, const double *work,
                                      cudaStream_t stream);

enum { KILN_SWEEP_PARTS = 512 };

/* What geqrf does, for a tall matrix. `parts` has KILN_SWEEP_PARTS + 1 doubles for each column. */
cudaError_t kiln_launch_narrow_qr(kiln_matrix a, void *tau, double *parts, cudaStream_t stream);

/* Makes the summary of what geqrf left, and converts that to LINPACK's form if the task asks. */
cudaError_t kiln_launch_finish_qr(const kiln_qr *task, const void *tau, double *work,
                                  cudaStream_t stream);

cudaError_t kiln_launch_unpack(const kiln_reflection *task, kiln_block top, kiln_block gram,
                               cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
