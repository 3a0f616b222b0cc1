#include "cpu/simd_variants.h"

#ifdef KILN_X86_VARIANTS
#define KILN_HAS_FMA 1
#define KILN_SIMD kiln_simd_avx512
#define KILN_SIMD_NAME "avx512"
KILN_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512vl")
#include "cpu/simd_loops.h"
KILN_END_TARGET
#endif
