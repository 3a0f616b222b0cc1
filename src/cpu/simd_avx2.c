#include "cpu/simd_variants.h"

#ifdef KILN_X86_VARIANTS
#define KILN_HAS_FMA 1
#define KILN_SIMD kiln_simd_avx2
#define KILN_SIMD_NAME "avx2"
KILN_BEGIN_TARGET("avx2,fma")
#include "cpu/simd_loops.h"
KILN_END_TARGET
#endif
