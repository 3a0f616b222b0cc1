/* The gamma function and its relatives. A function named _reflected takes the arguments that its
 * namesake does not: the negative ones, and those at or near the pole at zero. */
#ifndef KILN_MATH_GAMMA_H
#define KILN_MATH_GAMMA_H

#include "core/math/power.h"
#include "core/math/trig.h"

#define KILN_STIRLING_FROM 8

/* Below these R gives Inf for gamma(), and NaN for the other two. */
#define KILN_GAMMA_SMALLEST 2.2474362225598545e-308
#define KILN_DIGAMMA_SMALLEST 5.3175426795890801e-305
#define KILN_TRIGAMMA_SMALLEST 7.2921482977165791e-153

/* For an x that is not positive. */
KILN_INLINE bool kiln_is_gamma_pole(double x) { return x == kiln_floor(x); }

/* lgamma(x) less the leading terms of Stirling's formula. */
KILN_INLINE double kiln_stirling_rest(double x) {
  const double inverse = 1 / x;
  return inverse * KILN_POLYNOMIAL(inverse * inverse, kiln_stirling_terms);
}

/* Factoring out the zeros at 1 and 2 keeps the relative error small beside them. */
KILN_LONG double kiln_lgamma(double x) {
  const double logarithm = kiln_log(x);
  const bool is_shifted = x < 0.5; /* lgamma(x) is lgamma(x + 1) - log(x). */
  const double zeros = (x - 1) * (x - (is_shifted ? 0.0 : 2.0));
  const double t = x + (is_shifted ? 0.5 : -0.5);
  const double if_small =
      kiln_fma(zeros, KILN_RATIONAL(t, kiln_lgamma), is_shifted ? -logarithm : 0.0);
  const double if_large =
      kiln_fma(x - 0.5, logarithm - 1, (KILN_LN_SQRT_2PI - 0.5) + kiln_stirling_rest(x));
  return kiln_keep_missing(x, x < KILN_STIRLING_FROM ? if_small : if_large);
}

KILN_LONG double kiln_lgamma_reflected(double x) {
  const double value = -kiln_log(fabs(kiln_sinpi(x)) / KILN_PI) - (kiln_log(-x) + kiln_lgamma(-x));
  return kiln_is_gamma_pole(x) ? KILN_INF : value;
}

/* For x from 8 up. It has digits enough that gamma() is exact wherever a factorial can be. */
KILN_INLINE kiln_wide kiln_wide_lgamma(double x) {
  const kiln_wide logarithm = kiln_wide_log(x);
  const kiln_wide product = kiln_wide_product(x - 0.5, logarithm.high - 1);
  const kiln_wide rest = kiln_wide_sum(KILN_LN_SQRT_2PI - 0.5, kiln_stirling_rest(x));
  kiln_wide sum = kiln_wide_sum(product.high, rest.high);
  sum.low += kiln_fma(x - 0.5, logarithm.low, product.low + (rest.low + KILN_LN_SQRT_2PI_LOW));
  return sum;
}

/* For x between -1/2 and 8, by the recurrence from within 1/2 of 1. */
KILN_INLINE double kiln_small_gamma(double x) {
  const double f = x - kiln_nearest(x);
  const double inverse = kiln_fma(f, KILN_POLYNOMIAL(f, kiln_gamma_terms), 1);
  double product = 1;
  KILN_UNROLL
  for (int i = 1; i < KILN_STIRLING_FROM; i++) product *= x - i > f ? x - i : 1.0;
  return product / (inverse * (x == f ? x : 1.0));
}

KILN_INLINE bool kiln_gamma_is_out_of_range(double x) {
  return fabs(x) < KILN_GAMMA_SMALLEST && x != 0;
}

KILN_LONG double kiln_gamma(double x) {
  const double if_large = kiln_times_wide_exp(1, kiln_wide_lgamma(x));
  return kiln_keep_missing(x, x < KILN_STIRLING_FROM ? kiln_small_gamma(x) : if_large);
}

KILN_LONG double kiln_gamma_reflected(double x) {
  const double factor = -KILN_PI / (x * kiln_sinpi(x));
  const kiln_wide logarithm = kiln_wide_lgamma(-x);
  const kiln_wide negated = {-logarithm.high, -logarithm.low};
  const double small = kiln_small_gamma(x > -0.5 ? x : -x);
  double value = x > -KILN_STIRLING_FROM ? factor / small : kiln_times_wide_exp(factor, negated);
  value = x > -0.5 ? small : value;
  value = kiln_gamma_is_out_of_range(x) ? copysign(KILN_INF, x) : value;
  return kiln_is_gamma_pole(x) ? KILN_NAN : value;
}

KILN_LONG double kiln_digamma(double x) {
  const double inverse = 1 / x;
  const double z = inverse * inverse;
  const double from_root = (x - KILN_DIGAMMA_ROOT) - KILN_DIGAMMA_ROOT_LOW;
  const double if_small = from_root * KILN_RATIONAL(x, kiln_digamma) * inverse;
  const double if_large =
      kiln_log(x) - kiln_fma(z, KILN_POLYNOMIAL(z, kiln_digamma_far_terms), 0.5 * inverse);
  return kiln_keep_missing(x, x < KILN_STIRLING_FROM ? if_small : if_large);
}

KILN_LONG double kiln_digamma_reflected(double x) {
  const kiln_angle angle = kiln_from_half_turns(x);
  const double value = kiln_digamma(1 - x) - KILN_PI * kiln_cosine(angle) / kiln_sine(angle);
  return x > 0 || kiln_is_gamma_pole(x) ? KILN_NAN : value;
}

KILN_LONG double kiln_trigamma(double x) {
  const bool is_shifted = x < 1; /* trigamma(x) is trigamma(x + 1) + 1 / x^2. */
  const double v = 1 / (x + kiln_truth(is_shifted));
  const double value = kiln_fma(v * v, kiln_fma(v, KILN_RATIONAL(v, kiln_trigamma), 0.5), v);
  return kiln_keep_missing(x, value + (is_shifted ? 1 / (x * x) : 0.0));
}

KILN_LONG double kiln_trigamma_reflected(double x) {
  const double root = KILN_PI / kiln_sinpi(x);
  const double value = x > 0 ? KILN_NAN : kiln_fma(root, root, -kiln_trigamma(1 - x));
  return kiln_is_gamma_pole(x) ? KILN_INF : value;
}

#endif
