/* The parts of the CPU back end. backend.h describes each. */
#ifndef KILN_CPU_H
#define KILN_CPU_H

#include "core/backend.h"

enum { KILN_CACHE_LINE = 64 };

/* The first start of a cache line in `memory`, which has KILN_CACHE_LINE bytes to spare. */
static inline void *kiln_line_aligned(void *memory) {
  return (char *)memory + (-(uintptr_t)memory & (KILN_CACHE_LINE - 1));
}

extern const kiln_qr_routines kiln_cpu_qr;

size_t kiln_cpu_capacity(void);
kiln_status kiln_cpu_allocate(kiln_device *device, size_t bytes, void **data);
void kiln_cpu_release(kiln_device *device, void *data, size_t bytes);
kiln_status kiln_cpu_copy(kiln_device *device, void *to, const void *from, size_t bytes);
kiln_status kiln_cpu_store(kiln_device *device, const kiln_program *program,
                           const kiln_store_pass *pass, int flag_word);
kiln_status kiln_cpu_reduce(kiln_device *device, const kiln_program *program,
                            const kiln_reduce_pass *pass, int flag_word);
kiln_status kiln_cpu_factor_lu(kiln_device *device, const kiln_lu *task, int *failed_at);
kiln_status kiln_cpu_cholesky(kiln_device *device, const void *from, kiln_matrix to,
                              int *failed_at);
kiln_status kiln_cpu_solve_triangle(kiln_device *device, const kiln_triangle_solve *task);
void kiln_cpu_invert_cholesky(kiln_matrix factor);
void kiln_cpu_mirror_upper_triangle(double *matrix, int64_t order);
kiln_status kiln_cpu_decompose(kiln_device *device, const kiln_spectral_task *task, int *info);
kiln_status kiln_cpu_scatter(kiln_device *device, const kiln_scatter *scatter);
kiln_status kiln_cpu_count_marks(kiln_device *device, const kiln_marks *marks);
kiln_status kiln_cpu_place_marks(kiln_device *device, const kiln_marks *marks);
kiln_status kiln_cpu_sort(kiln_device *device, const kiln_sorting *sorting);
kiln_status kiln_cpu_rank(kiln_device *device, const kiln_ranking *ranking);
kiln_status kiln_cpu_search(kiln_device *device, const kiln_search *search);
kiln_status kiln_cpu_match(kiln_device *device, const kiln_matching *matching);
kiln_status kiln_cpu_quantiles(kiln_device *device, const kiln_quantile_task *task);
kiln_status kiln_cpu_histogram(kiln_device *device, const kiln_histogram_task *task);
kiln_status kiln_cpu_on_columns(kiln_device *device, const kiln_column_task *task);
kiln_status kiln_cpu_multiply_columns(kiln_device *device, const kiln_column_task *task);
kiln_status kiln_cpu_scan(kiln_device *device, const kiln_scan *scan, uint32_t *findings);
kiln_status kiln_cpu_scan_groups(kiln_device *device, const kiln_scan *scan, uint32_t *findings);
kiln_status kiln_cpu_total_groups(kiln_device *device, const kiln_group_totals *task);
kiln_status kiln_cpu_multiply_sparse(kiln_device *device, const kiln_sparse_product *task);
kiln_status kiln_cpu_transpose_sparse(kiln_device *device, const kiln_sparse_transposition *task);
kiln_status kiln_cpu_convolve(kiln_device *device, const kiln_convolution *task);
kiln_status kiln_cpu_recur(kiln_device *device, const kiln_recurrence *task);
kiln_status kiln_cpu_distances(kiln_device *device, const kiln_distance_task *task);
kiln_status kiln_cpu_neighbours(kiln_device *device, const kiln_neighbour_task *task);
kiln_status kiln_cpu_seek_centres(kiln_device *device, const kiln_centre_task *task);
kiln_status kiln_cpu_tally_centres(kiln_device *device, const kiln_tally_task *task);
kiln_status kiln_cpu_agglomerate(kiln_device *device, const kiln_merge_task *task);
bool kiln_cpu_has_slabs(kiln_device *device);
kiln_status kiln_cpu_weighted_gram(kiln_device *device, const kiln_gram_task *task);
kiln_status kiln_cpu_multiply_slabs(kiln_device *device, const kiln_slab_product *task);
kiln_status kiln_cpu_comoments(kiln_device *device, const kiln_comoment_task *task);
kiln_status kiln_cpu_compare_ranks(kiln_device *device, const kiln_comoment_task *task);
kiln_status kiln_cpu_granger(kiln_device *device, const kiln_granger_task *task);
kiln_status kiln_cpu_weigh_by_splines(kiln_device *device, const kiln_spline_task *task);
kiln_status kiln_cpu_batch(kiln_device *device, const kiln_batch *task);
kiln_status kiln_cpu_multiply(kiln_device *device, const kiln_product *product);
/* A product that has one column. */
kiln_status kiln_cpu_multiply_vector(const kiln_product *product);

#endif
