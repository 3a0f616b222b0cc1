/* What a back end is told about Granger tests. */
#ifndef KILN_GRANGER_TASKS_H
#define KILN_GRANGER_TASKS_H

#include "core/backend.h"

/* `count` series, each at lags 0 to `lag`. The column of series s at lag k has `rows` values from
 * offset + s * series_step + k * lag_step. Its place in the three arrays is s + k * count. With
 * `scales`, a value stands for value * scale - mean - rest. Without, the columns are some that have
 * the inner products of those. */
typedef struct {
  const void *values;
  const double *scales, *means, *rests;
  kiln_type type;
  int64_t offset, series_step, lag_step, rows, cases, count, lag;
} kiln_series;

typedef enum {
  /* Gives each series of the first run lag + 1 orthonormal `bases`: its lags, and its residual on
   * them. A column that adds nothing is zero. Fills in their `least_pivots`. */
  KILN_GRANGER_FIT,
  /* Tests both runs against each other, from the `cosines` of the first's bases with the second's.
   * A pair that would lose digits gets the statistic -Inf. */
  KILN_GRANGER_TEST,
  KILN_GRANGER_REDO /* Tests the pairs in these `cells` of the results, counted from 0, stably. */
} kiln_granger_op;

struct kiln_granger_task {
  kiln_granger_op op;
  kiln_series series;
  int64_t first[2], width[2]; /* Of the runs. */
  int64_t problems;           /* Series, ordered pairs or cells. */
  const double *cosines, *cells;
  double *bases;
  /* lag + 1 for each series, 0 for a column that is zero. Above it, a pair's pivot is no rounding
   * error, and its lag is clear of what counts as nothing. */
  double *least_pivots;
  double *statistic; /* These three have a row for each cause. */
  int32_t *df1, *df2;
};

/* The doubles that one problem works in. */
static inline int64_t kiln_granger_room(const kiln_granger_task *task) {
  const int64_t lag = task->series.lag;
  if (task->op == KILN_GRANGER_FIT) return 0;
  return task->op == KILN_GRANGER_TEST ? lag * (lag + 3) / 2 : (2 * lag + 1) * task->series.rows;
}

#endif
