/* What the rows of the operation table are built from. */
#ifndef KILN_MATH_BASIC_H
#define KILN_MATH_BASIC_H

#include "core/value.h"

#define KILN_PI 3.141592653589793

KILN_INLINE double kiln_truth(bool holds) { return holds ? 1.0 : 0.0; }
KILN_INLINE bool kiln_is_finite(double x) { return fabs(x) < KILN_INF; }
KILN_INLINE bool kiln_overflows(double x) { return fabs(x) >= 0x1p31; }
KILN_INLINE double kiln_whole(double x) { return kiln_overflows(x) ? KILN_NA : x; }
KILN_INLINE double kiln_floor(double x) { return floor(x); }
KILN_INLINE double kiln_ceiling(double x) { return ceil(x); }
KILN_INLINE double kiln_trunc(double x) { return trunc(x); }
KILN_INLINE double kiln_nearest(double x) { return rint(x); }
KILN_INLINE bool kiln_any_missing(double a, double b, double c) {
  return (a != a) | (b != b) | (c != c);
}
KILN_INLINE bool kiln_made_nan(double a, double b, double c, double r) {
  return (r != r) & !kiln_any_missing(a, b, c);
}
KILN_INLINE double kiln_unless_missing(double a, double b, double c, double value) {
  if (!kiln_any_missing(a, b, c)) return value;
  return kiln_is_na(a) || kiln_is_na(b) || kiln_is_na(c) ? KILN_NA : KILN_NAN;
}
KILN_INLINE double kiln_compared(double a, double b, bool holds) {
  return kiln_any_missing(a, b, b) ? KILN_NA : kiln_truth(holds);
}
KILN_INLINE double kiln_and(double a, double b) {
  return (a == 0) | (b == 0) ? 0.0 : kiln_compared(a, b, true);
}
KILN_INLINE double kiln_or(double a, double b) {
  return (fabs(a) > 0) | (fabs(b) > 0) ? 1.0 : kiln_compared(a, b, false);
}
KILN_INLINE double kiln_ifelse(double test, double yes, double no) {
  return test != test ? KILN_NA : test != 0 ? yes : no;
}

KILN_COLD double kiln_pow(double x, double y) {
  if (x == 1 || y == 0) return 1;
  if (x != x || y != y) return x + y;
  if (x == 0) return y > 0 ? 0 : KILN_INF;
  if (x < 0 && (!kiln_is_finite(y) || y != floor(y))) return KILN_NAN;
  return pow(x, y);
}
KILN_COLD double kiln_modulo(double x, double y) {
  if (y == 0) return KILN_NAN;
  if (x != x || y != y) return x + y;
  const double rest = fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest + 0.0;
}
KILN_COLD double kiln_quotient(double x, double y) {
  const double q = x / y;
  if (!(fabs(q) < 0x1p53)) return q;
  const double rest = fmod(x, y);
  return rint((x - rest) / y) - kiln_truth(rest != 0 && (rest < 0) != (y < 0));
}
KILN_COLD double kiln_round(double x, double digits) {
  const double scale = pow(10.0, floor(digits + 0.5));
  return kiln_unless_missing(x, digits, digits,
                             fabs(x * scale) < 1e15 ? rint(x * scale) / scale : x);
}
KILN_COLD double kiln_signif(double x, double digits) {
  if (x == 0 || !kiln_is_finite(x)) return kiln_round(x, digits);
  return kiln_round(x, (digits < 1 ? 1 : digits) - 1 - floor(log10(fabs(x))));
}
KILN_COLD double kiln_log_base(double x, double base) {
  return kiln_unless_missing(x, base, base,
                             base == 2    ? log2(x)
                             : base == 10 ? log10(x)
                                          : log(x) / log(base));
}
KILN_COLD double kiln_digamma(double x) {
  if (x <= 0 && x == floor(x)) return KILN_NAN;
  double sum = x < 0 ? -KILN_PI / tan(KILN_PI * x) : 0;
  for (x = x < 0 ? 1 - x : x; x < 200; x++) sum -= 1 / x;
  return sum + log(x) - 0.5 / x - (1 - 0.1 / (x * x)) / (12 * x * x);
}
KILN_COLD double kiln_trigamma(double x) {
  if (x <= 0 && x == floor(x)) return KILN_INF;
  double sum = 0, y = x < 0 ? 1 - x : x;
  for (; y < 200; y++) sum += 1 / (y * y);
  sum += 1 / y + 0.5 / (y * y) + (1 - 0.2 / (y * y)) / (6 * y * y * y);
  return x < 0 ? pow(KILN_PI / sin(KILN_PI * x), 2.0) - sum : sum;
}
KILN_COLD double kiln_pnorm(double x) { return 0.5 * erfc(-0.7071067811865476 * x); }
KILN_COLD double kiln_qnorm(double p) {
  if (p <= 0 || p >= 1) return p == 0 ? -KILN_INF : p == 1 ? KILN_INF : KILN_NAN;
  const double tail = fmin(p, 1 - p);
  double x = -sqrt(-2 * log(2 * tail));
  for (int i = 0; i < 8; i++)
    x -= log(kiln_pnorm(x) / tail) * kiln_pnorm(x) / (0.3989422804014327 * exp(-0.5 * x * x));
  return p > 0.5 ? -x : x;
}
KILN_INLINE double kiln_standardise_norm(double q, double mean, double sd) {
  const double z = (q - mean) / sd;
  const double limit = q < mean ? -KILN_INF : KILN_INF;
  return kiln_unless_missing(q, mean, sd,
                             sd < 0 || q - mean != q - mean ? KILN_NAN
                             : kiln_is_finite(z)            ? z
                                                            : limit);
}
KILN_INLINE double kiln_standardise_logis(double q, double location, double scale) {
  return kiln_unless_missing(q, location, scale, scale <= 0 ? KILN_NAN : (q - location) / scale);
}
KILN_INLINE double kiln_rescale(double z, double location, double scale) {
  return kiln_unless_missing(z, location, scale,
                             !kiln_is_finite(z) ? z
                             : scale < 0        ? KILN_NAN
                                                : location + scale * z);
}
KILN_COLD double kiln_dnorm_scaled(double x, double mean, double sd, bool as_log) {
  const double z = (x - mean) / sd, none = as_log ? -KILN_INF : 0;
  double value = as_log ? -(0.9189385332046728 + 0.5 * z * z + log(sd))
                        : 0.3989422804014327 * exp(-0.5 * z * z) / sd;
  if (sd == 0) value = x == mean ? KILN_INF : none;
  if (x - mean != x - mean || sd < 0) value = KILN_NAN;
  return kiln_unless_missing(x, mean, sd, sd == KILN_INF ? none : value);
}

#endif
