/* hclust()'s loops along a row of the triangle, for one instruction set. */
#include "core/merge_tasks.h"

static bool copy_distances(double *to, const double *from, int64_t count, bool squares) {
  uint64_t flaws = 0;
#pragma omp simd reduction(| : flaws)
  for (int64_t j = 0; j < count; j++) {
    const double value = from[j];
    flaws |= kiln_bits(value * 0) << 1; /* Only a zero of either sign leaves no bits. */
    to[j] = value * (squares ? value : 1);
  }
  return flaws == 0;
}

enum { SEARCHED_VECTORS = 4, SEARCHED_RUN = SEARCHED_VECTORS * KILN_WIDTH };

KILN_INLINE bool has_nearer(const double *values, const double *penalties, double limit) {
  kiln_mask is_nearer = (kiln_mask)kiln_splat(0);
#pragma GCC unroll 4
  for (int64_t j = 0; j < SEARCHED_RUN; j += KILN_WIDTH) {
    is_nearer |= kiln_load(values + j) + kiln_load(penalties + j) < kiln_splat(limit);
  }
  int64_t any = 0;
#pragma GCC unroll 8
  for (int lane = 0; lane < KILN_WIDTH; lane++) any |= is_nearer[lane];
  return any != 0;
}

static kiln_merge_row search_row(const double *values, const double *penalties, int32_t first,
                                 int32_t count) {
  kiln_merge_row row = kiln_empty_row();
  for (int32_t j = 0; j < count;) {
    const bool is_whole = count - j >= SEARCHED_RUN;
    const int32_t end = is_whole ? j + SEARCHED_RUN : count;
    if (is_whole && !has_nearer(values + j, penalties + j, row.second.distance)) j = end;
    for (; j < end; j++) {
      if (values[j] + penalties[j] < row.second.distance)
        kiln_add_entry(&row, values[j], first + j);
    }
  }
  kiln_choose_partner(&row);
  return row;
}

KILN_INLINE void link_rows_by(kiln_linkage linkage, kiln_union joined, double *lower,
                              const double *upper, const double *sizes, int64_t count) {
#pragma omp simd
  for (int64_t j = 0; j < count; j++) {
    lower[j] = kiln_linked(linkage, &joined, lower[j], upper[j], sizes[j]);
  }
}

static void link_rows(kiln_linkage linkage, const kiln_union *joined, double *lower,
                      const double *upper, const double *sizes, int64_t count) {
#define LINK_ROWS(constant)                                                                        \
  case constant:                                                                                   \
    link_rows_by(constant, *joined, lower, upper, sizes, count);                                   \
    break
  switch (linkage) {
    LINK_ROWS(KILN_LINK_SINGLE);
    LINK_ROWS(KILN_LINK_COMPLETE);
    LINK_ROWS(KILN_LINK_AVERAGE);
    LINK_ROWS(KILN_LINK_MCQUITTY);
    LINK_ROWS(KILN_LINK_MEDIAN);
    LINK_ROWS(KILN_LINK_CENTROID);
  default:
    link_rows_by(KILN_LINK_WARD, *joined, lower, upper, sizes, count);
  }
#undef LINK_ROWS
}
