/* Logarithms, from x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2). */
#ifndef KILN_MATH_LOG_H
#define KILN_MATH_LOG_H

#include "core/math/coefficients.h"

typedef struct {
  double k, f;
} kiln_log_parts;

/* Bits whose exponent field is k, biased, for a positive normal x. */
KILN_INLINE uint64_t kiln_log_offset_bits(double x) {
  return kiln_bits(x) + (kiln_bits(1.0) - kiln_bits(KILN_SQRT_HALF));
}

/* For a positive normal x divided by 2^(bias - 1023). */
KILN_INLINE kiln_log_parts kiln_log_split_normal(double x, double bias) {
  const uint64_t bits = kiln_log_offset_bits(x);
  const double fraction = kiln_from_bits((bits & KILN_FRACTION_MASK) + kiln_bits(KILN_SQRT_HALF));
  const kiln_log_parts parts = {kiln_exponent(bits, bias), fraction - 1};
  return parts;
}

KILN_INLINE kiln_log_parts kiln_log_split(double x) {
  const bool is_subnormal = x < KILN_SMALLEST_NORMAL;
  kiln_log_parts parts =
      kiln_log_split_normal(x * (is_subnormal ? 0x1p54 : 1.0), KILN_EXPONENT_BIAS);
  parts.k -= is_subnormal ? 54.0 : 0.0;
  return parts;
}

/* The parts of 1 + x. Scaling x and 1 apart keeps the digits that their sum would round away. */
KILN_INLINE kiln_log_parts kiln_log1p_split(double x) {
  const uint64_t bits = kiln_log_offset_bits(1 + x);
  const uint64_t shift = (bits & ~KILN_FRACTION_MASK) - kiln_bits(1.0);
  const double scaled_x = kiln_from_bits(kiln_bits(x) - shift);
  const double scaled_two = kiln_from_bits(kiln_bits(2.0) - shift); /* 2^-k itself may underflow. */
  const kiln_log_parts parts = {kiln_exponent(bits, KILN_EXPONENT_BIAS),
                                scaled_x + kiln_fma(scaled_two, 0.5, -1)};
  return parts;
}

/* log(1 + f) - f + extra. With s = f / (2 + f), log(1 + f) is 2 atanh(s) and 2 s is f - s f. */
KILN_INLINE double kiln_log_bend(double f, double extra) {
  const double s = kiln_quick_divide(f, 2 + f);
  const double z = s * s;
  return kiln_fma(s, kiln_fma(z, KILN_POLYNOMIAL(z, kiln_log_terms), -f), extra);
}

KILN_INLINE double kiln_log_join(kiln_log_parts parts) {
  return kiln_fma(parts.k, KILN_LN2, parts.f + kiln_log_bend(parts.f, parts.k * KILN_LN2_LOW));
}

/* `value` where x is positive and finite, and elsewhere what every logarithm of x is. */
KILN_INLINE double kiln_log_limits(double x, double value) {
  const double if_positive = x < KILN_INF ? value : x;
  const double otherwise = x == 0 ? -KILN_INF : KILN_NAN;
  return x <= 0 ? otherwise : if_positive;
}

/* For an x known to be positive, finite and normal. */
KILN_INLINE double kiln_log_of_normal(double x) {
  return kiln_log_join(kiln_log_split_normal(x, KILN_EXPONENT_BIAS));
}

KILN_INLINE double kiln_log(double x) {
  return kiln_log_limits(x, kiln_log_join(kiln_log_split(x)));
}

KILN_INLINE double kiln_log1p_of_finite(double x) {
  return copysign(kiln_log_join(kiln_log1p_split(x)), x);
}

KILN_INLINE double kiln_log1p(double x) { return kiln_log_limits(1 + x, kiln_log1p_of_finite(x)); }

/* The rows for log() and log1p() leave all but positive normal arguments to these. On a GPU that
 * includes missing ones, because one integer comparison then decides. */
KILN_LONG double kiln_log_extreme(double x) { return kiln_log(x); }
KILN_LONG double kiln_log1p_extreme(double x) { return kiln_log1p(x); }

#ifdef __CUDACC__
KILN_INLINE bool kiln_log_is_extreme(double x) {
  return (uint32_t)__double2hiint(x) - 0x00100000U >= 0x7FE00000U;
}
KILN_INLINE double kiln_log_usual(double x) { return kiln_log_of_normal(x); }
KILN_INLINE double kiln_log1p_usual(double x) { return kiln_log1p_of_finite(x); }
#else
KILN_INLINE bool kiln_log_is_extreme(double x) { return x < KILN_SMALLEST_NORMAL || x == KILN_INF; }
KILN_INLINE double kiln_log_usual(double x) { return kiln_keep_missing(x, kiln_log_of_normal(x)); }
KILN_INLINE double kiln_log1p_usual(double x) {
  return kiln_keep_missing(x, kiln_log1p_of_finite(x));
}
#endif

KILN_INLINE double kiln_log2(double x) {
  const kiln_log_parts parts = kiln_log_split(x);
  const double small = kiln_fma(kiln_log_bend(parts.f, 0), KILN_LOG2_E, parts.f * KILN_LOG2_E_LOW);
  return kiln_log_limits(x, parts.k + kiln_fma(parts.f, KILN_LOG2_E, small));
}

KILN_INLINE double kiln_log10(double x) {
  const kiln_log_parts parts = kiln_log_split(x);
  const double low = kiln_fma(parts.k, KILN_LOG10_2_LOW, parts.f * KILN_LOG10_E_LOW);
  const double small = kiln_fma(kiln_log_bend(parts.f, 0), KILN_LOG10_E, low);
  const double rest = kiln_fma(parts.f, KILN_LOG10_E, small);
  return kiln_log_limits(x, kiln_fma(parts.k, KILN_LOG10_2, rest));
}

#endif
