#include "cpu/simd.h"

#include "cpu/simd_variants.h"
#include "cpu/tiles.h"

enum { MAX_VARIANTS = 3 };

static const kiln_simd *chosen;

/* The widest comes last. */
static int list_runnable(const kiln_simd *variants[MAX_VARIANTS]) {
  int count = 0;
  variants[count++] = &kiln_simd_baseline;
#ifdef KILN_X86_VARIANTS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    variants[count++] = &kiln_simd_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      variants[count++] = &kiln_simd_avx512;
    }
  }
#endif
  return count;
}

const kiln_simd *kiln_cpu_simd(void) {
  const kiln_simd *variants[MAX_VARIANTS];
  if (chosen == NULL) chosen = variants[list_runnable(variants) - 1];
  return chosen;
}

const kiln_tiles *kiln_cpu_tiles(void) {
#ifdef KILN_X86_VARIANTS
  if (kiln_cpu_simd() == &kiln_simd_avx512) return &kiln_tiles_avx512;
  if (kiln_cpu_simd() == &kiln_simd_avx2) return &kiln_tiles_avx2;
#endif
  return &kiln_tiles_baseline;
}

bool kiln_cpu_choose_simd(const char *name) {
  const kiln_simd *variants[MAX_VARIANTS];
  for (int i = list_runnable(variants) - 1; i >= 0; i--) {
    if (strcmp(variants[i]->name, name) != 0) continue;
    chosen = variants[i];
    return true;
  }
  return false;
}
