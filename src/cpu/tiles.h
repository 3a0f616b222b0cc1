/* The inner loops of the statistics. They are compiled once for each instruction set, each topic
 * from its own `*_loops.h`. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include "core/backend.h"

typedef struct kiln_centre_panels kiln_centre_panels;

typedef struct {
  int rows, columns; /* Of a tile. */
  /* Does the task for `rows` from `first`. The buffer has room for them, in whole tiles. */
  void (*seek_centres)(const kiln_centre_task *task, const kiln_centre_panels *panels, int64_t first,
                       int64_t rows, double *buffer);
} kiln_tiles;

extern const kiln_tiles kiln_tiles_baseline, kiln_tiles_avx2, kiln_tiles_avx512;

/* For the instruction set of kiln_cpu_simd(). */
const kiln_tiles *kiln_cpu_tiles(void);

#endif
