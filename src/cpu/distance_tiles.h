/* The inner loops of distances, for one instruction set. */
#ifndef KILN_DISTANCE_TILES_H
#define KILN_DISTANCE_TILES_H

#include "core/distance_tasks.h"

enum { KILN_FEW_ROWS = 16 };

typedef struct {
  int64_t first, count;
} kiln_span;

/* Some points by some queries. Each array has room for whole tiles. */
typedef struct {
  kiln_span points, queries;
  double *packed_points, *packed_queries;
  double *totals, *tallies; /* A column of `pitch` for each query. */
  int64_t pitch;
  bool has_totals, has_tallies;
} kiln_pair_block;

typedef struct {
  /* Adds the terms of as many columns as the block has room to pack. */
  void (*add_to_block)(const kiln_distance_task *task, kiln_pair_block *block, kiln_span columns);
  /* The totals and tallies over some columns, of a triangle of at most KILN_FEW_ROWS points. */
  void (*total_few_rows)(const kiln_distance_task *task, kiln_span columns, double *totals,
                         double *tallies);
  /* `tallies` may be null. Both inputs are read in whole vectors. */
  void (*finish)(const kiln_distance_task *task, const double *totals, const double *tallies,
                 int64_t count, double *distances);
  /* `squares` has room for whole groups. */
  void (*key_groups)(double *squares, int64_t count, int32_t *keys);
  /* The Euclidean distances of a group of points from a query. */
  void (*measure_group)(const kiln_distance_task *task, int64_t group, int64_t query,
                        double *distances);
} kiln_distance_loops;

#endif
