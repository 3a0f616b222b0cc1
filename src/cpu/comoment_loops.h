/* The inner loops of pairwise correlations. */
#include "core/comoment_tasks.h"

static void deviate(const double *values, int64_t count, double factor, double centre, double *to) {
  const kiln_vector times = kiln_splat(factor), less = kiln_splat(-centre);
  int64_t at = 0;
  for (; at + KILN_WIDTH <= count; at += KILN_WIDTH) {
    kiln_put(to + at, kiln_add_product(less, kiln_load(values + at), times));
  }
  for (; at < count; at++) to[at] = values[at] * factor - centre;
  for (; at % KILN_WIDTH != 0; at++) to[at] = KILN_NAN;
}

static void share_gaps(double *values, int64_t columns, int64_t stride, int64_t count) {
  for (int64_t at = 0; at < count; at += KILN_WIDTH) {
    const kiln_vector first = kiln_load(values + at);
    kiln_mask gaps = first != first;
    for (int64_t j = 1; j < columns; j++) {
      const kiln_vector own = kiln_load(values + j * stride + at);
      gaps |= own != own;
    }
    /* All ones are a NaN. */
    for (double *to = values + at; to < values + columns * stride; to += stride) {
      kiln_put(to, (kiln_vector)(gaps | (kiln_mask)kiln_load(to)));
    }
  }
}

KILN_INLINE double sum_of_lanes(kiln_vector values) {
#if KILN_WIDTH == 8
  return _mm512_reduce_add_pd(values);
#elif KILN_WIDTH == 4
  return (values[0] + values[2]) + (values[1] + values[3]);
#else
  return values[0] + values[1];
#endif
}

/* Zeros unless both are present. */
KILN_INLINE kiln_vector if_both(kiln_vector a, kiln_vector b, kiln_vector values) {
#if KILN_WIDTH == 8
  return _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(a, b, _CMP_ORD_Q), values);
#elif KILN_WIDTH == 4
  return _mm256_and_pd(_mm256_cmp_pd(a, b, _CMP_ORD_Q), values);
#else
  return (kiln_vector)((a == a) & (b == b) & (kiln_mask)values);
#endif
}

static void add_comoments(const double *x, const double *y, int64_t count, double *sums) {
  kiln_vector rows = {0}, left = {0}, right = {0};
  kiln_vector left_squares = {0}, right_squares = {0}, products = {0};
  for (int64_t at = 0; at < count; at += KILN_WIDTH) {
    const kiln_vector first = kiln_load(x + at), second = kiln_load(y + at);
    const kiln_vector a = if_both(first, second, first), b = if_both(first, second, second);
    rows += if_both(first, second, kiln_splat(1));
    left += a;
    right += b;
    left_squares = kiln_add_product(left_squares, a, a);
    right_squares = kiln_add_product(right_squares, b, b);
    products = kiln_add_product(products, a, b);
  }
  sums[KILN_SUM_ROWS] += sum_of_lanes(rows);
  sums[KILN_SUM_LEFT] += sum_of_lanes(left);
  sums[KILN_SUM_RIGHT] += sum_of_lanes(right);
  sums[KILN_SUM_LEFT_SQUARES] += sum_of_lanes(left_squares);
  sums[KILN_SUM_RIGHT_SQUARES] += sum_of_lanes(right_squares);
  sums[KILN_SUM_PRODUCTS] += sum_of_lanes(products);
}
