/* A CUDA device, and the parts of its back end. backend.h describes each primitive. */
#ifndef KILN_GPU_H
#define KILN_GPU_H

#include <cuda_runtime_api.h>

#include "core/backend.h"
#include "cuda/libraries.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  KILN_MAX_COPIERS = 16,
  KILN_MOST_MIXED_GROUPS = 1024,     /* Whose table fits in shared memory. */
  KILN_MAX_PARTIALS = 1 << 19,       /* From a pass. */
  KILN_MAX_MERGED_PARTIALS = 1 << 11 /* From a merge. */
};

/* One thread's two pinned chunks: it copies one while the other crosses the bus. */
typedef struct {
  char *chunks;
  cudaEvent_t crossed[2];
} kiln_copier;

typedef struct {
  kiln_device device; /* First, so that the two pointers convert. */
  int architecture;   /* 90 for sm_90. */
  cudaStream_t stream;
  cudaMemPool_t pool;
  uint32_t *flags;
  uint32_t *any_flag;
  kiln_state *partials; /* KILN_MAX_PARTIALS + KILN_MAX_MERGED_PARTIALS. */
  kiln_copier copiers[KILN_MAX_COPIERS];
  void *handles[KILN_VENDORS];
} kiln_gpu;

/* Makes the device the calling thread's current one. */
kiln_gpu *kiln_use_gpu(kiln_device *device);

kiln_status kiln_cuda_status(cudaError_t error);
#define KILN_TRY_CUDA(call) KILN_TRY(kiln_cuda_status(call))

extern const kiln_qr_routines kiln_cuda_qr;

kiln_status kiln_cuda_upload(kiln_device *device, void *to, const void *from, size_t bytes);
kiln_status kiln_cuda_download(kiln_device *device, void *to, const void *from, size_t bytes);
kiln_status kiln_cuda_store(kiln_device *device, const kiln_program *program,
                            const kiln_store_pass *pass, int flag_word);
kiln_status kiln_cuda_reduce(kiln_device *device, const kiln_program *program,
                             const kiln_reduce_pass *pass, int flag_word);
kiln_status kiln_cuda_factor_lu(kiln_device *device, const kiln_lu *task, int *failed_at);
kiln_status kiln_cuda_cholesky(kiln_device *device, const void *from, kiln_matrix to,
                               int *failed_at);
kiln_status kiln_cuda_solve_triangle(kiln_device *device, const kiln_triangle_solve *task);
kiln_status kiln_cuda_decompose(kiln_device *device, const kiln_spectral_task *task, int *info);
kiln_status kiln_cuda_scatter(kiln_device *device, const kiln_scatter *scatter);
kiln_status kiln_cuda_count_marks(kiln_device *device, const kiln_marks *marks);
kiln_status kiln_cuda_place_marks(kiln_device *device, const kiln_marks *marks);
kiln_status kiln_cuda_sort(kiln_device *device, const kiln_sorting *sorting);
kiln_status kiln_cuda_rank(kiln_device *device, const kiln_ranking *ranking);
kiln_status kiln_cuda_search(kiln_device *device, const kiln_search *search);
kiln_status kiln_cuda_match(kiln_device *device, const kiln_matching *matching);
kiln_status kiln_cuda_quantiles(kiln_device *device, const kiln_quantile_task *task);
kiln_status kiln_cuda_histogram(kiln_device *device, const kiln_histogram_task *task);
kiln_status kiln_cuda_on_columns(kiln_device *device, const kiln_column_task *task);
kiln_status kiln_cuda_multiply_columns(kiln_device *device, const kiln_column_task *task);
kiln_status kiln_cuda_scan(kiln_device *device, const kiln_scan *scan, uint32_t *findings);
kiln_status kiln_cuda_total_groups(kiln_device *device, const kiln_group_totals *task);
kiln_status kiln_cuda_multiply_sparse(kiln_device *device, const kiln_sparse_product *task);
kiln_status kiln_cuda_transpose_sparse(kiln_device *device, const kiln_sparse_transposition *task);
kiln_status kiln_cuda_scatter_product(kiln_device *device, const kiln_sparse_product *task);
int32_t kiln_cuda_tile_rows(kiln_device *device, const kiln_compressed *matrix);
kiln_status kiln_cuda_bound_tiles(kiln_device *device, const kiln_compressed *matrix,
                                  const kiln_row_tiles *tiles);
kiln_status kiln_cuda_fourier(kiln_device *device, const kiln_fourier *task);
kiln_status kiln_cuda_convolve(kiln_device *device, const kiln_convolution *task);
kiln_status kiln_cuda_recur(kiln_device *device, const kiln_recurrence *task);
kiln_status kiln_cuda_distances(kiln_device *device, const kiln_distance_task *task);
kiln_status kiln_cuda_neighbours(kiln_device *device, const kiln_neighbour_task *task);
kiln_status kiln_cuda_seek_centres(kiln_device *device, const kiln_centre_task *task);
kiln_status kiln_cuda_tally_centres(kiln_device *device, const kiln_tally_task *task);
kiln_status kiln_cuda_agglomerate(kiln_device *device, const kiln_merge_task *task);
bool kiln_cuda_has_slabs(kiln_device *device);
kiln_status kiln_cuda_weighted_gram(kiln_device *device, const kiln_gram_task *task);
kiln_status kiln_cuda_multiply_slabs(kiln_device *device, const kiln_slab_product *task);
kiln_status kiln_cuda_comoments(kiln_device *device, const kiln_comoment_task *task);
kiln_status kiln_cuda_compare_ranks(kiln_device *device, const kiln_comoment_task *task);
kiln_status kiln_cuda_granger(kiln_device *device, const kiln_granger_task *task);
kiln_status kiln_cuda_weigh_by_splines(kiln_device *device, const kiln_spline_task *task);
kiln_status kiln_cuda_batch(kiln_device *device, const kiln_batch *task);
kiln_status kiln_cuda_multiply(kiln_device *device, const kiln_product *product);

#ifdef __cplusplus
}
#endif

#endif
