/* What a back end is told about points and their centres. */
#ifndef KILN_CENTRE_TASKS_H
#define KILN_CENTRE_TASKS_H

#include "core/backend.h"

/* Finite rows of a matrix. Clusters count from 1. */
typedef struct {
  const double *values;
  int64_t rows, columns, stride;
  const int32_t *clusters;
} kiln_cloud;

/* A point's score for a centre is the sum of its squared differences, column by column, with no
 * fused step: the very number that stats compares. Of equal scores the first wins, and a centre of
 * NaN never does.
 *
 * Without `points.clusters`, each point's best centre is chosen. With them, a score is multiplied
 * by the centre's factor: that of leaving for the point's own, else that of joining. Then the best
 * of the others is chosen, and there are at least two. */
struct kiln_centre_task {
  kiln_cloud points;
  int64_t count;
  const double *centres;           /* count x columns */
  const double *joining, *leaving; /* From 1/2 to 1, and from 0 to 2. */
  /* (points - origin) * unit is of a size that suits float32. The unit is a power of two. */
  const double *origin;
  double unit;
  int32_t *chosen;
  /* With clusters: -1 for a point that is better off elsewhere. Else the bits of a float32, so that
   * they rise with it: about how far its own score leads the next, in the task's unit. */
  int32_t *margins;
  /* Without: set to 1 if a point's second centre may be at most `slack` farther than its best. A
   * back end that always tallies in order need not look. */
  int32_t *is_close;
  double slack;
};

/* Fills a table of `count` rows: the clusters' sizes, and then their sums for each column. With
 * `centres` the sums are of the differences from those, and sums of their squares follow. */
struct kiln_tally_task {
  kiln_cloud points;
  int64_t count;
  const double *centres;
  bool in_order; /* Each sum must be rounded as in one loop down the rows. */
  double *table;
};

static inline int64_t kiln_tally_length(const kiln_tally_task *task) {
  return task->count * (1 + task->points.columns * (task->centres != NULL ? 2 : 1));
}

#endif
