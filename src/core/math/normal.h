/* The normal distribution. A function named _log takes or gives the logarithm of a probability. */
#ifndef KILN_MATH_NORMAL_H
#define KILN_MATH_NORMAL_H

#include "core/math/exp.h"
#include "core/math/log.h"

/* Beyond this many standard deviations the density and the tail underflow to zero. */
#define KILN_NORMAL_LIMIT 39.0

/* kiln_times_gaussian() is too large by the inverse of this, so that its caller's last product is
 * the only one that can be subnormal. */
#define KILN_GAUSSIAN_UNIT 0x1p-128

/* factor * exp(-t^2 / 2). Rounding t^2 would cost the tail three digits. */
KILN_INLINE double kiln_times_gaussian(double factor, double t) {
  const double rounder = KILN_ROUNDER + KILN_EXPONENT_BIAS + 128;
  const double biased = kiln_fma(t * t, -0.5 * KILN_LOG2_E, rounder);
  const double k = biased - rounder;
  const double r = kiln_fma(k, -KILN_LN2_LOW, kiln_exact_fma(-0.5 * t, t, k * -KILN_LN2));
  const double scaled = factor * kiln_from_exponent(kiln_bits(biased));
  return kiln_fma(scaled, kiln_reduced_expm1(r), scaled);
}

/* pnorm(-t) exp(t^2 / 2). Past the limit it loses digits, but more slowly than t^2 grows. */
KILN_INLINE double kiln_tail_ratio(double t) { return KILN_RATIONAL(t, kiln_tail); }

KILN_INLINE double kiln_dnorm(double x) {
  const double t = kiln_capped_size(x, KILN_NORMAL_LIMIT);
  return kiln_keep_missing(x, kiln_times_gaussian(KILN_INVERSE_SQRT_2PI, t) * KILN_GAUSSIAN_UNIT);
}

KILN_INLINE double kiln_dnorm_log(double x) { return -(KILN_LN_SQRT_2PI + 0.5 * x * x); }

KILN_INLINE double kiln_pnorm(double x) {
  const double t = kiln_capped_size(x, KILN_NORMAL_LIMIT);
  const double tail = kiln_times_gaussian(kiln_tail_ratio(t), t);
  return kiln_keep_missing(
      x, kiln_fma(tail, -copysign(KILN_GAUSSIAN_UNIT, x), 0.5 + copysign(0.5, x)));
}

/* One logarithm serves both sides: of the tail ratio on the left, and of 1 - tail on the right. */
KILN_LONG double kiln_pnorm_log(double x) {
  const double ratio = kiln_tail_ratio(kiln_capped_size(x, 1e10));
  const double tail =
      kiln_times_gaussian(ratio, kiln_capped_size(x, KILN_NORMAL_LIMIT)) * KILN_GAUSSIAN_UNIT;
  const kiln_wide rest = kiln_wide_sum(1, -tail);
  const double addend = x > 0 ? kiln_fma(rest.low, tail, rest.low) : -0.5 * x * x;
  return kiln_keep_missing(x, kiln_log_of_normal(x > 0 ? rest.high : ratio) + addend);
}

/* qnorm(p), from p - 1/2 and from w = -log(4 p (1 - p)), which is at most 16. */
KILN_INLINE double kiln_central_quantile(double from_half, double w) {
  return from_half * (KILN_SQRT_2PI + kiln_fma(w, KILN_RATIONAL(w, kiln_qnorm), KILN_SQRT_2PI_LOW));
}

/* The t for which log(pnorm(-t)) is -depth, by Newton's method from the asymptotic solution. */
KILN_INLINE double kiln_tail_quantile(double depth) {
  const double half_square =
      depth - 0.5 * kiln_log_of_normal(depth) - (KILN_LN_SQRT_2PI + 0.5 * KILN_LN2);
  const double start = 2 * sqrt(0.5 * half_square);
  double t = start;
  KILN_UNROLL
  for (int i = 0; i < 3; i++) {
    const double ratio = kiln_tail_ratio(t);
    const double excess = kiln_fma(-0.5 * t, t, depth) + kiln_log_of_normal(ratio);
    t = kiln_fma(excess, ratio * KILN_SQRT_2PI, t);
  }
  return depth > 1e12 ? start : t;
}

/* The smallest tail that kiln_central_quantile() reaches, and a little more than its logarithm. */
#define KILN_CENTRAL_TAIL 3e-8
#define KILN_CENTRAL_LOG_TAIL (-17.3)

KILN_INLINE bool kiln_qnorm_is_tail(double p) { return fabs(p - 0.5) > 0.5 - KILN_CENTRAL_TAIL; }

KILN_LONG double kiln_qnorm(double p) {
  const double w = -kiln_log_of_normal(4 * p * (1 - p));
  return kiln_keep_missing(p, kiln_central_quantile(p - 0.5, w));
}

KILN_LONG double kiln_qnorm_tail(double p) {
  const double depth = -kiln_log(p < 0.5 ? p : 1 - p);
  return copysign(depth < KILN_INF ? kiln_tail_quantile(depth) : depth, p - 0.5);
}

KILN_INLINE bool kiln_qnorm_log_is_tail(double log_p) {
  return log_p < KILN_CENTRAL_LOG_TAIL || log_p > -KILN_CENTRAL_TAIL;
}

/* log(2 p), with all its digits where p is near 1/2. */
KILN_INLINE double kiln_log_of_twice(double log_p) {
  return (log_p + KILN_ROUNDED_LN2) + KILN_ROUNDED_LN2_LOW;
}

KILN_LONG double kiln_qnorm_log(double log_p) {
  const double from_half = 2 * kiln_quarter_expm1(kiln_log_of_twice(log_p));
  const double w = -(log_p + kiln_log_of_normal(-16 * kiln_quarter_expm1(log_p)));
  return kiln_keep_missing(log_p, kiln_central_quantile(from_half, w));
}

KILN_LONG double kiln_qnorm_log_tail(double log_p) {
  const bool is_lower = log_p < -1;
  const double depth = -(is_lower ? log_p : kiln_log(-kiln_expm1(log_p)));
  const double t = depth < KILN_INF ? kiln_tail_quantile(depth) : depth;
  return is_lower ? -t : t;
}

KILN_INLINE double kiln_dnorm_scaled(double x, double mean, double sd) {
  return kiln_dnorm((x - mean) / sd) / sd;
}

KILN_INLINE double kiln_dnorm_log_scaled(double x, double mean, double sd) {
  return kiln_dnorm_log((x - mean) / sd) - kiln_log(sd);
}

#endif
