/* The reductions, written once for every executor. Compiles as C, as CUDA and under NVRTC.
 *
 * Base R accumulates in long double. To match its digits and its range in double, sums and
 * products carry an error term, huge terms are added on a scale of their own, and products keep
 * their exponent apart.
 *
 * An ordinary value takes kiln_step(); any other takes kiln_step_rare(). Neither branches on the
 * data, so both vectorise. */
#ifndef KILN_REDUCERS_H
#define KILN_REDUCERS_H

#include "core/value.h"

typedef enum { KILN_REDUCE_SUM, KILN_REDUCE_PRODUCT, KILN_REDUCE_RANGE } kiln_reducer;

/* What a reduction stores for each lane: a finished double, or the whole kiln_state. */
typedef enum { KILN_FINISH_TOTAL, KILN_FINISH_MEAN, KILN_FINISH_STATE } kiln_finish;

/*            high       low       extra                      extra_low
 *  sum       the sum    its error the huge terms over 2^64   their error
 *  product   mantissa   its error exponent                   product of the zeros and infinities
 *  range     maximum    minimum                                                               */
typedef struct {
  double high, low, extra, extra_low;
  double missing; /* How many values were NA or NaN; they enter nothing above. */
  double na;      /* How many of those were NA. */
} kiln_state;

#define KILN_HUGE_TERM 0x1p960 /* 2^52 smaller terms cannot overflow. */

KILN_INLINE kiln_state kiln_empty_state(kiln_reducer reducer) {
  kiln_state state = {0, 0, 0, 0, 0, 0};
  if (reducer == KILN_REDUCE_PRODUCT) state.high = state.extra_low = 1;
  if (reducer == KILN_REDUCE_RANGE) {
    state.high = -KILN_INF;
    state.low = KILN_INF;
  }
  return state;
}

KILN_INLINE bool kiln_is_ordinary(kiln_reducer reducer, double value) {
  if (reducer == KILN_REDUCE_SUM) return fabs(value) < KILN_HUGE_TERM;
  if (reducer == KILN_REDUCE_RANGE) return !kiln_is_missing(value);
  const bool small_enough = fabs(value) < 0x1p400;
  const bool large_enough = fabs(value) > 0x1p-400;
  return small_enough & large_enough;
}

/* The value for which kiln_step() changes nothing. */
KILN_INLINE double kiln_neutral(kiln_reducer reducer) {
  return reducer == KILN_REDUCE_SUM ? 0 : reducer == KILN_REDUCE_PRODUCT ? 1 : KILN_NAN;
}

KILN_INLINE void kiln_add_exactly(double *sum, double *error, double term) {
  const double rounded = *sum + term;
  const double term_part = rounded - *sum;
  *error += (*sum - (rounded - term_part)) + (term - term_part);
  *sum = rounded;
}

/* Leaves the mantissa's magnitude in [1, 2). */
KILN_INLINE void kiln_multiply_exactly(kiln_state *state, double factor) {
  const double rounded = state->high * factor;
  const double error = fma(state->low, factor, fma(state->high, factor, -rounded));
  const uint64_t biased_exponent = (kiln_bits(rounded) >> 52) & 0x7FF;
  const double rescale = kiln_from_bits((2046 - biased_exponent) << 52);
  state->high = rounded * rescale;
  state->low = error * rescale;
  state->extra += kiln_from_bits(kiln_bits(0x1p52) | biased_exponent) - (0x1p52 + 1023);
}

KILN_INLINE void kiln_step(kiln_reducer reducer, kiln_state *state, double value) {
  if (reducer == KILN_REDUCE_SUM) {
    kiln_add_exactly(&state->high, &state->low, value);
  } else if (reducer == KILN_REDUCE_PRODUCT) {
    kiln_multiply_exactly(state, value);
  } else {
    state->high = value > state->high ? value : state->high;
    state->low = value < state->low ? value : state->low;
  }
}

/* Changes nothing when `value` is ordinary. */
KILN_INLINE void kiln_step_rare(kiln_reducer reducer, kiln_state *state, double value) {
  const double size = fabs(value);
  state->missing += kiln_is_missing(value) ? 1.0 : 0.0;
  state->na += kiln_is_na(value) ? 1.0 : 0.0;
  if (reducer == KILN_REDUCE_SUM) {
    const double term = size >= KILN_HUGE_TERM ? value : 0.0;
    kiln_add_exactly(&state->extra, &state->extra_low, term * 0x1p-64);
  } else if (reducer == KILN_REDUCE_PRODUCT) {
    const bool huge = (size >= 0x1p400) & (size < KILN_INF);
    const bool tiny = (size <= 0x1p-400) & (size > 0);
    kiln_multiply_exactly(state, huge ? value * 0x1p-700 : tiny ? value * 0x1p700 : 1.0);
    state->extra += huge ? 700.0 : tiny ? -700.0 : 0.0;
    state->extra_low *= ((size == 0) | (size == KILN_INF)) ? value : 1.0;
  }
}

KILN_INLINE void kiln_merge(kiln_reducer reducer, kiln_state *state, const kiln_state *other) {
  state->missing += other->missing;
  state->na += other->na;
  if (reducer == KILN_REDUCE_SUM) {
    kiln_add_exactly(&state->high, &state->low, other->high);
    kiln_add_exactly(&state->extra, &state->extra_low, other->extra);
    state->low += other->low;
    state->extra_low += other->extra_low;
  } else if (reducer == KILN_REDUCE_PRODUCT) {
    state->low += state->high * (other->low / other->high);
    kiln_multiply_exactly(state, other->high);
    state->extra += other->extra;
    state->extra_low *= other->extra_low;
  } else {
    state->high = other->high > state->high ? other->high : state->high;
    state->low = other->low < state->low ? other->low : state->low;
  }
}

/* (high + low) / count with one rounding, so that the mean of equal values is that value. */
KILN_INLINE double kiln_divide_exactly(double high, double low, double count) {
  if (count == 1) return high + low;
  const double quotient = (high + low) / count;
  return quotient + (fma(-quotient, count, high) + low) / count;
}

KILN_INLINE double kiln_sum_over(const kiln_state *state, double count) {
  if (!(fabs(state->extra) < KILN_INF)) return state->extra;
  if (state->extra + state->extra_low == 0) {
    return kiln_divide_exactly(state->high, state->low, count);
  }
  double high = state->extra;
  double low = state->extra_low + state->low * 0x1p-64;
  kiln_add_exactly(&high, &low, state->high * 0x1p-64);
  return kiln_divide_exactly(high, low, count) * 0x1p64;
}

KILN_INLINE double kiln_product_of(const kiln_state *state) {
  if (state->extra_low != 1) return state->extra_low * state->high;
  const double exponent = state->extra > 2000 ? 2000 : state->extra < -2000 ? -2000 : state->extra;
  return ldexp(state->high + state->low, (int)exponent);
}

/* The sum, mean or product of `count` values. Where both occur NA wins over NaN, as in base R. */
KILN_INLINE double kiln_finished(kiln_reducer reducer, kiln_finish finish, bool na_rm,
                                 const kiln_state *state, int64_t count) {
  if (state->missing > 0 && !na_rm) return state->na > 0 ? KILN_NA : KILN_NAN;
  if (reducer == KILN_REDUCE_PRODUCT) return kiln_product_of(state);
  return kiln_sum_over(state, finish == KILN_FINISH_MEAN ? (double)count - state->missing : 1);
}

#endif
