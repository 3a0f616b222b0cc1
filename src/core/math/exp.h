/* The exponential, as 2^k exp(r) with |r| <= log(2) / 2. */
#ifndef KILN_MATH_EXP_H
#define KILN_MATH_EXP_H

#include "core/math/coefficients.h"

/* Beyond this the exponential is 0 or infinite, even times a gamma function's other factors. */
#define KILN_EXP_LIMIT 1000.0

/* The `biased` that kiln_scale() takes is k plus this. */
#define KILN_SCALE_ROUNDER (KILN_ROUNDER + 2 * KILN_EXPONENT_BIAS)

/* value * 2^k, in two steps so that it overflows and underflows as one exact product would. */
KILN_INLINE double kiln_scale(double value, double biased) {
  const uint64_t half = kiln_bits(biased) >> 1;
  return value * kiln_from_exponent(half) * kiln_from_exponent(kiln_bits(biased) - half);
}

KILN_INLINE double kiln_less_multiple_of_ln2(double x, double k) {
  return kiln_fma(k, -KILN_LN2_LOW, kiln_fma(k, -KILN_LN2, x));
}

KILN_INLINE double kiln_reduced_expm1(double r) {
  return kiln_fma(r * r, KILN_POLYNOMIAL(r, kiln_exp_terms), r);
}

KILN_INLINE double kiln_reduced_exp(double r) {
  return kiln_fma(r, kiln_fma(r, KILN_POLYNOMIAL(r, kiln_exp_terms), 1), 1);
}

#ifdef __CUDACC__
KILN_INLINE bool kiln_exp_is_extreme(double x) { return (void)x, false; }
KILN_INLINE double kiln_exp_of_moderate(double x) { return exp(x); }
KILN_INLINE double kiln_exp(double x) { return exp(x); }
#else
/* Where 2^k may be no normal double. */
KILN_INLINE bool kiln_exp_is_extreme(double x) { return fabs(x) > 708; }

/* A missing x passes through r. */
KILN_INLINE double kiln_exp_of_moderate(double x) {
  const double rounder = KILN_ROUNDER + KILN_EXPONENT_BIAS;
  const double biased = kiln_fma(x, KILN_LOG2_E, rounder);
  const double r = kiln_less_multiple_of_ln2(x, biased - rounder);
  return kiln_reduced_exp(r) * kiln_from_exponent(kiln_bits(biased));
}

KILN_INLINE double kiln_exp(double x) {
  const double biased = kiln_fma(x, KILN_LOG2_E, KILN_SCALE_ROUNDER);
  const double r = kiln_less_multiple_of_ln2(x, biased - KILN_SCALE_ROUNDER);
  const double limit = x > 0 ? KILN_INF : 0.0;
  return fabs(x) > KILN_EXP_LIMIT ? limit : kiln_scale(kiln_reduced_exp(r), biased);
}
#endif

/* expm1(x) / 4, which is finite for as long as sinh(x) is. Not for a tiny or missing x. */
KILN_INLINE double kiln_quarter_expm1(double x) {
  const double rounder = KILN_ROUNDER + KILN_EXPONENT_BIAS - 2;
  const double bounded = kiln_at_least(kiln_at_most(x, 710.5), -40);
  const double biased = kiln_fma(bounded, KILN_LOG2_E, rounder);
  const double r = kiln_less_multiple_of_ln2(bounded, biased - rounder);
  const double scale = kiln_from_exponent(kiln_bits(biased));
  return kiln_fma(scale, kiln_reduced_expm1(r), scale - 0.25);
}

/* For a function with slope 1 at the origin: x itself if that is tiny, a signed zero or missing. */
KILN_INLINE double kiln_keep_tiny(double x, double value) { return fabs(x) > 0x1p-54 ? value : x; }

KILN_INLINE double kiln_expm1(double x) { return kiln_keep_tiny(x, 4 * kiln_quarter_expm1(x)); }

#endif
