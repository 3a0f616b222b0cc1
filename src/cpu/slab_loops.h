/* The loops over one slab of a tall, narrow matrix. */
#include "cpu/slabs.h"
#include "cpu/vectors.h"

/* Columns lie far apart, so the processor does not foresee the next one. */
KILN_INLINE void pack_slab(const kiln_tall_matrix *x, int64_t first, int count, double *slab) {
  enum { AHEAD = 2, LINE = 8 };
  for (int j = 0; j < x->columns; j++, slab += KILN_SLAB_PITCH) {
    const double *from = x->values + j * x->rows + first;
    if (count < KILN_SLAB_ROWS) {
      memset(slab, 0, KILN_SLAB_ROWS * sizeof *slab);
      memcpy(slab, from, (size_t)count * sizeof *slab);
      continue;
    }
    const double *later = j + AHEAD < x->columns ? from + AHEAD * x->rows : from;
    for (int i = 0; i < KILN_SLAB_ROWS; i += KILN_WIDTH) {
      if (i % LINE == 0) __builtin_prefetch(later + i);
      kiln_put(slab + i, kiln_load(from + i));
    }
  }
}

KILN_INLINE void pack_per_row(kiln_per_row from, int64_t first, int count, double *to) {
  if (from.values != NULL) {
    memcpy(to, from.values + first, (size_t)count * sizeof *to);
  } else {
    for (int i = 0; i < count; i++) to[i] = from.constant;
  }
  memset(to + count, 0, (size_t)(KILN_SLAB_ROWS - count) * sizeof *to);
}

KILN_INLINE void predict_slab(const kiln_gram_task *task, const double *slab, double *eta) {
  enum { RUN = 4 };
  for (int64_t i = 0; i < KILN_SLAB_ROWS; i += (int64_t)RUN * KILN_WIDTH) {
    kiln_vector sums[RUN] = {{0}};
    const double *column = slab + i;
    for (int j = 0; j < task->x.columns; j++, column += KILN_SLAB_PITCH) {
      const kiln_vector coefficient = kiln_splat(task->coefficients[j]);
#pragma GCC unroll 4
      for (int64_t v = 0; v < RUN; v++) {
        sums[v] = kiln_add_product(sums[v], kiln_load(column + v * KILN_WIDTH), coefficient);
      }
    }
    for (int64_t v = 0; v < RUN; v++) {
      double *place = eta + i + v * KILN_WIDTH;
      kiln_put(place, sums[v] + kiln_load(place));
    }
  }
}

/* Turns the weights into the roots of the working ones, and `side` from y into the last column. */
KILN_INLINE void work_cases(kiln_link link, kiln_variance variance, const double *restrict eta,
                            double *restrict side, double *restrict weights) {
#pragma omp simd
  for (int i = 0; i < KILN_SLAB_ROWS; i++) {
    const kiln_working_case found = kiln_work_case(link, variance, eta[i], side[i], weights[i]);
    side[i] = found.side;
    weights[i] = sqrt(found.weight);
  }
}

/* A constant family lets the compiler vectorise. */
KILN_INLINE void work_link(kiln_link link, kiln_variance variance, const double *eta, double *side,
                           double *weights) {
  switch (variance) {
  case KILN_CONSTANT:
    work_cases(link, KILN_CONSTANT, eta, side, weights);
    break;
  case KILN_MU:
    work_cases(link, KILN_MU, eta, side, weights);
    break;
  case KILN_MU_SQUARED:
    work_cases(link, KILN_MU_SQUARED, eta, side, weights);
    break;
  case KILN_MU_CUBED:
    work_cases(link, KILN_MU_CUBED, eta, side, weights);
    break;
  default:
    work_cases(link, KILN_BINOMIAL, eta, side, weights);
  }
}

static void work_family(const kiln_gram_task *task, const double *eta, double *side,
                        double *weights) {
  switch (task->link) {
  case KILN_IDENTITY_LINK:
    work_link(KILN_IDENTITY_LINK, task->variance, eta, side, weights);
    break;
  case KILN_LOG_LINK:
    work_link(KILN_LOG_LINK, task->variance, eta, side, weights);
    break;
  case KILN_LOGIT_LINK:
    work_link(KILN_LOGIT_LINK, task->variance, eta, side, weights);
    break;
  default:
    work_cases(KILN_NO_LINK, KILN_CONSTANT, eta, side, weights);
  }
}

/* As many columns of a tile as leave registers for the operands. */
enum { GRAM_ACROSS = KILN_WIDTH == 8 ? 4 : 2 };

KILN_INLINE void add_gram_tile(const double *a, const double *b, double *sums) {
  kiln_vector totals[GRAM_ACROSS][KILN_GRAM_TILE] = {{{0}}};
  for (int i = 0; i < KILN_SLAB_ROWS; i += KILN_WIDTH) {
#pragma GCC unroll 4
    for (int64_t row = 0; row < KILN_GRAM_TILE; row++) {
      const kiln_vector values = kiln_load(a + row * KILN_SLAB_PITCH + i);
#pragma GCC unroll 4
      for (int64_t j = 0; j < GRAM_ACROSS; j++) {
        totals[j][row] =
            kiln_add_product(totals[j][row], values, kiln_load(b + j * KILN_SLAB_PITCH + i));
      }
    }
  }
#pragma GCC unroll 16
  for (int at = 0; at < GRAM_ACROSS * KILN_GRAM_TILE; at++, sums += KILN_SLAB_LANES) {
    kiln_put(sums, kiln_load(sums) + totals[at / KILN_GRAM_TILE][at % KILN_GRAM_TILE]);
  }
}

static void add_slab_gram(const kiln_gram_task *task, int64_t first, int count, double *slab,
                          double *sums) {
  const int64_t columns = task->x.columns;
  double eta[KILN_SLAB_ROWS], roots[KILN_SLAB_ROWS], *side = slab + columns * KILN_SLAB_PITCH;
  pack_slab(&task->x, first, count, slab);
  pack_per_row(task->y, first, count, side);
  pack_per_row(task->weights, first, count, roots);
  pack_per_row(task->offset, first, count, eta);
  if (task->link != KILN_NO_LINK) {
    predict_slab(task, slab, eta);
    memcpy(task->eta + first, eta, (size_t)count * sizeof *eta);
  }
  if (task->link != KILN_NO_LINK || task->weights.values != NULL || task->weights.constant != 1) {
    work_family(task, eta, side, roots);
    for (double *column = slab; column <= side; column += KILN_SLAB_PITCH) {
      for (int i = 0; i < KILN_SLAB_ROWS; i += KILN_WIDTH) {
        kiln_put(column + i, kiln_load(column + i) * kiln_load(roots + i));
      }
    }
  }
  for (int64_t column = 0; column <= columns; column += GRAM_ACROSS) {
    for (int64_t row = 0; row <= column; row += KILN_GRAM_TILE) {
      add_gram_tile(slab + row * KILN_SLAB_PITCH, slab + column * KILN_SLAB_PITCH,
                    sums + kiln_gram_place(row, column) * KILN_SLAB_LANES);
    }
  }
}

static void multiply_slab(const kiln_slab_product *task, const kiln_packed_square *square,
                          int64_t first, int count, double *slab) {
  const int columns = task->x.columns, outputs = columns + task->side_count;
  double scales[KILN_SLAB_ROWS], results[KILN_ACROSS][KILN_SLAB_ROWS];
  pack_slab(&task->x, first, count, slab);
  pack_per_row(task->scales, first, count, scales);
  for (int left = 0; left < outputs; left += KILN_ACROSS) {
    int height = 0;
    for (int j = left; j < left + KILN_ACROSS; j++) {
      if (square->heights[j] > height) height = square->heights[j];
    }
    for (int i = 0; i < KILN_SLAB_ROWS; i += KILN_TILE_ROWS) {
      kiln_vector totals[KILN_ACROSS][KILN_DOWN] = {{{0}}};
      kiln_add_pairs(totals, kiln_add_product, slab + i, KILN_SLAB_PITCH, square->values + left,
                     square->width, height);
#pragma GCC unroll 16
      for (int at = 0; at < KILN_ACROSS * KILN_DOWN; at++) {
        const int j = at / KILN_DOWN, row = i + at % KILN_DOWN * KILN_WIDTH;
        const kiln_vector total = totals[j][at % KILN_DOWN];
        kiln_put(results[j] + row, left + j < columns ? total * kiln_load(scales + row) : total);
      }
    }
    for (int j = left; j < left + KILN_ACROSS && j < outputs; j++) {
      double *out = j < columns ? task->out + j * task->x.rows : task->sides[j - columns];
      memcpy(out + first, results[j - left], (size_t)count * sizeof *out);
    }
  }
}
