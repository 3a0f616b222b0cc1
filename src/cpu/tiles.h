/* The inner loops of the statistics. They are compiled once for each instruction set, each topic
 * from its own `*_loops.h`. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include "core/backend.h"

typedef struct {
  int rows, columns; /* Of a tile. */
  /* values * factor - centre, and then NaN up to a whole vector. `to` may be `values`. */
  void (*deviate)(const double *values, int64_t count, double factor, double centre, double *to);
  /* These two take such columns. The first makes a row missing in all if it is in any. */
  void (*share_gaps)(double *values, int64_t columns, int64_t stride, int64_t count);
  void (*add_comoments)(const double *x, const double *y, int64_t count, double *sums);
  /* The result for `ranks` and a column that has `count` rows in this `order`, where a new rank
   * starts with the complement of a row. It uses up kiln_tally_size() `zeros`. */
  double (*kendall)(const kiln_comoment_task *task, const int32_t *ranks, const int32_t *order,
                    int64_t count, int32_t *zeros);
} kiln_tiles;

enum { KILN_FAN = 16 };

/* More than `rows`, in whole cache lines. */
static inline int64_t kiln_tally_size(int64_t rows) {
  int64_t nodes = 1;
  for (int64_t size = rows; size > 1; nodes += size) size = (size + KILN_FAN - 1) / KILN_FAN;
  return nodes * KILN_FAN;
}

extern const kiln_tiles kiln_tiles_baseline, kiln_tiles_avx2, kiln_tiles_avx512;

/* For the instruction set of kiln_cpu_simd(). */
const kiln_tiles *kiln_cpu_tiles(void);

#endif
