/* What R's distribution functions give where the location or the scale is missing or infinite, or
 * the scale is not positive. */
#ifndef KILN_MATH_LOCATION_SCALE_H
#define KILN_MATH_LOCATION_SCALE_H

#include "core/math/logic.h"

KILN_INLINE bool kiln_is_degenerate(double location, double scale) {
  return !(kiln_is_finite(location) && scale > 0 && scale < KILN_INF);
}

/* A zero sd puts all the mass at the mean, and an infinite one does not hide an infinite q. */
KILN_LONG double kiln_standardise_norm_degenerate(double q, double mean, double sd) {
  const double z = (q - mean) / fabs(sd);
  const double limit = q < mean ? -KILN_INF : KILN_INF;
  const double value = kiln_is_missing(z) ? limit : z;
  return kiln_unless_missing(q, mean, sd, sd < 0 || kiln_is_missing(q - mean) ? KILN_NAN : value);
}

KILN_LONG double kiln_standardise_logis_degenerate(double q, double location, double scale) {
  return kiln_unless_missing(q, location, scale, scale <= 0 ? KILN_NAN : (q - location) / scale);
}

/* z is a standard quantile. The ends of its range ignore both parameters. */
KILN_LONG double kiln_rescale_degenerate(double z, double location, double scale) {
  const double spread = scale == 0 ? location : location + scale * z;
  const double inside = scale < 0 ? KILN_NAN : spread;
  return kiln_unless_missing(z, location, scale, kiln_is_finite(z) ? inside : z);
}

/* `none` is a density of zero, or its logarithm. */
KILN_LONG double kiln_density_degenerate(double x, double mean, double sd, double none) {
  double value = x == mean ? KILN_INF : none;
  value = sd < 0 || kiln_is_missing(x - mean) ? KILN_NAN : value;
  return kiln_unless_missing(x, mean, sd, sd == KILN_INF ? none : value);
}

#endif
