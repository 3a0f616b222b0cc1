/* The hyperbolic functions and their inverses, by way of expm1() and log1p(). */
#ifndef KILN_MATH_HYPERBOLIC_H
#define KILN_MATH_HYPERBOLIC_H

#include "core/math/exp.h"
#include "core/math/log.h"

KILN_LONG double kiln_sinh(double x) {
  const double u = kiln_quarter_expm1(fabs(x));
  return kiln_keep_tiny(x, copysign(kiln_fma(0.5, u / (u + 0.25), 2 * u), x));
}

KILN_LONG double kiln_cosh(double x) {
  const double u = kiln_quarter_expm1(fabs(x));
  return kiln_keep_missing(x, kiln_fma(2 * u, u / (u + 0.25), 1));
}

KILN_LONG double kiln_tanh(double x) {
  const double u = kiln_quarter_expm1(2 * fabs(x));
  return kiln_keep_tiny(x, copysign(u / (u + 0.5), x));
}

/* log1p(excess), where 1 + excess is t + sqrt(t^2 +- 1). For a large t that is just 2 t, and may
 * have overflowed. */
KILN_INLINE double kiln_log_of_hyperbola(double t, double excess) {
  const bool is_large = t > 0x1p60;
  kiln_log_parts parts = kiln_log1p_split(is_large ? t : excess);
  parts.k += is_large ? 1.0 : 0.0;
  return t < KILN_INF ? kiln_log_join(parts) : t;
}

KILN_LONG double kiln_asinh(double x) {
  const double t = fabs(x);
  const double excess = kiln_fma(t, t / (1 + sqrt(kiln_fma(t, t, 1))), t);
  return kiln_keep_tiny(x, copysign(kiln_log_of_hyperbola(t, excess), x));
}

KILN_LONG double kiln_acosh(double x) {
  const double d = x - 1;
  const double value = kiln_log_of_hyperbola(x, d + sqrt(kiln_fma(d, d, 2 * d)));
  return x < 1 ? KILN_NAN : value;
}

KILN_LONG double kiln_atanh(double x) {
  const double t = fabs(x);
  return kiln_keep_tiny(x, copysign(0.5 * kiln_log1p(2 * t / (1 - t)), x));
}

#endif
