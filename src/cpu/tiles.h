/* The inner loops of the statistics. They are compiled once for each instruction set, each topic
 * from its own `*_loops.h`. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include "core/backend.h"
#include "core/merge_tasks.h"

typedef struct {
  int rows, columns; /* Of a tile. */
  /* False if a value is not finite. `to` may be `from`. */
  bool (*copy_distances)(double *to, const double *from, int64_t count, bool squares);
  /* The values belong to the clusters from `first` on. One with an infinite penalty is skipped. */
  kiln_merge_row (*search_row)(const double *values, const double *penalties, int32_t first,
                               int32_t count);
  /* `lower` becomes the distances to the union. */
  void (*link_rows)(kiln_linkage linkage, const kiln_union *joined, double *lower,
                    const double *upper, const double *sizes, int64_t count);
} kiln_tiles;

extern const kiln_tiles kiln_tiles_baseline, kiln_tiles_avx2, kiln_tiles_avx512;

/* For the instruction set of kiln_cpu_simd(). */
const kiln_tiles *kiln_cpu_tiles(void);

#endif
