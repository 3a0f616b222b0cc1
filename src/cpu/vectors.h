/* Vectors of one instruction set, and the tile of pairs that the statistics' loops are built on.
 * KILN_WIDTH is the number of doubles in a register. */
#ifndef KILN_VECTORS_H
#define KILN_VECTORS_H

#include "core/value.h"

typedef double kiln_vector __attribute__((vector_size(KILN_WIDTH * sizeof(double))));
/* What a comparison of two vectors gives: all ones where it holds. */
typedef __typeof__((kiln_vector){0} < (kiln_vector){0}) kiln_mask;

KILN_INLINE kiln_vector kiln_load(const double *from) {
  kiln_vector values;
  memcpy(&values, from, sizeof values);
  return values;
}

KILN_INLINE void kiln_put(double *to, kiln_vector values) { memcpy(to, &values, sizeof values); }

KILN_INLINE kiln_vector kiln_splat(double value) { return value - (kiln_vector){0}; }

KILN_INLINE kiln_vector kiln_choose(kiln_mask mask, kiln_vector yes, kiln_vector no) {
  return (kiln_vector)((mask & (kiln_mask)yes) | (~mask & (kiln_mask)no));
}

/* sum + a * b, in one rounding where the instruction set can. */
KILN_INLINE kiln_vector kiln_add_product(kiln_vector sum, kiln_vector a, kiln_vector b) {
#if KILN_WIDTH == 8
  return _mm512_fmadd_pd(a, b, sum);
#elif KILN_WIDTH == 4
  return _mm256_fmadd_pd(a, b, sum);
#else
  return sum + a * b;
#endif
}

/* A tile is KILN_DOWN vectors by KILN_ACROSS columns, which take half of the registers. */
enum { KILN_DOWN = 2, KILN_ACROSS = KILN_WIDTH == 8 ? 8 : 4 };
enum { KILN_TILE_ROWS = KILN_DOWN * KILN_WIDTH };

typedef kiln_vector (*kiln_pair_step)(kiln_vector total, kiln_vector a, kiln_vector b);

/* For k from 0 up to `count`, takes the total of each row i and column j of a tile one `step` on,
 * with a[i + k * a_stride] and b[j + k * b_stride]. A constant `step` is inlined. */
KILN_INLINE void kiln_add_pairs(kiln_vector totals[KILN_ACROSS][KILN_DOWN], kiln_pair_step step,
                                const double *a, int64_t a_stride, const double *b,
                                int64_t b_stride, int64_t count) {
  for (int64_t k = 0; k < count; k++, a += a_stride, b += b_stride) {
    const kiln_vector upper = kiln_load(a), lower = kiln_load(a + KILN_WIDTH);
#pragma GCC unroll 8
    for (int j = 0; j < KILN_ACROSS; j++) {
      totals[j][0] = step(totals[j][0], upper, kiln_splat(b[j]));
      totals[j][1] = step(totals[j][1], lower, kiln_splat(b[j]));
    }
  }
}

#endif
