/* kiln's own product kernels, for the shapes in which cuBLAS leaves the GPU idle. */
#ifndef KILN_CUDA_PRODUCTS_H
#define KILN_CUDA_PRODUCTS_H

#include "cuda/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the card has tensor cores for doubles, and the package holds code that uses them. */
bool kiln_cuda_can_tile(kiln_device *device);
enum { KILN_PRODUCT_TILE = 128 };
/* Splits the inner extent among blocks. Of a symmetric result it gives the upper triangle. Any
 * other must fit in one tile. */
kiln_status kiln_cuda_multiply_tiles(kiln_device *device, const kiln_product *product);

/* Neither the inner extent nor the shorter side of the result may pass this. */
enum { KILN_MOST_THIN = 16 };
kiln_status kiln_cuda_multiply_thin(kiln_device *device, const kiln_product *product);

#ifdef __cplusplus
}
#endif

#endif
