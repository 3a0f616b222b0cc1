/* Seeks the best centres for a block of points, a tile at a time. Needs vectors.h.
 *
 * A screen takes lower bounds from products, at half the cost. Differences redo any tile in which
 * those leave a point open. */
#include <float.h>

#include "core/process.h"
#include "cpu/centres.h"

/* The two least scores of each lane, and their centres from 1. */
typedef struct {
  kiln_vector best, second, best_at, second_at;
} centre_lead;

/* a < b ? yes : no, in two instructions where there are such. */
KILN_INLINE kiln_vector if_less(kiln_vector a, kiln_vector b, kiln_vector yes, kiln_vector no) {
#if KILN_WIDTH == 8
  return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), no, yes);
#elif KILN_WIDTH == 4
  return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
#else
  return kiln_choose(a < b, yes, no);
#endif
}

KILN_INLINE kiln_vector add_squared_gap(kiln_vector total, kiln_vector a, kiln_vector b) {
  return total + (a - b) * (a - b);
}

/* Lays some columns of some rows out tile by tile, less an `origin` if there is one. The last row
 * fills up the last tile. */
static void pack_points(const kiln_cloud *points, const double *origin, int64_t first, int64_t rows,
                        int64_t column, double *packed) {
  const int64_t depth = kiln_min(KILN_CENTRE_SLAB, points->columns - column);
  for (int64_t k = 0; k < depth; k++) {
    const double *from = points->values + first + (column + k) * points->stride;
    const double shift = origin != NULL ? origin[column + k] : 0;
    double *to = packed + k * KILN_TILE_ROWS;
    int64_t row = 0;
    for (; row + KILN_TILE_ROWS <= rows; row += KILN_TILE_ROWS, to += depth * KILN_TILE_ROWS) {
      kiln_put(to, kiln_load(from + row) - shift);
      kiln_put(to + KILN_WIDTH, kiln_load(from + row + KILN_WIDTH) - shift);
    }
    for (int i = 0; row < rows && i < KILN_TILE_ROWS; i++) {
      to[i] = from[kiln_min(row + i, rows - 1)] - shift;
    }
  }
}

typedef int32_t centre_words __attribute__((vector_size(KILN_WIDTH * sizeof(int32_t))));
typedef float centre_floats __attribute__((vector_size(KILN_WIDTH * sizeof(float))));

/* These two touch only the lanes whose rows exist. */

KILN_INLINE kiln_vector load_words(const int32_t *from, int64_t row, int64_t rows) {
  centre_words words = {0};
  if (row + KILN_WIDTH <= rows) {
    memcpy(&words, from + row, sizeof words);
  } else {
    for (int i = 0; row + i < rows; i++) words[i] = from[row + i];
  }
  return __builtin_convertvector(words, kiln_vector);
}

KILN_INLINE void put_words(int32_t *to, int64_t row, int64_t rows, centre_words words) {
  if (row + KILN_WIDTH <= rows) {
    memcpy(to + row, &words, sizeof words);
  } else {
    for (int i = 0; row + i < rows; i++) to[row + i] = words[i];
  }
}

/* The flags are constants, so that each kind of search is compiled on its own. */
typedef struct {
  const kiln_centre_task *task;
  const kiln_centre_panels *panels;
  int64_t first;
  double *packed; /* The tile's points, unless they are deeper than a slab. */
  bool weighs, screens;
} centre_tile;

KILN_INLINE void take_score(centre_tile tile, centre_lead *lead, kiln_vector score,
                            kiln_vector at) {
  const kiln_vector best = lead->best, second = lead->second;
  if (tile.weighs || tile.screens) {
    lead->second = if_less(score, best, best, if_less(score, second, score, second));
  }
  if (tile.weighs) {
    lead->second_at =
        if_less(score, best, lead->best_at, if_less(score, second, at, lead->second_at));
  }
  lead->best = if_less(score, best, score, best);
  lead->best_at = if_less(score, best, at, lead->best_at);
}

/* Takes the scores of at most `across` centres of a panel. That is a constant, and the compiler
 * drops the totals beyond it. A screen's first panel also finds the points' `squares`. */
KILN_INLINE void take_panel(centre_tile tile, int64_t centre, int across, const kiln_vector *own,
                            kiln_vector *squares, centre_lead *leads) {
  const kiln_centre_task *task = tile.task;
  const int64_t columns = task->points.columns;
  const double *panel =
      (tile.screens ? tile.panels->doubled : tile.panels->centres) + centre * columns;
  kiln_vector totals[KILN_ACROSS][KILN_DOWN];
#pragma GCC unroll 8
  for (int j = 0; j < KILN_ACROSS; j++) {
    totals[j][0] = totals[j][1] = kiln_splat(tile.screens ? tile.panels->squares[centre + j] : 0);
  }
  for (int64_t column = 0; column < columns; column += KILN_CENTRE_SLAB) {
    const int64_t depth = kiln_min(KILN_CENTRE_SLAB, columns - column);
    if (depth < columns) {
      pack_points(&task->points, tile.screens ? task->origin : NULL, tile.first,
                  kiln_min(KILN_TILE_ROWS, task->points.rows - tile.first), column, tile.packed);
    }
    for (int64_t k = 0; tile.screens && centre == 0 && k < depth; k++) {
      const double *values = tile.packed + k * KILN_TILE_ROWS;
      const kiln_vector upper = kiln_load(values), lower = kiln_load(values + KILN_WIDTH);
      squares[0] = kiln_add_product(squares[0], upper, upper * (1 - tile.panels->error));
      squares[1] = kiln_add_product(squares[1], lower, lower * (1 - tile.panels->error));
    }
    kiln_add_pairs(totals, tile.screens ? kiln_add_product : add_squared_gap, tile.packed,
                   KILN_TILE_ROWS, panel + column * KILN_ACROSS, KILN_ACROSS, depth);
  }
#pragma GCC unroll 8
  for (int j = 0; j < across; j++) {
    if (centre + j >= task->count) break;
    const kiln_vector at = kiln_splat((double)(centre + j + 1));
#pragma GCC unroll 2
    for (int i = 0; i < KILN_DOWN; i++) {
      kiln_vector score = tile.screens ? totals[j][i] + squares[i] : totals[j][i];
      if (tile.weighs) {
        score *= kiln_choose(at == own[i], kiln_splat(task->leaving[centre + j]),
                             kiln_splat(task->joining[centre + j]));
      }
      take_score(tile, &leads[i], score, at);
    }
  }
}

/* The best centre has |c|^2 <= 2 |x|^2 + 2 d, and a factor of at most 2. So its upper bound needs
 * only the point's square and its own score. */
KILN_INLINE bool is_decided(const centre_lead *lead, kiln_vector square, double error) {
  const kiln_vector size = square + kiln_choose(lead->best > 0, lead->best, kiln_splat(0));
  const kiln_mask leads = lead->second > lead->best + 16 * error * size + DBL_MIN / DBL_EPSILON;
  int64_t all = -1;
  for (int i = 0; i < KILN_WIDTH; i++) all &= leads[i];
  return all != 0;
}

KILN_INLINE void put_lead(centre_tile tile, int64_t row, const centre_lead *lead, kiln_vector own) {
  const kiln_centre_task *task = tile.task;
  kiln_vector chosen = lead->best_at;
  if (tile.weighs) {
    const kiln_mask stays = chosen == own;
    const kiln_vector gaps = (lead->second - lead->best) * task->unit * task->unit;
    const centre_words bits = (centre_words) __builtin_convertvector(gaps, centre_floats);
    put_words(task->margins, row, task->points.rows,
              bits | __builtin_convertvector(~stays, centre_words));
    chosen = kiln_choose(stays, lead->second_at, chosen);
  }
  put_words(task->chosen, row, task->points.rows, __builtin_convertvector(chosen, centre_words));
}

/* False if a screen leaves a point open. */
KILN_INLINE bool seek_tile(centre_tile tile) {
  const kiln_centre_task *task = tile.task;
  const centre_lead start = {kiln_splat(KILN_INF), kiln_splat(KILN_INF), kiln_splat(1),
                             kiln_splat(1)};
  centre_lead leads[KILN_DOWN] = {start, start};
  kiln_vector own[KILN_DOWN] = {{0}}, squares[KILN_DOWN] = {{0}};
  if (tile.weighs) {
    own[0] = load_words(task->points.clusters, tile.first, task->points.rows);
    own[1] = load_words(task->points.clusters, tile.first + KILN_WIDTH, task->points.rows);
  }
  int64_t centre = 0;
  for (; task->count - centre > KILN_ACROSS / 2; centre += KILN_ACROSS) {
    take_panel(tile, centre, KILN_ACROSS, own, squares, leads);
  }
  if (centre < task->count) take_panel(tile, centre, KILN_ACROSS / 2, own, squares, leads);
  if (tile.screens && !(is_decided(&leads[0], squares[0], tile.panels->error) &&
                        is_decided(&leads[1], squares[1], tile.panels->error))) {
    return false;
  }
  put_lead(tile, tile.first, &leads[0], own[0]);
  put_lead(tile, tile.first + KILN_WIDTH, &leads[1], own[1]);
  return true;
}

KILN_INLINE void seek_tiles(const kiln_centre_task *task, const kiln_centre_panels *panels,
                            int64_t first, int64_t rows, double *buffer, bool weighs) {
  const kiln_cloud *points = &task->points;
  const bool screens = panels->doubled != NULL, is_shallow = points->columns <= KILN_CENTRE_SLAB;
  if (is_shallow) pack_points(points, screens ? task->origin : NULL, first, rows, 0, buffer);
  for (int64_t row = 0; row < rows; row += KILN_TILE_ROWS) {
    double *packed = buffer + row * points->columns;
    if (screens && seek_tile((centre_tile){task, panels, first + row, packed, weighs, true}))
      continue;
    if (screens && is_shallow) {
      pack_points(points, NULL, first + row, kiln_min(KILN_TILE_ROWS, rows - row), 0, packed);
    }
    seek_tile((centre_tile){task, panels, first + row, packed, weighs, false});
  }
}

static void seek_centres(const kiln_centre_task *task, const kiln_centre_panels *panels,
                         int64_t first, int64_t rows, double *buffer) {
  if (task->points.clusters != NULL) {
    seek_tiles(task, panels, first, rows, buffer, true);
  } else {
    seek_tiles(task, panels, first, rows, buffer, false);
  }
}
