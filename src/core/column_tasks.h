/* What a back end is told about work on compressed columns, and the rules that both compile. */
#ifndef KILN_COLUMN_TASKS_H
#define KILN_COLUMN_TASKS_H

#include "core/backend.h"
#include "core/math/float.h"
#include "core/running.h"

/* Column j has the entries from starts[j] up to starts[j + 1], whose rows rise. All count from 0.
 * A task leaves out the arrays that it does not read. */
typedef struct {
  const int32_t *rows, *starts;
  const void *values;
  kiln_type type;
  int32_t columns;
} kiln_columns;

typedef enum {
  KILN_COLUMNS_SPREAD, /* Each entry of column j becomes x.values[j]. */
  KILN_COLUMNS_TAKE,   /* Column j becomes the run of x.values that starts at indices[j]. */
  KILN_COLUMNS_LOCATE, /* kiln_locate() of each row y.rows[k] and column indices[k]. */
  KILN_COLUMNS_SUM,
  KILN_COLUMNS_SUM_ROWS,
  KILN_COLUMNS_COUNT_PRODUCT, /* How many entries each column of x %*% y has. */
  KILN_COLUMNS_FILL_PRODUCT   /* Their values and rows; column j starts at indices[j]. */
} kiln_column_op;

struct kiln_column_task {
  kiln_column_op op;
  kiln_columns x, y;
  const int32_t *indices;
  int32_t height, entries; /* Of x: its rows, and its values. */
  bool na_rm;
  int64_t length; /* Of `out`; not 0. Sums and products are double. */
  void *out;
  int32_t *out_rows;
};

/* Work is shared out in tiles of entries, so that no long column holds it up. */
enum { KILN_ENTRY_TILE = 4096 };

/* The first place from `low` up to `high` that holds at least `sought`, or else `high`. */
KILN_INLINE int32_t kiln_first_at_least(const int32_t *rising, int32_t low, int32_t high,
                                        int64_t sought) {
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    const bool is_below = rising[middle] < sought;
    low = is_below ? middle + 1 : low;
    high = is_below ? high : middle;
  }
  return low;
}

/* The column of an entry, which is known to be from `first` to `last`. */
KILN_INLINE int32_t kiln_column_of(const int32_t *starts, int32_t first, int32_t last,
                                   int64_t entry) {
  return first + kiln_first_at_least(starts + first + 1, 0, last - first, entry + 1);
}

/* A cell's entry, from 1; or if it has none, minus the number of entries before it. */
KILN_INLINE int32_t kiln_locate(const kiln_columns *x, int32_t row, int32_t column) {
  if (column < 0 || column >= x->columns) return 0;
  const int32_t end = x->starts[column + 1];
  const int32_t at = kiln_first_at_least(x->rows, x->starts[column], end, row);
  return at < end && x->rows[at] == row ? at + 1 : -at;
}

KILN_INLINE double kiln_entry_value(const void *values, kiln_type type, int64_t at) {
  const double held = kiln_element(values, type, at);
  return type == KILN_FLOAT ? kiln_from_float(held) : held;
}

KILN_INLINE double kiln_term(double value, bool na_rm) {
  return na_rm && kiln_is_missing(value) ? 0 : value;
}

/* Whether a tile lies inside one column. Such tiles are added up first, on their own. */
KILN_INLINE bool kiln_is_inner_tile(const kiln_columns *x, int64_t tile) {
  const int64_t first = tile * KILN_ENTRY_TILE;
  return x->starts[kiln_column_of(x->starts, 0, x->columns - 1, first) + 1] >=
         first + KILN_ENTRY_TILE;
}

/* A column is the entries from `first` up to `head_end`, inner tiles, and the entries from
 * `tail` up to `end`. */
typedef struct {
  int64_t first, head_end, tail, end;
} kiln_column_cut;

KILN_INLINE kiln_column_cut kiln_cut_column(const int32_t *starts, int64_t column) {
  const int64_t first = starts[column], end = starts[column + 1], size = KILN_ENTRY_TILE;
  const int64_t head_end = (first + size - 1) / size * size, tail = end / size * size;
  const kiln_column_cut cut = {first, head_end < tail ? head_end : end,
                               head_end < tail ? tail : end, end};
  return cut;
}

#endif
