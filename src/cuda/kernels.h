/* Launchers for the kernels that are compiled into the package. */
#ifndef KILN_KERNELS_H
#define KILN_KERNELS_H

#include <cuda_runtime_api.h>

#include "core/triangle_tasks.h"
#include "cuda/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fails if the package holds no code for the current device. */
cudaError_t kiln_load_interpreter(void);

cudaError_t kiln_launch_interpreter(const kiln_program *program, const kiln_launch *launch,
                                    bool reduces, unsigned blocks, cudaStream_t stream);

/* Reduces partial results further. */
cudaError_t kiln_launch_merge(const kiln_reduce_launch *launch, const kiln_state *states,
                              unsigned blocks, cudaStream_t stream);

/* Copies the upper triangle of `from` to the lower one of `to`, which may be the same matrix. */
cudaError_t kiln_launch_mirror(const void *from, kiln_matrix to, cudaStream_t stream);

/* Moves the lower triangle to the upper, and leaves zeros below the diagonal. */
cudaError_t kiln_launch_raise(kiln_matrix matrix, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
