/* The inner loops of the sparse products. They are compiled once for each instruction set. */
#ifndef KILN_CPU_SPARSE_PRODUCT_H
#define KILN_CPU_SPARSE_PRODUCT_H

#include "core/sparse_product_tasks.h"

enum { KILN_PANEL_WIDTH = 16 };

/* A few columns of a product. `dense` and `out` are stored by rows. */
typedef struct {
  const kiln_compressed *matrix;
  const double *dense;
  double *out;
  int width; /* 1, 4, 8 or 16. */
} kiln_sparse_panel;

/* Each computes the rows of `out` from `first` up to `end`. */
typedef struct {
  void (*gather)(const kiln_sparse_panel *panel, int32_t first, int32_t end);  /* t(x) %*% dense */
  void (*scatter)(const kiln_sparse_panel *panel, int32_t first, int32_t end); /* x %*% dense */
} kiln_sparse_loops;

extern const kiln_sparse_loops kiln_sparse_baseline, kiln_sparse_avx2;

typedef struct {
  int64_t first, end;
} kiln_entry_run;

/* The search has no branch that depends on the rows. */
KILN_INLINE int64_t kiln_first_entry_from(const int32_t *rows, kiln_entry_run run, int32_t row) {
  if (run.first == run.end) return run.first;
  for (int64_t count = run.end - run.first; count > 1; count -= count / 2) {
    run.first += rows[run.first + count / 2 - 1] < row ? count / 2 : 0;
  }
  return run.first + (rows[run.first] < row);
}

/* The entries of a column in the rows from `first` up to `end`. */
KILN_INLINE kiln_entry_run kiln_entries_between(const kiln_compressed *matrix, int64_t column,
                                                int32_t first, int32_t end) {
  kiln_entry_run run = {matrix->starts[column], matrix->starts[column + 1]};
  if (first > 0) run.first = kiln_first_entry_from(matrix->entry_rows, run, first);
  if (end < matrix->rows) run.end = kiln_first_entry_from(matrix->entry_rows, run, end);
  return run;
}

#endif
