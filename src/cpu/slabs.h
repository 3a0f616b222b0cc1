/* How the CPU holds a slab: column by column, padded with zeros to whole tiles. */
#ifndef KILN_CPU_SLABS_H
#define KILN_CPU_SLABS_H

#include "core/slab_tasks.h"

/* The pitch keeps columns off each other's cache sets. No vector has more than KILN_SLAB_LANES. */
enum { KILN_SLAB_ROWS = 256, KILN_SLAB_LANES = 8, KILN_SLAB_PITCH = KILN_SLAB_ROWS + 8 };
enum { KILN_GRAM_TILE = 4 };

/* The sums of a cross-product are kept lane by lane: KILN_SLAB_LANES for each of these places. */
static inline int64_t kiln_gram_place(int64_t row, int64_t column) {
  const int64_t across = column / KILN_GRAM_TILE,
                tile = across * (across + 1) / 2 + row / KILN_GRAM_TILE;
  return (tile * KILN_GRAM_TILE + column % KILN_GRAM_TILE) * KILN_GRAM_TILE + row % KILN_GRAM_TILE;
}

/* The square and the sides' columns, row by row, padded with zeros to `width`. Column j is zero
 * from row heights[j] down. */
typedef struct {
  double *values;
  int width;
  int heights[KILN_MOST_SLAB_COLUMNS + KILN_MOST_SIDES];
} kiln_packed_square;

#endif
