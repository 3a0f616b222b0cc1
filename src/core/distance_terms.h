/* Stats' rules for a distance, for both back ends. The includer defines kiln_vector, which on a GPU
 * is one double, with kiln_splat, kiln_choose, kiln_add_product, kiln_magnitude, kiln_ratio,
 * kiln_square_root and kiln_raised.
 *
 * A pair has a total and a tally. The tally counts the columns that are left out; for "binary", it
 * counts those where both are on, and stays -0 for as long as all are left out. Columns whose
 * values are all finite need no `guard`, and then only two metrics need the tally. */
#include "core/distance_tasks.h"

#define KILN_EMPTY_TALLY (-0.0)

KILN_INLINE bool kiln_always_tallies(kiln_metric metric) {
  return metric == KILN_CANBERRA || metric == KILN_BINARY;
}

/* What "binary" takes a value for: 0, 1, or missing if it is not finite. */
KILN_INLINE kiln_vector kiln_as_bit(kiln_vector x) {
  return kiln_choose(x == 0, kiln_splat(0), kiln_splat(1)) + (x - x);
}

/* Stats leaves out a subnormal sum as it does 0. */
#define KILN_HAS_CANBERRA_TERM(gap, sum) (((sum) > 0x1p-1022) & ((gap) <= (sum)))

KILN_INLINE kiln_vector kiln_canberra_term(kiln_vector a, kiln_vector b) {
  const kiln_vector gap = kiln_magnitude(a - b), sum = kiln_magnitude(a) + kiln_magnitude(b);
  const kiln_vector one = kiln_splat(1), zero = kiln_splat(0);
  const kiln_vector ratio = kiln_ratio(gap, sum); /* At most 1, which Inf / Inf counts for too. */
  return kiln_choose(KILN_HAS_CANBERRA_TERM(gap, sum), kiln_choose(ratio < 1, ratio, one), zero);
}

KILN_INLINE kiln_vector kiln_whole_power(kiln_vector x, int power) {
  const kiln_vector square = x * x;
  if (power == 3) return square * x;
  const kiln_vector even = power >= 6 ? square * square * square : square * square;
  return power % 2 == 1 ? even * x : even;
}

KILN_INLINE kiln_vector kiln_add_term(kiln_metric metric, bool guard, double power,
                                      kiln_vector total, kiln_vector a, kiln_vector b) {
  if (metric == KILN_CANBERRA) return total + kiln_canberra_term(a, b);
  kiln_vector step = a - b;
  if (guard && metric != KILN_MAXIMUM) step = kiln_choose(step == step, step, kiln_splat(0));
  const kiln_vector gap = kiln_magnitude(step);
  switch (metric) {
  case KILN_EUCLIDEAN:
    return total + step * step;
  case KILN_FUSED_EUCLIDEAN:
    return kiln_add_product(total, step, step);
  case KILN_MAXIMUM:
    return kiln_choose(gap > total, gap, total);
  case KILN_MINKOWSKI:
    return total + kiln_raised(gap, power);
  case KILN_WHOLE_POWER:
    return total + kiln_whole_power(gap, (int)power);
  default:
    return total + gap;
  }
}

KILN_INLINE kiln_vector kiln_add_tally(kiln_metric metric, bool guard, kiln_vector tally,
                                       kiln_vector a, kiln_vector b) {
  const kiln_vector step = a - b;
  if (metric == KILN_BINARY) {
    const kiln_vector added = kiln_add_product(tally, a, b);
    return guard ? kiln_choose(step == step, added, tally) : added;
  }
  if (metric == KILN_CANBERRA) {
    const kiln_vector sum = kiln_magnitude(a) + kiln_magnitude(b);
    return kiln_choose(KILN_HAS_CANBERRA_TERM(kiln_magnitude(step), sum), tally, tally + 1);
  }
  return guard ? kiln_choose(step == step, tally, tally + 1) : tally;
}

/* The tally is not read unless it `is_tallied`. */
KILN_INLINE kiln_vector kiln_distance_from(kiln_metric metric, bool is_tallied, double power,
                                           double columns, kiln_vector total, kiln_vector tally) {
  const kiln_vector missing = kiln_splat(KILN_NA);
  if (metric == KILN_BINARY) {
    const kiln_vector either = total + tally;
    const kiln_vector share = total / kiln_choose(either > 0, either, kiln_splat(1));
    return kiln_choose(1 / tally < 0, missing, share);
  }
  if (is_tallied && metric != KILN_MAXIMUM) total = total / ((columns - tally) / columns);
  if (metric == KILN_EUCLIDEAN || metric == KILN_FUSED_EUCLIDEAN) total = kiln_square_root(total);
  if (metric == KILN_MINKOWSKI || metric == KILN_WHOLE_POWER) total = kiln_raised(total, 1 / power);
  return is_tallied ? kiln_choose(tally == columns, missing, total) : total;
}
