/* Every .Call entry point, with its number of arguments. */
#ifndef KILN_ENTRIES_H
#define KILN_ENTRIES_H

#include "api/api.h"

#define KILN_ENTRIES(X)                                                                            \
  X(ffi_apply, 5)                                                                                  \
  X(ffi_math, 3)                                                                                   \
  X(ffi_operator, 3)                                                                               \
  X(ffi_operations, 0)                                                                             \
  X(ffi_gpu, 1)                                                                                    \
  X(ffi_with_precision, 2)                                                                         \
  X(ffi_like, 2)                                                                                   \
  X(ffi_is_float, 1)                                                                               \
  X(ffi_host, 1)                                                                                   \
  X(ffi_sync, 1)                                                                                   \
  X(ffi_hides_another, 3)                                                                          \
  X(ffi_is_gpu, 1)                                                                                 \
  X(ffi_is_operand, 1)                                                                             \
  X(ffi_residence, 1)                                                                              \
  X(ffi_set_classed, 2)                                                                            \
  X(ffi_with_attributes, 2)                                                                        \
  X(ffi_transpose, 2)                                                                              \
  X(ffi_corner, 2)                                                                                 \
  X(ffi_recycle, 2)                                                                                \
  X(ffi_view, 2)                                                                                   \
  X(ffi_positions, 1)                                                                              \
  X(ffi_element, 2)                                                                                \
  X(ffi_survey, 1)                                                                                 \
  X(ffi_layout_of_runs, 2)                                                                         \
  X(ffi_is_resident, 1)                                                                            \
  X(ffi_gather, 2)                                                                                 \
  X(ffi_which, 2)                                                                                  \
  X(ffi_join, 2)                                                                                   \
  X(ffi_assign, 4)                                                                                 \
  X(ffi_overwrite, 3)                                                                              \
  X(ffi_sort, 5)                                                                                   \
  X(ffi_rank, 5)                                                                                   \
  X(ffi_count_breaks, 3)                                                                           \
  X(ffi_match, 5)                                                                                  \
  X(ffi_quantiles, 5)                                                                              \
  X(ffi_histogram, 5)                                                                              \
  X(ffi_seek_centres, 6)                                                                           \
  X(ffi_tally_centres, 5)                                                                          \
  X(ffi_move_in_turn, 5)                                                                           \
  X(ffi_is_sparse, 1)                                                                              \
  X(ffi_holds_sparse, 1)                                                                           \
  X(ffi_vouch, 2)                                                                                  \
  X(ffi_is_vouched, 2)                                                                             \
  X(ffi_columns, 5)                                                                                \
  X(ffi_total, 3)                                                                                  \
  X(ffi_extremes, 2)                                                                               \
  X(ffi_margin, 5)                                                                                 \
  X(ffi_scan, 4)                                                                                   \
  X(ffi_total_groups, 5)                                                                           \
  X(ffi_most_mixed_groups, 0)                                                                      \
  X(ffi_statistic, 3)                                                                              \
  X(ffi_fill_triangle, 5)                                                                          \
  X(ffi_measure_pairs, 4)                                                                          \
  X(ffi_neighbours, 7)                                                                             \
  X(ffi_function_name, 2)                                                                          \
  X(ffi_product, 4)                                                                                \
  X(ffi_add_products, 2)                                                                           \
  X(ffi_comoments, 6)                                                                              \
  X(ffi_granger, 4)                                                                                \
  X(ffi_spline_weights, 2)                                                                         \
  X(ffi_factor_lu, 3)                                                                              \
  X(ffi_cholesky, 2)                                                                               \
  X(ffi_solve_triangle, 4)                                                                         \
  X(ffi_invert_cholesky, 2)                                                                        \
  X(ffi_decompose, 4)                                                                              \
  X(ffi_batch, 6)                                                                                  \
  X(ffi_from_parts, 2)                                                                             \
  X(ffi_resident_parts, 1)                                                                         \
  X(ffi_is_number, 1)                                                                              \
  X(ffi_factor_qr, 4)                                                                              \
  X(ffi_reflect, 5)                                                                                \
  X(ffi_multiply_below, 4)                                                                         \
  X(ffi_most_slab_columns, 0)                                                                      \
  X(ffi_weighted_gram, 3)                                                                          \
  X(ffi_multiply_slabs, 2)                                                                         \
  X(ffi_solve_normal_equations, 2)                                                                 \
  X(ffi_reconstruct_reflectors, 4)                                                                 \
  X(ffi_padded_names, 3)                                                                           \
  X(ffi_tile_sparse, 2)                                                                            \
  X(ffi_multiply_sparse, 5)                                                                        \
  X(ffi_transpose_sparse, 3)                                                                       \
  X(ffi_discard, 1)                                                                                \
  X(ffi_agglomerate, 4)                                                                            \
  X(ffi_fourier, 3)                                                                                \
  X(ffi_convolution, 4)                                                                            \
  X(ffi_recurrence, 5)                                                                             \
  X(ffi_load, 2)                                                                                   \
  X(ffi_quiesce, 0)                                                                                \
  X(ffi_select_device, 1)                                                                          \
  X(ffi_current_device, 0)                                                                         \
  X(ffi_take_peak, 0)                                                                              \
  X(ffi_cuda_report, 0)                                                                            \
  X(ffi_built_with_cuda, 0)                                                                        \
  X(ffi_tune, 2)                                                                                   \
  X(ffi_try_compiling, 2)                                                                          \
  X(ffi_set_profiling, 1)

#define KILN_ARGUMENTS_0 void
#define KILN_ARGUMENTS_1 SEXP
#define KILN_ARGUMENTS_2 SEXP, SEXP
#define KILN_ARGUMENTS_3 SEXP, SEXP, SEXP
#define KILN_ARGUMENTS_4 SEXP, SEXP, SEXP, SEXP
#define KILN_ARGUMENTS_5 SEXP, SEXP, SEXP, SEXP, SEXP
#define KILN_ARGUMENTS_6 SEXP, SEXP, SEXP, SEXP, SEXP, SEXP
#define KILN_ARGUMENTS_7 SEXP, SEXP, SEXP, SEXP, SEXP, SEXP, SEXP
#define KILN_DECLARE_ENTRY(name, count) SEXP name(KILN_ARGUMENTS_##count);
KILN_ENTRIES(KILN_DECLARE_ENTRY)

#endif
