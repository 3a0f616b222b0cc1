/* The circular functions and their inverses. */
#ifndef KILN_MATH_TRIG_H
#define KILN_MATH_TRIG_H

#include "core/math/coefficients.h"
#include "core/math/rounding.h"

/* An angle of r radians plus some quarter turns, with |r| <= pi / 4. */
typedef struct {
  double r;
  uint64_t quarters; /* Only the last two bits count. */
} kiln_angle;

/* Beyond this, three doubles of pi are too few, and the C library takes over. */
KILN_INLINE bool kiln_angle_is_huge(double x) { return fabs(x) > 0x1p30; }

KILN_COLD double kiln_sin_huge(double x) { return sin(x); }
KILN_COLD double kiln_cos_huge(double x) { return cos(x); }
KILN_COLD double kiln_tan_huge(double x) { return tan(x); }

KILN_INLINE kiln_angle kiln_from_radians(double x) {
  const double biased = kiln_fma(x, 2 / KILN_PI, KILN_ROUNDER);
  const double k = biased - KILN_ROUNDER;
  const double r = kiln_exact_fma(k, -KILN_PI_LOW / 2, kiln_exact_fma(k, -KILN_PI / 2, x));
  const kiln_angle angle = {kiln_fma(k, -KILN_PI_LOWER / 2, r), kiln_bits(biased)};
  return angle;
}

KILN_INLINE kiln_angle kiln_from_half_turns(double x) {
  const double within_turn = kiln_fma(-2, kiln_nearest(0.5 * x), x);
  const double biased = kiln_fma(2, within_turn, KILN_ROUNDER);
  const double rest = kiln_fma(-0.5, biased - KILN_ROUNDER, within_turn);
  const kiln_angle angle = {kiln_fma(rest, KILN_PI, rest * KILN_PI_LOW), kiln_bits(biased)};
  return angle;
}

KILN_INLINE double kiln_sine(kiln_angle angle) {
  const double z = angle.r * angle.r;
  const double sine = kiln_fma(angle.r * z, KILN_POLYNOMIAL(z, kiln_sin_terms), angle.r);
  const double cosine = kiln_fma(z, KILN_POLYNOMIAL(z, kiln_cos_terms), 1);
  const uint64_t is_odd = 0 - (angle.quarters & 1);
  const uint64_t chosen = (kiln_bits(cosine) & is_odd) | (kiln_bits(sine) & ~is_odd);
  return kiln_from_bits(chosen ^ ((angle.quarters & 2) << 62));
}

KILN_INLINE double kiln_cosine(kiln_angle angle) {
  angle.quarters++;
  return kiln_sine(angle);
}

KILN_INLINE double kiln_tangent(kiln_angle angle) { return kiln_sine(angle) / kiln_cosine(angle); }

/* For an odd function: x itself if that is a signed zero or missing. */
KILN_INLINE double kiln_keep_zero(double x, double value) { return fabs(x) > 0 ? value : x; }

KILN_LONG double kiln_sin(double x) { return kiln_keep_zero(x, kiln_sine(kiln_from_radians(x))); }

KILN_LONG double kiln_cos(double x) {
  return kiln_keep_missing(x, kiln_cosine(kiln_from_radians(x)));
}

KILN_LONG double kiln_tan(double x) {
  return kiln_keep_zero(x, kiln_tangent(kiln_from_radians(x)));
}

/* In R the zeros of these three are all positive. */
KILN_LONG double kiln_sinpi(double x) {
  return kiln_keep_missing(x, kiln_sine(kiln_from_half_turns(x)) + 0.0);
}

KILN_LONG double kiln_cospi(double x) {
  return kiln_keep_missing(x, kiln_cosine(kiln_from_half_turns(x)) + 0.0);
}

KILN_LONG double kiln_tanpi(double x) {
  const kiln_angle angle = kiln_from_half_turns(x);
  const double tangent = kiln_tangent(angle) + 0.0;
  const double value = fabs(x - kiln_nearest(x)) == 0.25 ? copysign(1.0, tangent) : tangent;
  return kiln_keep_missing(x, kiln_is_finite(tangent) ? value : KILN_NAN);
}

KILN_INLINE double kiln_plus_multiple_of_pi(double x, double multiple) {
  return kiln_fma(multiple, KILN_PI, kiln_fma(multiple, KILN_PI_LOW, x));
}

/* Measures the angle from the nearest of 0, pi / 4 and pi / 2. */
KILN_LONG double kiln_atan(double x) {
  const double t = fabs(x);
  const double rise = t > 0.5 ? t - 1 : t;
  const double run = t > 0.5 ? t + 1 : 1.0;
  const double r = (t > 2 ? -1.0 : rise) / (t > 2 ? t : run);
  const double z = r * r;
  const double angle = kiln_fma(r * z, KILN_POLYNOMIAL(z, kiln_atan_terms), r);
  const double multiple = (t > 0.5 ? 0.25 : 0.0) + (t > 2 ? 0.25 : 0.0);
  return kiln_keep_missing(x, copysign(kiln_plus_multiple_of_pi(angle, multiple), x));
}

/* asin(t) for t up to 1/2, and acos(t) = 2 asin(sqrt((1 - t) / 2)) above that. */
KILN_INLINE double kiln_smaller_arc(double t) {
  const double z = t > 0.5 ? kiln_fma(t, -0.5, 0.5) : t * t;
  const double r = t > 0.5 ? 2 * sqrt(z) : t;
  return kiln_fma(r * z, KILN_POLYNOMIAL(z, kiln_asin_terms), r);
}

KILN_LONG double kiln_asin(double x) {
  const double arc = kiln_smaller_arc(fabs(x));
  const double size = fabs(x) > 0.5 ? kiln_plus_multiple_of_pi(-arc, 0.5) : arc;
  return kiln_keep_missing(x, copysign(size, x));
}

KILN_LONG double kiln_acos(double x) {
  const double arc = copysign(kiln_smaller_arc(fabs(x)), x);
  const double multiple = (x < -0.5 ? 0.5 : 0.0) + (x > 0.5 ? 0.0 : 0.5);
  return kiln_keep_missing(x, kiln_plus_multiple_of_pi(fabs(x) > 0.5 ? arc : -arc, multiple));
}

#endif
