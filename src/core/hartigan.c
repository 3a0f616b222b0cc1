#include "core/hartigan.h"

#include <float.h>
#include <stdlib.h>

#include "core/process.h"
#include "core/transfer.h"

enum {
  MOST_SWEEPS = 12,
  BORDER_SHARE = 4,  /* One point in so many belongs to the border. */
  LEAST_BORDER = 64, /* Fewer points are not worth setting apart. */
  SAMPLE = 128
};

typedef struct {
  int32_t at, cluster, rival; /* All from 0. */
  double margin;              /* What its move would add to the sum of squares. */
} mover;

typedef struct {
  kiln_moves *job;
  const double *points;
  /* The members' differences from their first centres, added up. Steps that were added to a centre
   * itself would be lost to its rounding, far from the origin. */
  double *drifts;
  double *joining, *leaving;
} mover_state;

static double squared_distance(const double *a, const double *b, int64_t columns) {
  enum { CHAINS = 8 };
  double sum = 0;
  int64_t k = 0;
  if (columns >= CHAINS) {
    double sums[CHAINS] = {0};
    for (; k + CHAINS <= columns; k += CHAINS) {
#pragma GCC unroll 8
      for (int i = 0; i < CHAINS; i++) sums[i] += (a[k + i] - b[k + i]) * (a[k + i] - b[k + i]);
    }
    for (int i = 0; i < CHAINS; i++) sum += sums[i];
  }
  for (; k < columns; k++) sum += (a[k] - b[k]) * (a[k] - b[k]);
  return sum;
}

/* How far the roundings of a squared distance, and of its centre, can reach. It is taken column by
 * column, so that a far cluster or column holds up no other. */
static double rounding_of(const double *point, const double *centre, int64_t columns) {
  double sum = 0;
  for (int64_t k = 0; k < columns; k++) {
    const double gap = fabs(point[k] - centre[k]);
    sum += gap * ((double)columns * gap + fabs(point[k]));
  }
  return 4 * DBL_EPSILON * sum;
}

static void set_factors(const mover_state *state, int64_t cluster) {
  const double size = state->job->sizes[cluster];
  state->joining[cluster] = size / (size + 1);
  state->leaving[cluster] = size > 1 ? size / (size - 1) : 0;
}

/* The point joins for a `sign` of 1, and leaves for -1. */
static void shift_centre(const mover_state *state, int64_t cluster, const double *point,
                         double sign) {
  const kiln_moves *job = state->job;
  job->sizes[cluster] += sign;
  set_factors(state, cluster);
  const double share = 1 / job->sizes[cluster];
  for (int64_t k = 0, at = cluster * job->columns; k < job->columns; k++, at++) {
    state->drifts[at] += sign * (point[k] - job->centres[at]);
    job->new_centres[at] = job->centres[at] + state->drifts[at] * share;
  }
}

/* Gives the number of moves. */
static int64_t sweep(const mover_state *state, mover *movers, int64_t length) {
  kiln_moves *job = state->job;
  const int64_t columns = job->columns;
  int64_t moved = 0;
  for (mover *one = movers; one < movers + length; one++) {
    const int32_t from = one->cluster, to = one->rival;
    const double *point = state->points + one->at * columns;
    const double *own = job->new_centres + from * columns, *other = job->new_centres + to * columns;
    const double gain = squared_distance(point, own, columns) * state->leaving[from] -
                        squared_distance(point, other, columns) * state->joining[to];
    one->margin = fabs(gain);
    if (gain <= 0) continue;
    if (gain <= rounding_of(point, own, columns) + rounding_of(point, other, columns)) continue;
    shift_centre(state, from, point, -1);
    shift_centre(state, to, point, 1);
    one->cluster = to;
    one->rival = from;
    job->gain += gain;
    moved++;
  }
  return moved;
}

static int compare_doubles(const void *a, const void *b) {
  const double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

/* Brings the points with the least margins to the front, and counts them. */
static int64_t gather_border(mover *movers, int64_t length) {
  double sample[SAMPLE];
  for (int i = 0; i < SAMPLE; i++) sample[i] = movers[i * length / SAMPLE].margin;
  qsort(sample, SAMPLE, sizeof *sample, compare_doubles);
  int64_t found = 0;
  for (int64_t i = 0; i < length && found < length / 2; i++) {
    if (movers[i].margin >= sample[SAMPLE / BORDER_SHARE]) continue;
    const mover displaced = movers[found];
    movers[found++] = movers[i];
    movers[i] = displaced;
  }
  return found;
}

/* Sweeps until the moves die down. Between sweeps the border is settled among itself, in the same
 * way. Each level has at most half of the points, and all share the `visits` that are left. */
static void settle(const mover_state *state, mover *movers, /* NOLINT(misc-no-recursion) */
                   int64_t length, int64_t *visits) {
  int64_t most = 0;
  for (int round = 0; round<MOST_SWEEPS && * visits> 0; round++) {
    const int64_t moved = sweep(state, movers, length);
    *visits -= length;
    most = kiln_max(most, moved);
    if (moved * 8 <= most) return;
    if (length >= (int64_t)BORDER_SHARE * LEAST_BORDER && moved * 4 * BORDER_SHARE < length) {
      settle(state, movers, gather_border(movers, length), visits);
    }
  }
}

static kiln_status move(kiln_moves *job, double *numbers, mover *movers) {
  const int64_t length = job->clusters->length, cells = job->count * job->columns;
  double *points = numbers + cells + 2 * job->count;
  const mover_state state = {job, points, numbers, numbers + cells, numbers + cells + job->count};
  KILN_TRY(kiln_download(job->points, points));
  KILN_TRY(kiln_download(job->rivals, job->new_clusters));
  for (int32_t i = 0; i < length; i++) movers[i] = (mover){i, 0, job->new_clusters[i] - 1, 0};
  KILN_TRY(kiln_download(job->clusters, job->new_clusters));
  for (int32_t i = 0; i < length; i++) movers[i].cluster = job->new_clusters[i] - 1;

  memset(state.drifts, 0, (size_t)cells * sizeof(double));
  for (int64_t cluster = 0; cluster < job->count; cluster++) set_factors(&state, cluster);
  int64_t visits = MOST_SWEEPS * length;
  settle(&state, movers, length, &visits);
  for (int64_t i = 0; i < length; i++) job->new_clusters[movers[i].at] = movers[i].cluster + 1;
  return KILN_OK;
}

kiln_status kiln_move_in_turn(kiln_moves *job) {
  const int64_t doubles = job->points->length + job->count * (job->columns + 2);
  double *numbers = malloc((size_t)doubles * sizeof *numbers);
  mover *movers = malloc((size_t)job->clusters->length * sizeof *movers);
  const kiln_status status =
      numbers != NULL && movers != NULL ? move(job, numbers, movers) : kiln_fail_host_memory();
  free(numbers);
  free(movers);
  return status;
}
