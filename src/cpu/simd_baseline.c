/* Whatever the compiler targets by default: SSE2 on x86-64, NEON on aarch64. */
#define KILN_SIMD kiln_simd_baseline
#define KILN_SIMD_NAME "baseline"
#include "cpu/simd_loops.h"
