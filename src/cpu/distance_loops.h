/* Defines `distance_loops` of distance_tiles.h. A part of tile_loops.h. */
#include "core/math/power.h"
#include "core/process.h"

#ifdef __clang__
#define KILN_EACH_LANE
#else
#define KILN_EACH_LANE _Pragma("omp simd")
#endif

KILN_INLINE kiln_vector kiln_magnitude(kiln_vector x) {
  return (kiln_vector)((kiln_mask)x & ~(kiln_mask)kiln_splat(-0.0));
}

KILN_INLINE kiln_vector kiln_ratio(kiln_vector part, kiln_vector whole) { return part / whole; }

KILN_INLINE kiln_vector kiln_square_root(kiln_vector x) {
  double lanes[KILN_WIDTH];
  kiln_put(lanes, x);
  KILN_EACH_LANE for (int i = 0; i < KILN_WIDTH; i++) lanes[i] = sqrt(lanes[i]);
  return kiln_load(lanes);
}

/* A power is a long chain of steps, so many at once go faster. */
KILN_COLD void raise_all(double *values, int count, double power) {
#if KILN_FMA_IS_FUSED
#ifndef __clang__
#pragma omp simd simdlen(2 * KILN_WIDTH)
#endif
  for (int i = 0; i < count; i++) values[i] = kiln_pow(fabs(values[i]), power);
#else
  for (int i = 0; i < count; i++) values[i] = pow(values[i], power);
#endif
}

KILN_COLD kiln_vector kiln_raised(kiln_vector x, double power) {
  double lanes[KILN_WIDTH];
  kiln_put(lanes, x);
#if KILN_FMA_IS_FUSED
  KILN_EACH_LANE for (int i = 0; i < KILN_WIDTH; i++) lanes[i] = kiln_pow(fabs(lanes[i]), power);
#else
  raise_all(lanes, KILN_WIDTH, power);
#endif
  return kiln_load(lanes);
}

#include "core/distance_terms.h"

/* A column's values from `row` on, and zeros past the last point. */
KILN_INLINE kiln_vector load_coordinates(const kiln_points *points, int64_t row, int64_t column) {
  typedef float floats __attribute__((vector_size(KILN_WIDTH * sizeof(float))));
  typedef int32_t words __attribute__((vector_size(KILN_WIDTH * sizeof(int32_t))));
  if (row + KILN_WIDTH > points->count) {
    double lanes[KILN_WIDTH] = {0};
    for (int64_t i = row; i < points->count; i++)
      lanes[i - row] = kiln_coordinate(points, i, column);
    return kiln_load(lanes);
  }
  const int64_t at = row + column * points->stride;
  if (points->type == KILN_DOUBLE) return kiln_load((const double *)points->data + at);
  words held;
  memcpy(&held, (const int32_t *)points->data + at, sizeof held);
  if (points->type == KILN_FLOAT) return __builtin_convertvector((floats)held, kiln_vector);
  const kiln_vector widened = __builtin_convertvector(held, kiln_vector);
  return kiln_choose(widened == (double)KILN_NA_INT, kiln_splat(KILN_NA), widened);
}

/* Lays rows out in panels as tall as a tile, and says whether all their values are finite. */
static bool pack_coordinates(kiln_points points, kiln_span rows, kiln_span columns, bool as_bits,
                             double *packed) {
  kiln_vector odd = kiln_splat(0);
  for (int64_t k = 0; k < columns.count; k++) {
    for (int64_t top = 0; top < rows.count; top += KILN_TILE_ROWS) {
      for (int i = 0; i < KILN_TILE_ROWS; i += KILN_WIDTH) {
        const kiln_vector x = load_coordinates(&points, rows.first + top + i, columns.first + k);
        odd = kiln_choose(kiln_magnitude(x) < KILN_INF, odd, kiln_splat(1));
        kiln_put(packed + top * columns.count + k * KILN_TILE_ROWS + i,
                 as_bits ? kiln_as_bit(x) : x);
      }
    }
  }
  bool is_finite = true;
  for (int i = 0; i < KILN_WIDTH; i++) is_finite &= odd[i] == 0;
  return is_finite;
}

enum { PAIR_VECTORS = KILN_ACROSS * KILN_DOWN };

KILN_INLINE void add_tile_column(kiln_metric metric, bool guard, bool is_tally, double power,
                                 const double *a, const double *b, kiln_vector *sums) {
  double gaps[PAIR_VECTORS * KILN_WIDTH];
  KILN_UNROLL for (int64_t s = 0; s < PAIR_VECTORS; s++) {
    const kiln_vector x = kiln_load(a + s % KILN_DOWN * KILN_WIDTH);
    const kiln_vector y = kiln_splat(b[s / KILN_DOWN]);
    if (is_tally) {
      sums[s] = kiln_add_tally(metric, guard, sums[s], x, y);
    } else if (metric != KILN_MINKOWSKI) {
      sums[s] = kiln_add_term(metric, guard, power, sums[s], x, y);
    } else {
      kiln_put(gaps + s * KILN_WIDTH, kiln_add_term(KILN_MANHATTAN, guard, 1, kiln_splat(0), x, y));
    }
  }
  if (is_tally || metric != KILN_MINKOWSKI) return;
  raise_all(gaps, PAIR_VECTORS * KILN_WIDTH, power);
  for (int64_t s = 0; s < PAIR_VECTORS; s++) sums[s] += kiln_load(gaps + s * KILN_WIDTH);
}

/* Takes the block's totals, or else its tallies, on by `depth` packed columns. */
KILN_INLINE void sweep_pair_block(kiln_metric metric, bool guard, bool is_tally,
                                  const kiln_distance_task *task, const kiln_pair_block *block,
                                  int64_t depth) {
  const double power = task->power;
  const int64_t pitch = block->pitch;
  const bool is_begun = is_tally ? block->has_tallies : block->has_totals;
  const kiln_vector empty = kiln_splat(is_tally ? KILN_EMPTY_TALLY : 0);
  for (int64_t top = 0; top < block->points.count; top += KILN_TILE_ROWS) {
    for (int64_t left = 0; left < block->queries.count; left += KILN_ACROSS) {
      const int64_t first_wanted = kiln_first_point(task, block->queries.first + left);
      if (block->points.first + top + KILN_TILE_ROWS <= first_wanted) break;
      double *place = (is_tally ? block->tallies : block->totals) + left * pitch + top;
      const double *a = block->packed_points + top * depth;
      const double *b =
          block->packed_queries + (left - left % KILN_TILE_ROWS) * depth + left % KILN_TILE_ROWS;
      kiln_vector sums[PAIR_VECTORS];
      KILN_UNROLL for (int64_t s = 0; s < PAIR_VECTORS; s++) {
        sums[s] = is_begun ? kiln_load(place + s / KILN_DOWN * pitch + s % KILN_DOWN * KILN_WIDTH)
                           : empty;
      }
      for (int64_t k = 0; k < depth; k++, a += KILN_TILE_ROWS, b += KILN_TILE_ROWS) {
        add_tile_column(metric, guard, is_tally, power, a, b, sums);
      }
      KILN_UNROLL for (int64_t s = 0; s < PAIR_VECTORS; s++) {
        kiln_put(place + s / KILN_DOWN * pitch + s % KILN_DOWN * KILN_WIDTH, sums[s]);
      }
    }
  }
}

KILN_INLINE void add_packed_columns(kiln_metric metric, bool guard, const kiln_distance_task *task,
                                    kiln_pair_block *block, int64_t depth) {
  sweep_pair_block(metric, guard, false, task, block, depth);
  block->has_totals = true;
  if (!guard && !kiln_always_tallies(metric)) return;
  sweep_pair_block(metric, guard, true, task, block, depth);
  block->has_tallies = true;
}

static void add_to_pair_block(const kiln_distance_task *task, kiln_pair_block *block,
                              kiln_span columns) {
  const bool as_bits = task->metric == KILN_BINARY;
  bool is_finite =
      pack_coordinates(task->points, block->points, columns, as_bits, block->packed_points);
  is_finite &=
      pack_coordinates(task->queries, block->queries, columns, as_bits, block->packed_queries);
#define KILN_CASE(metric)                                                                          \
  case metric:                                                                                     \
    if (is_finite || (metric) == KILN_CANBERRA) {                                                  \
      add_packed_columns(metric, false, task, block, columns.count);                               \
    } else {                                                                                       \
      add_packed_columns(metric, true, task, block, columns.count);                                \
    }                                                                                              \
    break;
  switch (task->metric) { KILN_METRICS(KILN_CASE) }
#undef KILN_CASE
}

enum { TURNED_COLUMNS = 128, FEW_PAIRS = KILN_FEW_ROWS * (KILN_FEW_ROWS - 1) / 2 };

/* Lays each row out on its own, and fills the last vector with missing values. */
static void turn_rows(const kiln_distance_task *task, kiln_span columns,
                      double rows[][TURNED_COLUMNS]) {
  const kiln_points points = task->points;
  for (int64_t i = 0; i < points.count; i++) {
    double *row = rows[i];
    if (points.type == KILN_DOUBLE) {
      const double *from = (const double *)points.data + i + columns.first * points.stride;
      _Pragma("GCC unroll 4") for (int64_t k = 0; k < columns.count; k++) {
        row[k] = from[k * points.stride];
      }
    } else {
      for (int64_t k = 0; k < columns.count; k++) {
        row[k] = kiln_coordinate(&points, i, columns.first + k);
      }
    }
    for (int64_t k = columns.count; k % KILN_WIDTH != 0; k++) row[k] = KILN_NA;
    for (int64_t k = 0; task->metric == KILN_BINARY && k < columns.count; k += KILN_WIDTH) {
      kiln_put(row + k, kiln_as_bit(kiln_load(row + k)));
    }
  }
}

KILN_INLINE void add_turned_rows(kiln_metric metric, const kiln_distance_task *task,
                                 double rows[][TURNED_COLUMNS], int64_t depth, kiln_vector *totals,
                                 kiln_vector *tallies) {
  for (int64_t query = 0, pair = 0; query < task->queries.count; query++) {
    for (int64_t point = query + 1; point < task->points.count; point++, pair++) {
      kiln_vector total = totals[pair], tally = tallies[pair];
      for (int64_t k = 0; k < depth; k += KILN_WIDTH) {
        const kiln_vector a = kiln_load(rows[point] + k), b = kiln_load(rows[query] + k);
        total = kiln_add_term(metric, true, task->power, total, a, b);
        tally = kiln_add_tally(metric, true, tally, a, b);
      }
      totals[pair] = total;
      tallies[pair] = tally;
    }
  }
}

/* So few rows would not fill a tile, so the vectors run along them. */
static void total_few_rows(const kiln_distance_task *task, kiln_span columns, double *totals,
                           double *tallies) {
  const int64_t pairs = kiln_results_before(task, task->queries.count);
  double rows[KILN_FEW_ROWS][TURNED_COLUMNS] __attribute__((aligned(sizeof(kiln_vector))));
  kiln_vector lane_totals[FEW_PAIRS] = {{0}}, lane_tallies[FEW_PAIRS];
  for (int pair = 0; pair < FEW_PAIRS; pair++) lane_tallies[pair] = kiln_splat(KILN_EMPTY_TALLY);
  for (int64_t done = 0; done < columns.count; done += TURNED_COLUMNS) {
    const kiln_span some = {columns.first + done, kiln_min(TURNED_COLUMNS, columns.count - done)};
    turn_rows(task, some, rows);
#define KILN_CASE(metric)                                                                          \
  case metric:                                                                                     \
    add_turned_rows(metric, task, rows, some.count, lane_totals, lane_tallies);                    \
    break;
    switch (task->metric) { KILN_METRICS(KILN_CASE) }
#undef KILN_CASE
  }
  const int64_t filling = task->metric == KILN_BINARY ? 0 : -columns.count & (KILN_WIDTH - 1);
  for (int64_t pair = 0; pair < pairs; pair++) {
    totals[pair] = 0;
    tallies[pair] = KILN_EMPTY_TALLY - (double)filling;
    for (int i = 0; i < KILN_WIDTH; i++) {
      totals[pair] = kiln_join_totals(task->metric, totals[pair], lane_totals[pair][i]);
      tallies[pair] += lane_tallies[pair][i];
    }
  }
}

static void finish_distances(const kiln_distance_task *task, const double *totals,
                             const double *tallies, int64_t count, double *distances) {
  const kiln_metric metric = task->metric;
  const double power = task->power, columns = (double)task->columns;
  for (int64_t i = 0; i < count; i += KILN_WIDTH) {
    const kiln_vector tally = tallies != NULL ? kiln_load(tallies + i) : kiln_splat(0);
    const kiln_vector values =
        kiln_distance_from(metric, tallies != NULL, power, columns, kiln_load(totals + i), tally);
    if (i + KILN_WIDTH <= count) {
      kiln_put(distances + i, values);
    } else {
      for (int64_t lane = 0; lane < count - i; lane++) distances[i + lane] = values[lane];
    }
  }
}

static void key_point_groups(double *squares, int64_t count, int32_t *keys) {
  for (int64_t i = count; i % KILN_POINT_GROUP != 0; i++) squares[i] = KILN_INF;
  for (int64_t first = 0; first < count; first += KILN_POINT_GROUP) {
    kiln_vector lanes = kiln_load(squares + first);
    KILN_UNROLL for (int i = KILN_WIDTH; i < KILN_POINT_GROUP; i += KILN_WIDTH) {
      const kiln_vector more = kiln_load(squares + first + i);
      lanes = kiln_choose(more < lanes, more, lanes);
    }
    double least = lanes[0];
    KILN_UNROLL for (int i = 1; i < KILN_WIDTH; i++) least = kiln_at_most(lanes[i], least);
    *keys++ = kiln_square_key(least);
  }
}

static void measure_point_group(const kiln_distance_task *task, int64_t group, int64_t query,
                                double *distances) {
  enum { VECTORS = KILN_POINT_GROUP / KILN_WIDTH };
  const kiln_points points = task->points;
  kiln_vector totals[VECTORS] = {{0}};
  for (int64_t k = 0; k < task->columns; k++) {
    const kiln_vector b = kiln_splat(kiln_coordinate(&task->queries, query, k));
    KILN_UNROLL for (int64_t v = 0; v < VECTORS; v++) {
      const kiln_vector a = load_coordinates(&points, group * KILN_POINT_GROUP + v * KILN_WIDTH, k);
      totals[v] = task->metric == KILN_EUCLIDEAN
                      ? kiln_add_term(KILN_EUCLIDEAN, false, 2, totals[v], a, b)
                      : kiln_add_term(KILN_FUSED_EUCLIDEAN, false, 2, totals[v], a, b);
    }
  }
  for (int64_t v = 0; v < VECTORS; v++) {
    kiln_put(distances + v * KILN_WIDTH, kiln_square_root(totals[v]));
  }
}

static const kiln_distance_loops distance_loops = {
    add_to_pair_block, total_few_rows, finish_distances, key_point_groups, measure_point_group};
