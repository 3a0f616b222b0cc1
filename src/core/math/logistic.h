/* The logistic distribution. */
#ifndef KILN_MATH_LOGISTIC_H
#define KILN_MATH_LOGISTIC_H

#include "core/math/normal.h"

KILN_INLINE double kiln_plogis(double x) {
  const double odds = kiln_exp(-fabs(x));
  return kiln_keep_missing(x, kiln_quick_divide(x < 0 ? odds : 1.0, 1 + odds));
}

KILN_INLINE double kiln_plogis_log(double x) {
  const double loss = kiln_log_join(kiln_log1p_split(kiln_exp(-fabs(x))));
  return kiln_keep_missing(x, kiln_at_most(x, 0) - loss);
}

/* log(p / (1 - p)) would lose its digits near p = 1/2. */
KILN_LONG double kiln_qlogis(double p) {
  const double centred = kiln_fma(2, p, -1);
  const double size = kiln_log1p(fabs(centred) / kiln_at_most(p, 1 - p));
  return kiln_keep_missing(p, copysign(size, centred));
}

/* Where the odds overflow, or p is no probability. */
KILN_INLINE bool kiln_qlogis_is_extreme(double p) { return p < KILN_SMALLEST_NORMAL || p > 1; }

KILN_LONG double kiln_qlogis_extreme(double p) { return p > 1 ? KILN_NAN : kiln_log(p); }

/* Where p or 1 - p is negligible beside 1. */
KILN_INLINE bool kiln_qlogis_log_is_extreme(double log_p) {
  return log_p < -40 || log_p > -0x1p-60;
}

/* The larger odds, less 1, are 2 (1 / (2 p) - 1) on the left and (2 p - 1) / (1 - p) on the right.
 */
KILN_LONG double kiln_qlogis_log(double log_p) {
  const double centred = kiln_log_of_twice(log_p);
  const double divisor = centred < 0 ? 0.125 : -kiln_quarter_expm1(log_p);
  const double size = kiln_log1p(kiln_quarter_expm1(fabs(centred)) / divisor);
  return kiln_keep_missing(log_p, copysign(size, centred));
}

KILN_LONG double kiln_qlogis_log_extreme(double log_p) {
  return log_p < -1 ? log_p : -kiln_log(-log_p);
}

#endif
