/* One operation on each of many matrices, and its rules for tiny ones, which both back ends
 * compile.
 *
 * A primitive settles only the plain cases. It marks as doubtful a slice that is not finite, or
 * fails, or comes near to failing, and R code then has solve() or chol() judge that slice. */
#ifndef KILN_BATCH_TASKS_H
#define KILN_BATCH_TASKS_H

#include "core/value.h"

typedef enum { KILN_BATCH_MULTIPLY, KILN_BATCH_SOLVE, KILN_BATCH_CHOLESKY } kiln_batch_kind;

/* Slices of `a` are rows x inner, of `b` inner x columns, and of `out` rows x columns. No extent is
 * 0. A solve with no `b` inverts. */
typedef struct kiln_batch {
  kiln_batch_kind kind;
  kiln_type type; /* A working type. */
  const void *a, *b;
  void *out;
  int32_t rows, columns, inner;
  int64_t count;
  int64_t a_step, b_step; /* From slice to slice: 0 where one matrix serves for all. */
  double least_condition; /* A smaller reciprocal condition number is doubtful. */
  int32_t *doubts;        /* A logical for each slice; none for a product. */
} kiln_batch;

enum {
  KILN_TINY_ORDER = 8,
  KILN_TINY_COLUMNS = 16 /* Right-hand sides in one item of work. */
};

/* Nearer to the ends of a type's range, a solve may overflow. */
KILN_INLINE bool kiln_is_ordinary_size(double size, kiln_type type) {
  const double limit = type == KILN_FLOAT ? 1e25 : 1e290;
  return size > 1 / limit && size < limit;
}

/* The larger, or a missing one. */
KILN_INLINE double kiln_larger_size(double a, double b) { return a > b || a != a ? a : b; }

/* Tiny slices are worked in double, whatever their type. */
KILN_INLINE double kiln_batch_read(const kiln_batch *task, const void *data, int64_t at) {
  return task->type == KILN_FLOAT ? (double)((const float *)data)[at] : ((const double *)data)[at];
}

KILN_INLINE void kiln_batch_write(const kiln_batch *task, int64_t at, double value) {
  if (task->type == KILN_FLOAT) {
    ((float *)task->out)[at] = (float)value;
  } else {
    ((double *)task->out)[at] = value;
  }
}

/* Where `n` is a constant, the loops below unroll, and no index is left that depends on data. */
KILN_INLINE void kiln_tiny_swap(double *x, int n, int row, int other) {
  for (int i = row + 1; i < n; i++) {
    const double high = x[row], low = x[i];
    x[row] = i == other ? low : high;
    x[i] = i == other ? high : low;
  }
}

KILN_INLINE void kiln_tiny_lu(double *lu, int *swaps, int n) {
  for (int k = 0; k < n; k++) {
    double largest = fabs(lu[k * n + k]);
    swaps[k] = k;
    for (int i = k + 1; i < n; i++) {
      const double size = fabs(lu[k * n + i]);
      swaps[k] = size > largest ? i : swaps[k];
      largest = size > largest ? size : largest;
    }
    for (int j = 0; j < n; j++) kiln_tiny_swap(&lu[(size_t)j * (size_t)n], n, k, swaps[k]);
    for (int i = k + 1; i < n; i++) lu[k * n + i] /= lu[k * n + k];
    for (int j = k + 1; j < n; j++) {
      for (int i = k + 1; i < n; i++) lu[j * n + i] -= lu[k * n + i] * lu[j * n + k];
    }
  }
}

KILN_INLINE void kiln_tiny_substitute(const double *lu, const int *swaps, int n, double *x) {
  for (int k = 0; k < n; k++) kiln_tiny_swap(x, n, k, swaps[k]);
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++) x[i] -= lu[k * n + i] * x[k];
  }
  for (int k = n; k-- > 0;) {
    x[k] /= lu[k * n + k];
    for (int i = 0; i < k; i++) x[i] -= lu[k * n + i] * x[k];
  }
}

/* Here the whole inverse costs no more than an estimate of its norm. */
KILN_INLINE void kiln_tiny_solve(const kiln_batch *task, int n, int64_t slice, int64_t first) {
  double lu[KILN_TINY_ORDER * KILN_TINY_ORDER], x[KILN_TINY_ORDER], size = 0, inverse_size = 0;
  int swaps[KILN_TINY_ORDER];
  for (int j = 0; j < n; j++) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
      lu[j * n + i] = kiln_batch_read(task, task->a, (slice * n + j) * n + i);
      sum += fabs(lu[j * n + i]);
    }
    size = kiln_larger_size(size, sum);
  }
  kiln_tiny_lu(lu, swaps, n);
  for (int j = 0; first == 0 && j < n; j++) {
    for (int i = 0; i < n; i++) x[i] = i == j;
    kiln_tiny_substitute(lu, swaps, n, x);
    double sum = 0;
    for (int i = 0; i < n; i++) sum += fabs(x[i]);
    inverse_size = kiln_larger_size(inverse_size, sum);
    if (task->b != NULL) continue;
    for (int i = 0; i < n; i++) kiln_batch_write(task, (slice * n + j) * n + i, x[i]);
  }
  if (first == 0) {
    task->doubts[slice] = !(kiln_is_ordinary_size(size, KILN_DOUBLE) &&
                            size * inverse_size * task->least_condition < 1);
  }
  if (task->b == NULL) return;
  for (int64_t j = first; j < task->columns && j < first + KILN_TINY_COLUMNS; j++) {
    for (int i = 0; i < n; i++) {
      x[i] = kiln_batch_read(task, task->b, slice * task->b_step + j * n + i);
    }
    kiln_tiny_substitute(lu, swaps, n, x);
    for (int i = 0; i < n; i++) kiln_batch_write(task, (slice * task->columns + j) * n + i, x[i]);
  }
}

KILN_INLINE void kiln_tiny_cholesky(const kiln_batch *task, int n, int64_t slice) {
  double r[KILN_TINY_ORDER * KILN_TINY_ORDER];
  bool is_sound = true;
  for (int j = 0; j < n; j++) {
    const int64_t column = (slice * n + j) * n;
    for (int i = 0; i <= j; i++) {
      double rest = kiln_batch_read(task, task->a, column + i);
      for (int k = 0; k < i; k++) rest -= r[i * n + k] * r[j * n + k];
      if (i == j) is_sound &= rest > 0 && rest < KILN_INF;
      r[j * n + i] = i < j ? rest / r[i * n + i] : sqrt(fabs(rest));
    }
    for (int i = 0; i < n; i++) kiln_batch_write(task, column + i, i <= j ? r[j * n + i] : 0);
  }
  task->doubts[slice] = !is_sound;
}

/* A solve or a Cholesky factor of order `n` has `groups` items for each slice. */
KILN_INLINE void kiln_tiny_item(const kiln_batch *task, int n, int64_t groups, int64_t item) {
  if (task->kind == KILN_BATCH_CHOLESKY) {
    kiln_tiny_cholesky(task, n, item);
  } else {
    const int64_t slice = groups == 1 ? item : item / groups;
    kiln_tiny_solve(task, n, slice, (item - slice * groups) * KILN_TINY_COLUMNS);
  }
}

#endif
