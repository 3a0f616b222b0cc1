/* %% and %/%. R on x86 finds x - floor(x / y) * y in long double, whose 64-bit rounding shows in
 * everyday results such as 1000 %% 0.1. Pairs of doubles reproduce it. */
#ifndef KILN_MATH_MODULO_H
#define KILN_MATH_MODULO_H

#include "core/math/rounding.h"

KILN_INLINE double kiln_whole_quotient(double x, double y) {
  const double quotient = kiln_floor(x / y) + 0.0;
  return y == 0 ? KILN_NA : quotient;
}

KILN_INLINE double kiln_whole_modulo(double x, double y) {
  return kiln_fma(-y, kiln_whole_quotient(x, y), x);
}

KILN_INLINE bool kiln_signs_differ(double a, double b) { return a * copysign(1.0, b) < 0; }

/* What a long double keeps of x.low: 11 bits below the last of x.high. */
KILN_INLINE double kiln_long_double_low(kiln_wide x) {
  /* A sum just short of a power of two has the smaller exponent. */
  const double inner = kiln_signs_differ(x.low, x.high) ? x.high * (1 - 0x1p-53) : x.high;
  const double rounder = kiln_from_bits(kiln_bits(inner) & ~KILN_FRACTION_MASK) * 0x1.8p-11;
  return (x.low + rounder) - rounder;
}

/* x - n * y for n = floor(x / y). Its sign is wrong where the quotient was rounded up to n. */
KILN_INLINE double kiln_first_remainder(double x, double y, double n) {
  const kiln_wide product = kiln_wide_product(n, y);
  return (x - product.high) - kiln_long_double_low(product);
}

/* Above this n * y may overflow. */
#define KILN_MODULO_LARGEST 0x1p1022

/* Where one step does not find the remainder, or an operand is infinite or the divisor zero. */
KILN_INLINE bool kiln_modulo_is_extreme(double x, double y) {
  return fabs(x) >= 0x1p52 * fabs(y) || fabs(y) > 0x1p63 || y == 0 || fabs(x) > KILN_MODULO_LARGEST;
}

KILN_INLINE bool kiln_modulo_loses_accuracy(double x, double y) {
  return fabs(x / y) > 0x1p63 && fabs(x / y) < KILN_INF;
}

KILN_LONG double kiln_modulo(double x, double y) {
  const double n = kiln_floor(x / y);
  const double rest = kiln_first_remainder(x, y, n);
  const double if_larger = rest + (kiln_signs_differ(rest, y) ? y : 0.0);

  /* A small x of the other sign wraps to y + x, and on to 0 if even a long double drops it. */
  const kiln_wide wrapped = kiln_wide_sum(y, x);
  const double low = kiln_long_double_low(wrapped);
  const double if_opposed = wrapped.high == y && low == 0 && n != 0 ? 0.0 : wrapped.high + low;
  const double if_smaller = kiln_signs_differ(x, y) ? if_opposed : x + 0.0;
  return kiln_keep_missing(x, kiln_keep_missing(y, fabs(x) < fabs(y) ? if_smaller : if_larger));
}

KILN_COLD double kiln_modulo_extreme(double x, double y) {
  if (y == 0) return KILN_NAN;
  if (kiln_either_missing(x, y)) return kiln_keep_missing(x, y);
  if (!kiln_is_finite(x / y)) return KILN_NAN;
  if (fabs(x) <= fabs(y)) return fabs(x) == fabs(y) ? 0 : x + (kiln_signs_differ(x, y) ? y : -0.0);
  const double scale = fabs(x) > KILN_MODULO_LARGEST ? 4 : 1;
  const double rest = scale * kiln_first_remainder(x / scale, y / scale, floor(x / y));
  if (fabs(rest) < fabs(y)) return rest + (kiln_signs_differ(rest, y) ? y : 0.0);
  return fabs(rest / y) < 0x1p53 ? kiln_modulo(rest, y) : 0; /* Or no digit of it is left. */
}

KILN_LONG double kiln_quotient(double x, double y) {
  const double n = kiln_floor(x / y);
  const double if_larger = n - kiln_truth(kiln_signs_differ(kiln_first_remainder(x, y, n), y));
  const double if_smaller = kiln_signs_differ(x, y) ? -1.0 : 0.0;
  return kiln_keep_missing(x, kiln_keep_missing(y, fabs(x) < fabs(y) ? if_smaller : if_larger));
}

KILN_COLD double kiln_quotient_extreme(double x, double y) {
  const double ratio = x / y;
  if (!(fabs(ratio) <= 0x1p63)) return ratio;
  const double scale = fabs(x) > KILN_MODULO_LARGEST ? 4 : 1;
  if (fabs(ratio) < 0x1p52) return kiln_quotient(x / scale, y / scale);
  return ratio + floor(kiln_first_remainder(x / scale, y / scale, ratio) / (y / scale));
}

#endif
