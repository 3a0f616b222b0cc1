#include "cpu/simd_variants.h"

#ifdef KILN_X86_VARIANTS
#include <immintrin.h>
#define KILN_HAS_FMA 1
#define KILN_WIDTH 4
#define KILN_TILES kiln_tiles_avx2
KILN_BEGIN_TARGET("avx2,fma")
#include "cpu/tile_loops.h"
KILN_END_TARGET
#endif
