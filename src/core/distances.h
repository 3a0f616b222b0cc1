/* Distances between the rows of matrices, and nearest neighbours, for a run of queries at a time.
 */
#ifndef KILN_DISTANCES_H
#define KILN_DISTANCES_H

#include "core/distance_tasks.h"
#include "core/node.h"

typedef struct {
  kiln_node *points, *queries; /* Matrices of any real type. For a triangle they are one. */
  int64_t columns;
  int64_t skipped, count; /* The run of queries. */
  kiln_metric method;     /* One of stats' six. */
  double power;
} kiln_pairs;

/* Fills the run's columns of the triangle of all points, in place. */
kiln_status kiln_fill_triangle(const kiln_pairs *pairs, kiln_node *triangle);

/* A rectangle or group keys. */
kiln_status kiln_measure_pairs(const kiln_pairs *pairs, kiln_distance_form form,
                               kiln_node **result);

typedef struct {
  kiln_pairs pairs;
  kiln_node *keys, *likely_keys; /* Both integer. */
  int32_t count;
  bool excludes_own;
} kiln_neighbour_search;

/* Makes the indices in results[0], and the distances in results[1]. */
kiln_status kiln_find_neighbours(const kiln_neighbour_search *search, kiln_node **results);

#endif
