/* Rounding to whole numbers, decimal places and significant digits. */
#ifndef KILN_MATH_ROUNDING_H
#define KILN_MATH_ROUNDING_H

#include "core/math/log.h"
#include "core/math/logic.h"

#if defined(__x86_64__) && !defined(__SSE4_1__) && !KILN_FMA_IS_FUSED
/* SSE2 has no rounding instruction, and a call would keep whole loops from vectorising. */
KILN_INLINE double kiln_nearest(double x) {
  return fabs(x) < 0x1p52 ? copysign((fabs(x) + 0x1p52) - 0x1p52, x) : x;
}
KILN_INLINE double kiln_floor(double x) {
  return kiln_nearest(x) - kiln_truth(kiln_nearest(x) > x);
}
KILN_INLINE double kiln_ceiling(double x) { return -kiln_floor(-x); }
KILN_INLINE double kiln_trunc(double x) { return copysign(kiln_floor(fabs(x)), x); }
#else
KILN_INLINE double kiln_nearest(double x) { return kiln_keep_missing_on_gpu(x, rint(x)); }
KILN_INLINE double kiln_floor(double x) { return kiln_keep_missing_on_gpu(x, floor(x)); }
KILN_INLINE double kiln_ceiling(double x) { return kiln_keep_missing_on_gpu(x, ceil(x)); }
KILN_INLINE double kiln_trunc(double x) { return kiln_keep_missing_on_gpu(x, trunc(x)); }
#endif

/* Adding zero turns -0 into 0. */
KILN_INLINE double kiln_as_integer(double x) {
  const double whole = kiln_trunc(x) + 0.0;
  return fabs(x) < 0x1p31 ? whole : KILN_NA;
}

#define KILN_MAX_DECIMAL_EXPONENT 308
#define KILN_DECIMAL_DIGITS 15
#define KILN_MAX_SIGNIFICANT_DIGITS 22

/* 10^|n| by repeated squaring. Above 10^22 that is not the nearest double, but it is the one
 * that R scales by. */
KILN_INLINE double kiln_power_of_ten(double n) {
  const uint64_t bits = kiln_bits(fabs(n) + KILN_ROUNDER);
  double power = 1;
  double square = 10;
  KILN_UNROLL
  for (int i = 0; i < 9; i++) {
    const uint64_t is_set = 0 - ((bits >> i) & 1);
    power *= kiln_from_bits(kiln_bits(1.0) + ((kiln_bits(square) - kiln_bits(1.0)) & is_set));
    square *= square;
  }
  return power;
}

/* R's rule: of the two doubles that stand for the decimals on either side of x, take the one that
 * measures nearer, and on a tie the even one. `scale * more_scale` is 10^places. */
KILN_INLINE double kiln_nearer_decimal(double x, double scale, double more_scale) {
  const double size = fabs(x);
  const double scaled = size * scale * more_scale;
  const double steps = kiln_floor(scaled);
  const double below = steps / scale / more_scale;
  const double above = kiln_ceiling(scaled) / scale / more_scale;
  const double on_tie = 2 * kiln_floor(0.5 * steps) == steps ? below : above;
  const double nearer = size - below < above - size ? below : above;
  return copysign(size - below == above - size ? on_tie : nearer, x);
}

/* Whether a number with this binary exponent has no digit to lose at this many places. */
KILN_INLINE bool kiln_is_past_precision(double exponent, double places) {
  return places + (exponent + 0.5) * KILN_LOG10_2 > KILN_DECIMAL_DIGITS;
}

KILN_INLINE bool kiln_round_is_extreme(double digits) {
  return fabs(digits) > KILN_MAX_DECIMAL_EXPONENT;
}

KILN_LONG double kiln_round(double x, double digits) {
  const double places = kiln_floor(digits + 0.5);
  const double power = kiln_power_of_ten(places);
  const double exponent = kiln_exponent(kiln_bits(fabs(x)), KILN_EXPONENT_BIAS);
  double value = kiln_nearer_decimal(x, places < 0 ? 1 / power : power, 1);
  value = kiln_is_past_precision(exponent, places) ? x : value;
  value = digits == 0 ? kiln_nearest(x) : value;
  return kiln_unless_missing(x, digits, digits, value);
}

KILN_COLD double kiln_round_extreme(double x, double digits) {
  if (!kiln_is_finite(x) || x == 0) return x;
  if (digits < 0) return 0;
  const double places = floor(digits + 0.5);
  if (digits > KILN_MAX_DECIMAL_EXPONENT + KILN_DECIMAL_DIGITS) return x;
  if (kiln_is_past_precision(logb(x), places)) return x;
  return kiln_nearer_decimal(x, kiln_power_of_ten(KILN_MAX_DECIMAL_EXPONENT),
                             kiln_power_of_ten(places - KILN_MAX_DECIMAL_EXPONENT));
}

/* Where the scale that signif() needs may overflow. */
KILN_INLINE bool kiln_signif_is_extreme(double x) {
  return (fabs(x) < 1e-285 && x != 0) || fabs(x) > 1e305;
}

KILN_INLINE double kiln_significant_digits(double digits) {
  return kiln_at_least(kiln_floor(digits + 0.5), 1);
}

KILN_INLINE double kiln_significant_places(double x, double digits) {
  return kiln_significant_digits(digits) - 1 - kiln_floor(kiln_log10(fabs(x)));
}

KILN_LONG double kiln_signif(double x, double digits) {
  const double places = kiln_significant_places(x, digits);
  const double power = kiln_power_of_ten(places);
  const double up = places > 0 ? power : 1.0;
  const double down = places > 0 ? 1.0 : power;
  const double rounded = kiln_nearest(x * up / down) * down / up;
  const bool is_kept = x == 0 || digits >= KILN_MAX_SIGNIFICANT_DIGITS + 0.5;
  return kiln_unless_missing(x, digits, digits, is_kept ? x : rounded);
}

KILN_INLINE double kiln_signed_power_of_ten(double n) {
  return n < 0 ? 1 / kiln_power_of_ten(n) : kiln_power_of_ten(n);
}

/* Scales in two steps. At the very ends of the range R rounds halves up, and rounds down where
 * up could overflow. */
KILN_COLD double kiln_signif_extreme(double x, double digits) {
  if (!kiln_is_finite(x) || !(digits < KILN_MAX_SIGNIFICANT_DIGITS + 0.5)) {
    return kiln_unless_missing(x, digits, digits, x);
  }
  const double places = kiln_significant_places(x, digits);
  const double magnitude = kiln_log10(fabs(x));
  if (fabs(magnitude) < KILN_MAX_DECIMAL_EXPONENT - 2) {
    if (places <= KILN_MAX_DECIMAL_EXPONENT) return kiln_signif(x, digits);
    const double most = kiln_power_of_ten(KILN_MAX_DECIMAL_EXPONENT);
    const double rest = kiln_power_of_ten(places - KILN_MAX_DECIMAL_EXPONENT);
    return kiln_nearest(x * most * rest) / most / rest;
  }
  const double kept = kiln_significant_digits(digits);
  const double first_places = kept + copysign((double)KILN_MAX_SIGNIFICANT_DIGITS, places);
  const double first = kiln_signed_power_of_ten(first_places);
  const double second = kiln_signed_power_of_ten(places - first_places);
  const double headroom = kiln_log10(KILN_LARGEST) - magnitude;
  const double nudge = headroom >= kiln_signed_power_of_ten(-kept) ? 0.5 : 0.0;
  return copysign(floor(fabs(x) * first * second + nudge) / first / second, x);
}

#endif
