/* Which instruction sets get loops of their own, and how to compile for one. */
#ifndef KILN_SIMD_VARIANTS_H
#define KILN_SIMD_VARIANTS_H

/* System headers must be read before the target changes. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && !defined(_WIN32) /* gcc does not align the stack for AVX on Windows. */
#define KILN_X86_VARIANTS 1
#endif

#define KILN_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define KILN_BEGIN_TARGET(features)                                                                \
  KILN_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KILN_END_TARGET KILN_PRAGMA(clang attribute pop)
#else
#define KILN_BEGIN_TARGET(features) KILN_PRAGMA(GCC target(features))
#define KILN_END_TARGET
#endif

#endif
