/* The inner loops of the statistics. They are compiled once for each instruction set, each topic
 * from its own `*_loops.h`. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include "core/backend.h"
#include "core/merge_tasks.h"
#include "cpu/distance_tiles.h"
#include "cpu/slabs.h"

typedef struct kiln_centre_panels kiln_centre_panels;

typedef struct {
  int rows, columns; /* Of a tile. */
  /* These take `count` rows from row `first` on. `slab` is the thread's own room for them. */
  void (*add_slab_gram)(const kiln_gram_task *task, int64_t first, int count, double *slab,
                        double *sums);
  void (*multiply_slab)(const kiln_slab_product *task, const kiln_packed_square *square,
                        int64_t first, int count, double *slab);
  const kiln_distance_loops *distances;
  /* False if a value is not finite. `to` may be `from`. */
  bool (*copy_distances)(double *to, const double *from, int64_t count, bool squares);
  /* The values belong to the clusters from `first` on. One with an infinite penalty is skipped. */
  kiln_merge_row (*search_row)(const double *values, const double *penalties, int32_t first,
                               int32_t count);
  /* `lower` becomes the distances to the union. */
  void (*link_rows)(kiln_linkage linkage, const kiln_union *joined, double *lower,
                    const double *upper, const double *sizes, int64_t count);
  /* Does the task for `rows` from `first`. The buffer has room for them, in whole tiles. */
  void (*seek_centres)(const kiln_centre_task *task, const kiln_centre_panels *panels,
                       int64_t first, int64_t rows, double *buffer);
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
