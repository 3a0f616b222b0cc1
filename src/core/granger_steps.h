/* One problem of a Granger task. Compiles as C, where a thread does all, and as CUDA, where a block
 * shares the rows of a Gram-Schmidt problem. A thread then touches only its own rows. */
#ifndef KILN_GRANGER_STEPS_H
#define KILN_GRANGER_STEPS_H

#include <float.h>

#include "core/granger_tasks.h"

#ifdef __CUDACC__
#define KILN_OWN_ROWS(i, rows) for (int64_t i = threadIdx.x; (i) < (rows); (i) += blockDim.x)
#define KILN_EACH_ROW(i, rows) _Pragma("unroll 4") KILN_OWN_ROWS(i, rows)
#define KILN_SUM_OVER_ROWS(i, rows) KILN_EACH_ROW(i, rows)
#define KILN_TEAM_SUM(value) block_sum(value)
#define KILN_IS_LEADER (threadIdx.x == 0)
#else
#define KILN_OWN_ROWS(i, rows) for (int64_t i = 0; (i) < (rows); (i)++)
#define KILN_EACH_ROW(i, rows) _Pragma("omp simd") KILN_OWN_ROWS(i, rows)
#define KILN_SUM_OVER_ROWS(i, rows)                                                                \
  _Pragma("omp simd simdlen(8) reduction(+ : sum)") KILN_OWN_ROWS(i, rows)
#define KILN_TEAM_SUM(value) (value)
#define KILN_IS_LEADER true
#endif

KILN_INLINE double kiln_dot(const double *a, const double *b, int64_t rows) {
  double sum = 0;
  KILN_SUM_OVER_ROWS(i, rows) sum += a[i] * b[i];
  return KILN_TEAM_SUM(sum);
}

/* Writes a series at a lag, and gives its floor: what a projection leaves of it counts as nothing
 * unless it is longer. For a lag that is lm()'s tolerance, but of the centred column. Below the
 * second bound lie only the roundings of the data. */
KILN_INLINE double kiln_load_lag(const kiln_series *x, int64_t series, int64_t lag,
                                 double *__restrict__ to) {
  const int64_t start = x->offset + series * x->series_step + lag * x->lag_step, rows = x->rows;
  const int64_t place = series + lag * x->count;
  const bool is_raw = x->scales != NULL;
  const double scale = is_raw ? x->scales[place] : 1, mean = is_raw ? x->means[place] : 0;
  const double rest = is_raw ? x->rests[place] : 0;
  if (x->type == KILN_DOUBLE) {
    const double *__restrict__ from = (const double *)x->values + start;
    KILN_EACH_ROW(i, rows) to[i] = from[i] * scale - mean - rest;
  } else {
    const int32_t *__restrict__ from = (const int32_t *)x->values + start;
    KILN_EACH_ROW(i, rows) to[i] = from[i] * scale - mean - rest;
  }
  return fmax((lag > 0 ? 1e-7 : 1e-12) * sqrt(kiln_dot(to, to, rows)),
              16 * DBL_EPSILON * sqrt((double)x->cases) * fabs(x->means[place]));
}

KILN_INLINE void kiln_take_away(double *__restrict__ column, double share,
                                const double *__restrict__ unit, int64_t rows) {
  KILN_EACH_ROW(i, rows) column[i] -= share * unit[i];
}

/* Takes `count` orthonormal columns out of one, and gives the sum of squares that they explain. One
 * pass leaves errors of the size of what it took away. */
KILN_INLINE double kiln_project_out(double *column, const double *basis, int64_t count,
                                    int64_t rows) {
  double explained = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (const double *unit = basis; unit < basis + count * rows; unit += rows) {
      const double share = kiln_dot(unit, column, rows);
      kiln_take_away(column, share, unit, rows);
      explained += pass == 0 ? share * share : 0;
    }
  }
  return explained;
}

/* Makes a series at a lag the next of so many orthonormal `columns`. Gives its floor over the
 * length that it had outside them; or 0 if that is too short, and the column is zero. */
KILN_INLINE double kiln_add_lag(const kiln_series *x, int64_t series, int64_t lag,
                                const double *columns, int64_t count, double *to) {
  const int64_t rows = x->rows;
  const double least = kiln_load_lag(x, series, lag, to);
  (void)kiln_project_out(to, columns, count, rows);
  const double length = sqrt(kiln_dot(to, to, rows)), factor = length > least ? 1 / length : 0;
  KILN_EACH_ROW(i, rows) to[i] *= factor;
  return least * factor;
}

KILN_INLINE void kiln_fit_series(const kiln_granger_task *task, int64_t problem) {
  const kiln_series *x = &task->series;
  const int64_t series = task->first[0] + problem, size = x->lag + 1;
  double *bases = task->bases + problem * size * x->rows;
  for (int64_t k = 0; k < size; k++) {
    const double least = 2 * kiln_add_lag(x, series, (k + 1) % size, bases, k, bases + k * x->rows);
    if (KILN_IS_LEADER)
      task->least_pivots[series * size + k] = least > 0 ? fmax(least * least, 1e-8) : 0;
  }
}

KILN_INLINE int32_t kiln_count_lags(const kiln_granger_task *task, int64_t series) {
  const int64_t lag = task->series.lag;
  int32_t count = 0;
  for (int64_t k = 0; k < lag; k++) count += task->least_pivots[series * (lag + 1) + k] > 0;
  return count;
}

/* `gain` is the sum of squares that the cause explains over that which it leaves, and `added` how
 * many of its lags count. */
KILN_INLINE void kiln_put_test(const kiln_granger_task *task, int64_t cause, int64_t effect,
                               double gain, int32_t added) {
  const int64_t cell = effect * task->series.count + cause;
  const int32_t left = (int32_t)task->series.cases - 1 - kiln_count_lags(task, effect) - added;
  task->df1[cell] = added;
  task->df2[cell] = left;
  task->statistic[cell] = added > 0 ? gain * left / added : KILN_NA;
}

KILN_INLINE void kiln_redo_test(const kiln_granger_task *task, int64_t problem, double *room) {
  const kiln_series *x = &task->series;
  const int64_t cell = (int64_t)task->cells[problem], lag = x->lag, rows = x->rows;
  const int64_t cause = cell % x->count, effect = cell / x->count;
  int32_t added = 0;
  for (int64_t k = 0; k < 2 * lag; k++) {
    const double least =
        kiln_add_lag(x, k < lag ? effect : cause, k % lag + 1, room, k, room + k * rows);
    added += k >= lag && least > 0;
  }
  double *residual = room + 2 * lag * rows;
  const double least = kiln_add_lag(x, effect, 0, room, lag, residual);
  const double explained = kiln_project_out(residual, room + lag * rows, lag, rows);
  const double left = kiln_dot(residual, residual, rows);
  if (KILN_IS_LEADER) {
    kiln_put_test(task, cause, effect, sqrt(left) > least ? explained / left : KILN_INF, added);
  }
}

/* The gain, or -Inf. The cosine of the cause's column i with the effect's column j is
 * cosines[i * down + j * across]. `room` has its values `step` apart. */
KILN_INLINE double kiln_quick_gain(const double *cosines, int64_t down, int64_t across, int64_t lag,
                                   const double *least_pivots, double *room, int64_t step) {
#define KILN_FACTOR(i, j) room[(lag + (i) * ((i) + 1) / 2 + (j)) * step]
  /* Cholesky's factor for the normal equations of the cause's basis, once the effect's is projected
   * out, and the forward solve along with it. */
  double explained = 0, squares = 0;
  for (int64_t i = 0; i < lag; i++) {
    double target = cosines[i * down + lag * across];
    for (int64_t j = 0; j <= i; j++) {
      double rest = i == j;
      for (int64_t k = 0; k < lag; k++) {
        rest -= cosines[i * down + k * across] * cosines[j * down + k * across];
      }
      for (int64_t k = 0; k < j; k++) rest -= KILN_FACTOR(i, k) * KILN_FACTOR(j, k);
      if (j == i && !(rest > least_pivots[i])) return -KILN_INF;
      const double entry = j == i ? 1 / sqrt(rest) : rest * KILN_FACTOR(j, j);
      KILN_FACTOR(i, j) = entry; /* The diagonal is held inverted. */
      target = j == i ? target * entry : target - entry * room[j * step];
    }
    room[i * step] = target;
    explained += target * target;
  }
  for (int64_t i = lag - 1; i >= 0; i--) {
    double coefficient = room[i * step];
    for (int64_t k = i + 1; k < lag; k++) coefficient -= KILN_FACTOR(k, i) * room[k * step];
    coefficient *= KILN_FACTOR(i, i);
    room[i * step] = coefficient;
    squares += coefficient * coefficient;
  }
#undef KILN_FACTOR
  /* A rounding in the equations reaches `explained` through the squares of the coefficients. */
  return squares <= 1e5 * fmin(explained, 1 - explained) ? explained / (1 - explained) : -KILN_INF;
}

/* The first problems have their causes in the first run, and the rest in the second. */
KILN_INLINE void kiln_test_pair(const kiln_granger_task *task, int64_t problem, double *room,
                                int64_t step) {
  const int64_t size = task->series.lag + 1, height = task->width[0] * size;
  const int64_t pairs = task->width[0] * task->width[1];
  const bool is_turned = problem >= pairs;
  const int64_t pair = is_turned ? problem - pairs : problem;
  const int64_t i = pair % task->width[0], j = pair / task->width[0];
  const int64_t cause = is_turned ? task->first[1] + j : task->first[0] + i;
  const int64_t effect = is_turned ? task->first[0] + i : task->first[1] + j;
  if (cause == effect) return;
  if (task->least_pivots[effect * size + size - 1] == 0) {
    kiln_put_test(task, cause, effect, 0, 0);
    return;
  }
  const double gain = kiln_quick_gain(task->cosines + (j * height + i) * size,
                                      is_turned ? height : 1, is_turned ? 1 : height, size - 1,
                                      task->least_pivots + cause * size, room, step);
  kiln_put_test(task, cause, effect, gain, kiln_count_lags(task, cause));
}

#endif
