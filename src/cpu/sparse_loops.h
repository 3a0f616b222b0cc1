/* Defines the kiln_sparse_loops called KILN_SPARSE_LOOPS. */
#include "cpu/sparse_product.h"

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));

enum { MOST_QUADS = KILN_PANEL_WIDTH / 4 };

static void gather_vector(const kiln_sparse_panel *panel, int32_t first, int32_t end) {
  const int32_t *rows = panel->matrix->entry_rows, *starts = panel->matrix->starts;
  const double *values = panel->matrix->values, *dense = panel->dense;
  for (int32_t column = first; column < end; column++) {
    double sums[4] = {0};
    int64_t at = starts[column];
    for (; at + 4 <= starts[column + 1]; at += 4) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; i++) sums[i] += values[at + i] * dense[rows[at + i]];
    }
    for (; at < starts[column + 1]; at++) sums[0] += values[at] * dense[rows[at]];
    panel->out[column] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

KILN_INLINE void gather_quads(const kiln_sparse_panel *panel, int32_t first, int32_t end,
                              int quads) {
  const int32_t *rows = panel->matrix->entry_rows, *starts = panel->matrix->starts;
  const double *values = panel->matrix->values;
  const quad *dense = (const quad *)panel->dense;
  for (int64_t column = first; column < end; column++) {
    quad sums[MOST_QUADS] = {{0}};
    for (int64_t at = starts[column]; at < starts[column + 1]; at++) {
#pragma GCC unroll 4
      for (int i = 0; i < quads; i++) sums[i] += values[at] * dense[(int64_t)rows[at] * quads + i];
    }
#pragma GCC unroll 4
    for (int i = 0; i < quads; i++) ((quad *)panel->out)[column * quads + i] = sums[i];
  }
}

static void gather(const kiln_sparse_panel *panel, int32_t first, int32_t end) {
  if (panel->width == 1) gather_vector(panel, first, end);
  if (panel->width == 4) gather_quads(panel, first, end, 1);
  if (panel->width == 8) gather_quads(panel, first, end, 2);
  if (panel->width == 16) gather_quads(panel, first, end, 4);
}

/* No quads stands for a vector. */
KILN_INLINE void scatter_quads(const kiln_sparse_panel *panel, int32_t first, int32_t end,
                               int quads) {
  const kiln_compressed matrix = *panel->matrix;
  const double *values = matrix.values, *dense = panel->dense;
  double *out = panel->out;
  for (int64_t column = 0; column < matrix.columns; column++) {
    const kiln_entry_run run = kiln_entries_between(&matrix, column, first, end);
    const double factor = quads == 0 ? dense[column] : 0;
    quad factors[MOST_QUADS];
#pragma GCC unroll 4
    for (int i = 0; i < quads; i++) factors[i] = ((const quad *)dense)[column * quads + i];
    for (int64_t at = run.first; at < run.end; at++) {
      const int64_t row = matrix.entry_rows[at];
      const double value = values[at];
      if (quads == 0) out[row] += value * factor;
#pragma GCC unroll 4
      for (int i = 0; i < quads; i++) ((quad *)out)[row * quads + i] += value * factors[i];
    }
  }
}

static void scatter(const kiln_sparse_panel *panel, int32_t first, int32_t end) {
  memset(panel->out + (int64_t)first * panel->width, 0,
         (size_t)(end - first) * (size_t)panel->width * sizeof(double));
  if (panel->width == 1) scatter_quads(panel, first, end, 0);
  if (panel->width == 4) scatter_quads(panel, first, end, 1);
  if (panel->width == 8) scatter_quads(panel, first, end, 2);
  if (panel->width == 16) scatter_quads(panel, first, end, 4);
}

const kiln_sparse_loops KILN_SPARSE_LOOPS = {gather, scatter};
