#include "cpu/simd_variants.h"

#ifdef KILN_X86_VARIANTS
#define KILN_SPARSE_LOOPS kiln_sparse_avx2
KILN_BEGIN_TARGET("avx2,fma")
#include "cpu/sparse_loops.h"
KILN_END_TARGET
#endif
