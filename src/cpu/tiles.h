/* The inner loops of the statistics. They are compiled once for each instruction set, each topic
 * from its own `*_loops.h`. */
#ifndef KILN_TILES_H
#define KILN_TILES_H

#include "core/backend.h"
#include "cpu/distance_tiles.h"
#include "cpu/slabs.h"

typedef struct {
  int rows, columns; /* Of a tile. */
  /* These take `count` rows from row `first` on. `slab` is the thread's own room for them. */
  void (*add_slab_gram)(const kiln_gram_task *task, int64_t first, int count, double *slab,
                        double *sums);
  void (*multiply_slab)(const kiln_slab_product *task, const kiln_packed_square *square,
                        int64_t first, int count, double *slab);
  const kiln_distance_loops *distances;
} kiln_tiles;

extern const kiln_tiles kiln_tiles_baseline, kiln_tiles_avx2, kiln_tiles_avx512;

/* For the instruction set of kiln_cpu_simd(). */
const kiln_tiles *kiln_cpu_tiles(void);

#endif
