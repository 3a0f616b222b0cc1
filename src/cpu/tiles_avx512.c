#include "cpu/simd_variants.h"

#ifdef KILN_X86_VARIANTS
#include <immintrin.h>
#define KILN_HAS_FMA 1
#define KILN_WIDTH 8
#define KILN_TILES kiln_tiles_avx512
KILN_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512vl")
#include "cpu/tile_loops.h"
KILN_END_TARGET
#endif
