/* R's rules for missing values, three-valued logic and integer overflow. */
#ifndef KILN_MATH_LOGIC_H
#define KILN_MATH_LOGIC_H

#include "core/math/arithmetic.h"

KILN_INLINE double kiln_truth(bool holds) { return holds ? 1.0 : 0.0; }

KILN_INLINE bool kiln_either_missing(double a, double b) {
  return kiln_is_missing(a) || kiln_is_missing(b);
}

KILN_INLINE bool kiln_any_missing(double a, double b, double c) {
  return kiln_either_missing(a, b) || kiln_is_missing(c);
}

/* Where a function of these operands warns "NaNs produced". */
KILN_INLINE bool kiln_made_nan(double a, double b, double c, double result) {
  return kiln_is_missing(result) && !kiln_any_missing(a, b, c);
}

/* x if it is NA, and otherwise `other`. */
KILN_INLINE double kiln_keep_na(double x, double other) { return kiln_is_na(x) ? x : other; }

/* In a function of several operands NA wins over NaN, and NaN over any value. */
KILN_INLINE double kiln_unless_missing(double a, double b, double c, double value) {
  const double missing = kiln_keep_na(a, kiln_keep_na(b, kiln_keep_na(c, KILN_NAN)));
  return kiln_any_missing(a, b, c) ? missing : value;
}

KILN_INLINE double kiln_compared(double a, double b, bool holds) {
  return kiln_either_missing(a, b) ? KILN_NA : kiln_truth(holds);
}

KILN_INLINE double kiln_and(double a, double b) {
  return a == 0 || b == 0 ? 0.0 : kiln_compared(a, b, true);
}

KILN_INLINE double kiln_or(double a, double b) {
  return fabs(a) > 0 || fabs(b) > 0 ? 1.0 : kiln_compared(a, b, false);
}

KILN_INLINE double kiln_ifelse(double test, double yes, double no) {
  const double chosen = test != 0 ? yes : no;
  return kiln_is_missing(test) ? KILN_NA : chosen;
}

KILN_INLINE double kiln_sign(double x) {
  return kiln_keep_missing(x, kiln_truth(x > 0) - kiln_truth(x < 0));
}

KILN_INLINE bool kiln_overflows(double x) { return fabs(x) >= 0x1p31; }

KILN_INLINE double kiln_whole(double x) { return kiln_overflows(x) ? KILN_NA : x; }

#endif
