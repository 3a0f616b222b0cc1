#include "cpu/simd_variants.h"

#define KILN_WIDTH 2
#define KILN_TILES kiln_tiles_baseline
#include "cpu/tile_loops.h"
