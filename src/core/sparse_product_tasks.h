/* What a back end is asked to do when it multiplies and transposes sparse matrices. No extent and
 * no count of entries is 0. */
#ifndef KILN_SPARSE_PRODUCT_TASKS_H
#define KILN_SPARSE_PRODUCT_TASKS_H

#include "core/value.h"

/* Column j has the entries from starts[j] up to starts[j + 1]. Their rows count from 0, and rise.
 */
typedef struct {
  const int32_t *entry_rows, *starts;
  const void *values;
  kiln_type type;
  int32_t rows, columns, entries;
} kiln_compressed;

/* The rows of a matrix, cut into tiles. bounds[tile * columns + j] is the first entry of column j
 * that is not in an earlier tile, and a last set of bounds holds the columns' ends. */
typedef struct {
  int32_t rows, count; /* In a tile, and of tiles. Both are 0 for a matrix that is not cut. */
  int32_t *bounds;
} kiln_row_tiles;

/* out = op(matrix) %*% dense. All three have one type. */
typedef struct {
  kiln_compressed matrix;
  kiln_row_tiles tiles;
  const void *dense;
  void *out;
  int32_t width; /* The columns of `dense`. */
  bool transpose;
} kiln_sparse_product;

typedef struct {
  kiln_compressed matrix;
  int32_t *cursors; /* The transpose's column starts, to be used up. */
  int32_t *entry_rows;
  void *values;
} kiln_sparse_transposition;

#endif
