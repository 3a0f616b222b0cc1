/* What a back end is told about covariances and correlations, and the rules that both compile. */
#ifndef KILN_COMOMENT_TASKS_H
#define KILN_COMOMENT_TASKS_H

#include <float.h>

#include "core/backend.h"

typedef enum {
  /* Turns the sums of products in `out` into results. It reads only the upper triangle of a
   * symmetric one. */
  KILN_COMOMENTS_FINISH,
  KILN_COMOMENTS_PEARSON,
  /* The values of these two are int32_t ranks, in which ties take the least. */
  KILN_COMOMENTS_SPEARMAN,
  KILN_COMOMENTS_KENDALL
} kiln_comoment_op;

/* The rows that count for a pair of columns. Only Pearson's takes the last two. */
typedef enum {
  KILN_COMMON_ROWS,
  KILN_COMPLETE_ROWS, /* Neither side may have more than KILN_COMOMENT_TILE columns. */
  KILN_ALL_ROWS
} kiln_row_rule;

enum { KILN_COMOMENT_TILE = 16 };

/* A column's flaws are the sum of these. */
enum { KILN_GIVES_NAN = 1, KILN_GIVES_NA = 3 };

/* The columns of one side, and a number for each in three arrays. Null stands for centres of 0,
 * factors of 1 and no flaws.
 *
 * Pearson's works on value * factor - centre. The factors are powers of two, or 0 for a constant
 * column, and the centres are finite. To finish, the centres' share is taken off a sum of products,
 * and the rest is multiplied by the factors. */
typedef struct {
  const void *values;
  const double *centres, *factors, *flaws;
  kiln_type type;
  int32_t columns;
} kiln_variables;

/* Places in `findings`, which become 1 if some pair has no spread, or is left as KILN_IN_DOUBT. */
enum { KILN_FOUND_FLAT, KILN_FOUND_DOUBT, KILN_FINDINGS };
#define KILN_IN_DOUBT (-KILN_INF)

struct kiln_comoment_task {
  kiln_comoment_op op;
  kiln_row_rule rule;
  kiln_variables x, y; /* The same, if it `is_symmetric`. */
  int32_t rows;
  /* The columns of y to work on: all of them to finish, and from the start of a tile for Pearson's.
   * In a symmetric result, their cells down to the diagonal and the mirror images of those. */
  int32_t first, end;
  bool is_symmetric, is_cor;
  bool has_unit_diagonal; /* Even for a flawed column. */
  double divisor;         /* To finish a covariance. */
  double *out;            /* A row for each column of x. */
  int32_t *findings;
};

/* The cells of a run of columns, numbered down each column: to the diagonal in a triangle, and
 * otherwise to `height`. */
typedef struct {
  int64_t height, skipped, count;
  bool is_triangle;
} kiln_cells;

typedef struct {
  int64_t row, column;
} kiln_cell;

static inline kiln_cells kiln_cells_in(bool is_triangle, int64_t height, int64_t first,
                                       int64_t end) {
  const int64_t skipped = is_triangle ? first * (first + 1) / 2 : first * height;
  const int64_t all = is_triangle ? end * (end + 1) / 2 : end * height;
  const kiln_cells cells = {height, skipped, all - skipped, is_triangle};
  return cells;
}

/* A task's squares of `size` x `size` pairs. */
static inline kiln_cells kiln_squares_of(const kiln_comoment_task *task, int64_t size) {
  return kiln_cells_in(task->is_symmetric, (task->x.columns + size - 1) / size, task->first / size,
                       (task->end + size - 1) / size);
}

KILN_INLINE int64_t kiln_cell_number(kiln_cells cells, int64_t row, int64_t column) {
  return (cells.is_triangle ? column * (column + 1) / 2 : column * cells.height) + row -
         cells.skipped;
}

KILN_INLINE kiln_cell kiln_cell_at(kiln_cells cells, int64_t number) {
  const int64_t place = cells.skipped + number;
  int64_t column = cells.is_triangle ? (int64_t)sqrt(2 * (double)place) : place / cells.height;
  while (kiln_cell_number(cells, 0, column) > number) column--;
  const kiln_cell cell = {number - kiln_cell_number(cells, 0, column), column};
  return cell;
}

KILN_INLINE bool kiln_has_pair(const kiln_comoment_task *task, int64_t i, int64_t j) {
  return i < task->x.columns && j < task->end && (i <= j || !task->is_symmetric);
}

typedef struct {
  double centre, factor, flaws;
} kiln_variable;

KILN_INLINE kiln_variable kiln_variable_at(const kiln_variables *side, int64_t column) {
  const kiln_variable one = {side->centres != NULL ? side->centres[column] : 0,
                             side->factors != NULL ? side->factors[column] : 1,
                             side->flaws != NULL ? side->flaws[column] : 0};
  return one;
}

/* Clamps a correlation, and makes that of equal columns exactly 1. */
KILN_INLINE double kiln_snapped(double r) {
  return fabs(r) >= 1 - 4 * DBL_EPSILON ? copysign(1.0, r) : r;
}

/* The factors' own product could overflow. In order of size, they treat both columns alike. */
KILN_INLINE double kiln_times_both(double value, double a, double b) {
  return value * (a < b ? a : b) * (a < b ? b : a);
}

KILN_INLINE double kiln_finished_pair(const kiln_comoment_task *task, double products,
                                      kiln_variable a, kiln_variable b, bool is_on_diagonal) {
  if (is_on_diagonal && task->has_unit_diagonal) return 1;
  const double flaws = a.flaws + b.flaws;
  if (flaws > 0) return flaws >= KILN_GIVES_NA ? KILN_NA : KILN_NAN;
  const double centred = products - task->rows * (a.centre * b.centre);
  return task->is_cor ? kiln_snapped(centred * (a.factor * b.factor))
                      : kiln_times_both(centred / task->divisor, a.factor, b.factor);
}

KILN_INLINE double kiln_with_finding(const kiln_comoment_task *task, int finding, double value) {
#ifdef __CUDACC__
  task->findings[finding] = 1;
#else
  int32_t *found = task->findings + finding;
  if (__atomic_load_n(found, __ATOMIC_RELAXED) == 0) __atomic_store_n(found, 1, __ATOMIC_RELAXED);
#endif
  return value;
}

KILN_INLINE double kiln_correlation(const kiln_comoment_task *task, double products,
                                    double left_squares, double right_squares) {
  if (left_squares == 0 || right_squares == 0) {
    return kiln_with_finding(task, KILN_FOUND_FLAT, KILN_NA);
  }
  return kiln_snapped(products / (sqrt(left_squares) * sqrt(right_squares)));
}

KILN_INLINE void kiln_put_pair(const kiln_comoment_task *task, kiln_cell pair, double value) {
  task->out[pair.column * task->x.columns + pair.row] = value;
  if (task->is_symmetric) task->out[pair.row * task->x.columns + pair.column] = value;
}

/* What Pearson's adds up over the rows of a pair. */
enum {
  KILN_SUM_ROWS,
  KILN_SUM_LEFT,
  KILN_SUM_RIGHT,
  KILN_SUM_LEFT_SQUARES,
  KILN_SUM_RIGHT_SQUARES,
  KILN_SUM_PRODUCTS,
  KILN_PAIR_SUMS
};

/* Moving to a pair's own mean may cancel five bits, and the squares must be in range. */
KILN_INLINE bool kiln_keeps_digits(double centred, double squares, double factor) {
  return centred > squares / 32 + 0x1p-800 || (factor == 0 && squares == 0);
}

KILN_INLINE double kiln_pearson(const kiln_comoment_task *task, kiln_cell pair,
                                const double *sums) {
  const double rows = sums[KILN_SUM_ROWS], left = sums[KILN_SUM_LEFT], right = sums[KILN_SUM_RIGHT];
  if (task->rule == KILN_COMMON_ROWS && rows < 2) return KILN_NA;
  const double a = kiln_variable_at(&task->x, pair.row).factor;
  const double b = kiln_variable_at(&task->y, pair.column).factor;
  const double left_squares = sums[KILN_SUM_LEFT_SQUARES] - left * left / rows;
  const double right_squares = sums[KILN_SUM_RIGHT_SQUARES] - right * right / rows;
  if (rows < (task->rule == KILN_ALL_ROWS ? task->rows : 2) ||
      !kiln_keeps_digits(left_squares, sums[KILN_SUM_LEFT_SQUARES], a) ||
      !kiln_keeps_digits(right_squares, sums[KILN_SUM_RIGHT_SQUARES], b)) {
    return kiln_with_finding(task, KILN_FOUND_DOUBT, KILN_IN_DOUBT);
  }
  /* Tensor cores round a column's products with itself otherwise than its squares. */
  const double products = task->is_symmetric && pair.row == pair.column
                              ? left_squares
                              : sums[KILN_SUM_PRODUCTS] - left * right / rows;
  if (task->is_cor) return kiln_correlation(task, products, left_squares, right_squares);
  return a == 0 || b == 0 ? 0 : kiln_times_both(products / (rows - 1), 1 / a, 1 / b);
}

/* For Spearman's, the sums are those of centred ranks. For Kendall's they are the score, and how
 * many pairs of rows each column does not tie. Without `is_cor` the result is the first sum. */
KILN_INLINE double kiln_rank_result(const kiln_comoment_task *task, int64_t rows, double products,
                                    double left_squares, double right_squares) {
  if (!task->is_cor) return products;
  return rows < 2 ? KILN_NA : kiln_correlation(task, products, left_squares, right_squares);
}

#endif
