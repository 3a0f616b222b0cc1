/* Seeks the best centres for a block of points, a tile at a time. Needs vectors.h. */
#include "core/process.h"
#include "cpu/centres.h"

/* The two least scores of each lane, and their centres from 1. */
typedef struct {
  kiln_vector best, second, best_at, second_at;
} centre_lead;

KILN_INLINE kiln_vector add_squared_gap(kiln_vector total, kiln_vector a, kiln_vector b) {
  return total + (a - b) * (a - b);
}

/* Lays some columns of some rows out tile by tile. The last row fills up the last tile. */
static void pack_points(const kiln_points *points, int64_t first, int64_t rows, int64_t column,
                        int64_t depth, double *packed) {
  for (int64_t k = 0; k < depth; k++) {
    const double *from = points->values + first + (column + k) * points->stride;
    double *to = packed + k * KILN_TILE_ROWS;
    int64_t row = 0;
    for (; row + KILN_TILE_ROWS <= rows; row += KILN_TILE_ROWS, to += depth * KILN_TILE_ROWS) {
      kiln_put(to, kiln_load(from + row));
      kiln_put(to + KILN_WIDTH, kiln_load(from + row + KILN_WIDTH));
    }
    for (int i = 0; row < rows && i < KILN_TILE_ROWS; i++)
      to[i] = from[kiln_min(row + i, rows - 1)];
  }
}

KILN_INLINE void take_score(centre_lead *lead, kiln_vector score, kiln_vector at, bool weighs) {
  const kiln_mask is_best = score < lead->best;
  if (weighs) {
    const kiln_mask is_second = score < lead->second;
    lead->second = kiln_choose(is_best, lead->best, kiln_choose(is_second, score, lead->second));
    lead->second_at =
        kiln_choose(is_best, lead->best_at, kiln_choose(is_second, at, lead->second_at));
  }
  lead->best = kiln_choose(is_best, score, lead->best);
  lead->best_at = kiln_choose(is_best, at, lead->best_at);
}

typedef int32_t centre_words __attribute__((vector_size(KILN_WIDTH * sizeof(int32_t))));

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

KILN_INLINE void put_words(int32_t *to, int64_t row, int64_t rows, kiln_vector values) {
  const centre_words words = __builtin_convertvector(values, centre_words);
  if (row + KILN_WIDTH <= rows) {
    memcpy(to + row, &words, sizeof words);
  } else {
    for (int i = 0; row + i < rows; i++) to[row + i] = words[i];
  }
}

KILN_INLINE void put_rivals(const kiln_centre_task *task, int64_t row, const centre_lead *lead,
                            kiln_vector own) {
  const kiln_mask stays = lead->best_at == own;
  const kiln_vector gaps = (lead->second - lead->best) * task->unit * task->unit;
  int32_t margins[KILN_WIDTH];
  for (int i = 0; i < KILN_WIDTH; i++) margins[i] = kiln_margin(stays[i] != 0, (float)gaps[i]);
  if (row + KILN_WIDTH <= task->points.rows) {
    memcpy(task->margins + row, margins, sizeof margins);
  } else {
    for (int i = 0; row + i < task->points.rows; i++) task->margins[row + i] = margins[i];
  }
  put_words(task->chosen, row, task->points.rows,
            kiln_choose(stays, lead->second_at, lead->best_at));
}

/* `packed` holds the tile, unless that is deeper than a slab. */
KILN_INLINE void seek_tile(const kiln_centre_task *task, const double *panels, int64_t first,
                           double *packed, bool weighs) {
  const kiln_points *points = &task->points;
  const int64_t columns = points->columns;
  centre_lead leads[KILN_DOWN];
  kiln_vector own[KILN_DOWN] = {{0}};
  for (int i = 0; i < KILN_DOWN; i++) {
    leads[i] =
        (centre_lead){kiln_splat(KILN_INF), kiln_splat(KILN_INF), kiln_splat(1), kiln_splat(1)};
    if (weighs)
      own[i] = load_words(points->clusters, first + (int64_t)i * KILN_WIDTH, points->rows);
  }
  kiln_vector at = {0};
  for (int64_t centre = 0; centre < task->count; centre += KILN_ACROSS) {
    kiln_vector totals[KILN_ACROSS][KILN_DOWN];
#pragma GCC unroll 8
    for (int j = 0; j < KILN_ACROSS; j++) totals[j][0] = totals[j][1] = kiln_splat(0);
    for (int64_t column = 0; column < columns; column += KILN_CENTRE_SLAB) {
      const int64_t depth = kiln_min(KILN_CENTRE_SLAB, columns - column);
      if (depth < columns) {
        pack_points(points, first, kiln_min(KILN_TILE_ROWS, points->rows - first), column, depth,
                    packed);
      }
      kiln_add_pairs(totals, add_squared_gap, packed, KILN_TILE_ROWS,
                     panels + centre * columns + column * KILN_ACROSS, KILN_ACROSS, depth);
    }
#pragma GCC unroll 8
    for (int j = 0; j < KILN_ACROSS; j++) {
      if (centre + j >= task->count) break;
      at += 1;
#pragma GCC unroll 2
      for (int i = 0; i < KILN_DOWN; i++) {
        kiln_vector score = totals[j][i];
        if (weighs) {
          score *= kiln_choose(at == own[i], kiln_splat(task->leaving[centre + j]),
                               kiln_splat(task->joining[centre + j]));
        }
        take_score(&leads[i], score, at, weighs);
      }
    }
  }
#pragma GCC unroll 2
  for (int i = 0; i < KILN_DOWN; i++) {
    const int64_t row = first + (int64_t)i * KILN_WIDTH;
    if (weighs) {
      put_rivals(task, row, &leads[i], own[i]);
    } else {
      put_words(task->chosen, row, points->rows, leads[i].best_at);
    }
  }
}

static void seek_centres(const kiln_centre_task *task, const double *panels, int64_t first,
                         int64_t rows, double *packed) {
  const int64_t columns = task->points.columns;
  if (columns <= KILN_CENTRE_SLAB) pack_points(&task->points, first, rows, 0, columns, packed);
  for (int64_t row = 0; row < rows; row += KILN_TILE_ROWS) {
    if (task->points.clusters != NULL) {
      seek_tile(task, panels, first + row, packed + row * columns, true);
    } else {
      seek_tile(task, panels, first + row, packed + row * columns, false);
    }
  }
}
