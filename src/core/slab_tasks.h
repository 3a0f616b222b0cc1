/* What a back end is told about one pass over a tall, narrow matrix of doubles, and the rules that
 * both compile. A slab is a run of its rows, which is read from memory once. */
#ifndef KILN_SLAB_TASKS_H
#define KILN_SLAB_TASKS_H

#include "core/backend.h"
#include "core/math/exp.h"

enum { KILN_MOST_SIDES = 2, KILN_MOST_SLAB_COLUMNS = 128 - KILN_MOST_SIDES };

typedef struct {
  const double *values;
  int64_t rows;
  int32_t columns;
} kiln_tall_matrix;

/* A value for each row: `constant`, unless there are `values`. */
typedef struct {
  const double *values;
  double constant;
} kiln_per_row;

/* R/slabs.R lists these in the same order. */
typedef enum { KILN_NO_LINK, KILN_IDENTITY_LINK, KILN_LOG_LINK, KILN_LOGIT_LINK } kiln_link;
typedef enum {
  KILN_CONSTANT,
  KILN_MU,
  KILN_MU_SQUARED,
  KILN_MU_CUBED,
  KILN_BINOMIAL
} kiln_variance;

/* The cross-product of x and one more column, with a weight for each row. With no link those are
 * `y` and `weights`. With one they are the working residuals and weights of a generalised linear
 * model whose linear predictor is `eta`, which is x %*% coefficients + offset. */
struct kiln_gram_task {
  kiln_tall_matrix x;
  kiln_per_row y, weights, offset;
  kiln_link link;
  kiln_variance variance;
  const double *coefficients;
  double *eta;
  double *gram; /* Both triangles. */
};

/* `out` is x %*% square, with each row times its scale. It may be x itself. Each of the `sides` is
 * x times one of the columns that follow the square, with no scales. */
struct kiln_slab_product {
  kiln_tall_matrix x;
  kiln_per_row scales;
  const double *square;
  int32_t side_count;
  double *out, *sides[KILN_MOST_SIDES];
};

typedef struct {
  double weight, side;
} kiln_working_case;

/* The bounds are those of R's make.link(). A case with no weight may have any `y`. */
KILN_INLINE kiln_working_case kiln_work_case(kiln_link link, kiln_variance variance, double eta,
                                             double y, double weight) {
  const double tiny = 0x1p-52;
  double mu = eta, slope = 1;
  if (link == KILN_LOG_LINK) {
    const double rate = kiln_exp(eta);
    mu = slope = rate < tiny ? tiny : rate;
  } else if (link == KILN_LOGIT_LINK) {
    const double unbounded = kiln_exp(eta);
    const double odds = eta < -30 ? tiny : eta > 30 ? 1 / tiny : unbounded;
    const double inner_slope = odds / ((1 + odds) * (1 + odds));
    mu = odds / (1 + odds);
    slope = fabs(eta) > 30 ? tiny : inner_slope;
  }
  const double first = variance == KILN_CONSTANT ? 1 : mu;
  const double second = variance == KILN_BINOMIAL ? 1 - mu : variance >= KILN_MU_SQUARED ? mu : 1;
  const double spread = first * second * (variance == KILN_MU_CUBED ? mu : 1);
  const bool is_given = link == KILN_NO_LINK;
  const double working = is_given ? weight : weight * (slope * slope) / spread;
  const double side = is_given ? y : (y - mu) / slope;
  const kiln_working_case found = {weight == 0 ? 0 : working, weight == 0 ? 0 : side};
  return found;
}

#endif
