/* Hartigan's moves, one point at a time, on the host. */
#ifndef KILN_HARTIGAN_H
#define KILN_HARTIGAN_H

#include "core/node.h"

typedef struct {
  kiln_node *points;            /* A column for each. */
  kiln_node *clusters, *rivals; /* Each point's own, and the one other that it may join. */
  int64_t columns, count;
  const double *centres; /* columns x count */
  /* On the host. The first starts as a copy of `centres`. */
  double *new_centres, *sizes;
  int32_t *new_clusters;
  double gain; /* How far the sum of squares fell; 0 only if no point moved. */
} kiln_moves;

kiln_status kiln_move_in_turn(kiln_moves *job);

#endif
