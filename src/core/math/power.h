/* Powers, and logarithms to any base. Both carry about ten extra bits, so that a result that a
 * double can hold, such as 10^15, comes out exactly. */
#ifndef KILN_MATH_POWER_H
#define KILN_MATH_POWER_H

#include "core/math/exp.h"
#include "core/math/log.h"
#include "core/math/rounding.h"

/* For a positive finite x. The low part may be well above an ulp of the high one. */
KILN_INLINE kiln_wide kiln_wide_log(double x) {
  const kiln_log_parts parts = kiln_log_split(x);
  const kiln_wide divisor = kiln_wide_sum(2, parts.f);
  const double inverse = kiln_quick_divide(1, divisor.high);
  const double s = parts.f * inverse;
  const double s_low =
      kiln_fma(-s, divisor.low, kiln_exact_fma(-s, divisor.high, parts.f)) * inverse;

  /* 2 atanh(s) is 2 s + s^3 factor. */
  const kiln_wide square = kiln_wide_product(s, s);
  const double z = square.high;
  const kiln_wide cube = kiln_wide_product(z, s);
  const kiln_wide factor =
      kiln_wide_sum(KILN_TWO_THIRDS, z * KILN_POLYNOMIAL(z, kiln_log_wide_terms));
  const kiln_wide bend = kiln_wide_product(cube.high, factor.high);

  double low = kiln_fma(cube.high, factor.low + KILN_TWO_THIRDS_LOW, bend.low);
  low = kiln_fma(kiln_fma(square.low, s, cube.low), factor.high, low);
  low = kiln_fma(2 * s_low, 1 + kiln_fma(z, z, z), low);

  const kiln_wide line = kiln_wide_sum(parts.k * KILN_LN2, 2 * s);
  kiln_wide sum = kiln_wide_sum(line.high, bend.high);
  sum.low += kiln_fma(parts.k, KILN_LN2_LOW, line.low + low);
  return sum;
}

/* factor * exp(x), with no overflow or underflow on the way. */
KILN_INLINE double kiln_times_wide_exp(double factor, kiln_wide x) {
  const double high = kiln_at_least(kiln_at_most(x.high, KILN_EXP_LIMIT), -KILN_EXP_LIMIT);
  const double low = high == x.high ? x.low : 0.0;
  const double biased = kiln_fma(high, KILN_LOG2_E, KILN_SCALE_ROUNDER);
  const double k = biased - KILN_SCALE_ROUNDER;
  const kiln_wide reduced =
      kiln_wide_sum(kiln_fma(k, -KILN_LN2, high), kiln_fma(k, -KILN_LN2_LOW, low));

  const double r = reduced.high;
  const kiln_wide line = kiln_wide_sum(1, r);
  const double parabola = kiln_fma(0.5 * r, r, line.high);
  const double lost = kiln_exact_fma(0.5 * r, r, line.high - parabola) + line.low;
  const double rest = kiln_fma(r * r * r, KILN_POLYNOMIAL(r, kiln_exp_wide_terms),
                               kiln_fma(reduced.low, parabola, lost));
  return kiln_scale(factor * (parabola + rest), biased);
}

/* Unlike C, R gives NaN for a negative x to an infinite power and for -Inf to a fractional one,
 * and gives a zero or an infinite x no negative zero. */
KILN_LONG double kiln_pow(double x, double y) {
  const double size = fabs(x);
  const kiln_wide logarithm = kiln_wide_log(size);
  kiln_wide exponent = kiln_wide_product(y, kiln_log_limits(size, logarithm.high));
  exponent.low = kiln_fma(y, logarithm.low, exponent.low);
  const double power = kiln_times_wide_exp(1, exponent);

  const double parity = fabs(kiln_fma(-2, kiln_nearest(0.5 * y), y));
  const double if_odd = x == -KILN_INF && y < 0 ? 0.0 : -power;
  const double if_not_even = parity == 1 ? if_odd : KILN_NAN;
  double value = x < 0 && parity != 0 ? if_not_even : power;
  value = y == 2 ? x * x : value;
  value = kiln_keep_missing(y, kiln_keep_missing(x, value));
  return x == 1 || y == 0 ? 1.0 : value;
}

/* R finds the sign of (-Inf)^y with its modulo, which warns of a huge y. */
KILN_INLINE bool kiln_pow_loses_parity(double x, double y) {
  return x == -KILN_INF && y > 0x1p64 && y < KILN_INF;
}

/* The high part is almost always the nearest double, as the C library's logarithm is. That
 * decides on which side of a whole number log(243, 3) falls. */
KILN_INLINE kiln_wide kiln_nearest_log(double x) {
  const kiln_wide logarithm = kiln_wide_log(x);
  return kiln_wide_sum(logarithm.high, logarithm.low);
}

/* R divides two rounded logarithms, except that it has exact functions for bases 2 and 10. */
KILN_LONG double kiln_log_base(double x, double base) {
  const kiln_wide top = kiln_nearest_log(x);
  const kiln_wide bottom = kiln_nearest_log(base);
  const double ratio = top.high / bottom.high;
  const double rest =
      kiln_exact_fma(-ratio, bottom.high, top.high) + kiln_fma(-ratio, bottom.low, top.low);
  const double inverse = (base == 2 ? KILN_LOG2_E : 0.0) + (base == 10 ? KILN_LOG10_E : 0.0);
  return kiln_keep_missing(x, inverse > 0 ? kiln_fma(rest, inverse, ratio) : ratio);
}

KILN_INLINE bool kiln_log_base_is_extreme(double x, double base) {
  return x <= 0 || x == KILN_INF || !(base > 0 && base < KILN_INF) || base == 1;
}

KILN_COLD double kiln_log_base_extreme(double x, double base) {
  return kiln_unless_missing(x, base, base, kiln_log(x) / kiln_log(base));
}

#endif
