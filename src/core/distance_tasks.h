/* What a back end is asked to do for dist() and gpu_knn(). No count is 0. Compiles as C and as
 * CUDA. */
#ifndef KILN_DISTANCE_TASKS_H
#define KILN_DISTANCE_TASKS_H

#include "core/backend.h"

/* Up to here terms are rounded and added as stats does it. That gives its very bits, and so its
 * ties, which decide hclust()'s merges. */
enum { KILN_FEW_COLUMNS = 16 };

/* FUSED_EUCLIDEAN and WHOLE_POWER round otherwise, and serve for more columns. */
#define KILN_METRICS(X)                                                                            \
  X(KILN_EUCLIDEAN)                                                                                \
  X(KILN_MAXIMUM)                                                                                  \
  X(KILN_MANHATTAN)                                                                                \
  X(KILN_CANBERRA)                                                                                 \
  X(KILN_BINARY)                                                                                   \
  X(KILN_MINKOWSKI)                                                                                \
  X(KILN_FUSED_EUCLIDEAN)                                                                          \
  X(KILN_WHOLE_POWER)
#define KILN_LIST_METRIC(metric) metric,
typedef enum { KILN_METRICS(KILN_LIST_METRIC) } kiln_metric;

enum { KILN_MOST_WHOLE_POWER = 7 };

/* A run of the rows of a matrix. */
typedef struct {
  const void *data;
  int64_t count, stride;
  kiln_type type;
} kiln_points;

enum { KILN_POINT_GROUP = 32, KILN_MOST_NEIGHBOURS = 1024 };

/* The result has a column for each query. It holds: */
typedef enum {
  KILN_TRIANGLE,  /* the distances of the later points; the queries are the leading points; */
  KILN_RECTANGLE, /* the distances of all points; */
  KILN_GROUP_KEYS /* for each group of finite points, at most the key of its least square. */
} kiln_distance_form;

struct kiln_distance_task {
  kiln_points points, queries;
  int64_t columns;
  kiln_metric metric;
  double power;
  kiln_distance_form form;
  void *out;
};

/* Finds each query's nearest points, and of equals the first. */
struct kiln_neighbour_task {
  kiln_distance_task bounded; /* It has been run, and gave group keys. */
  const int32_t *likely_keys; /* Groups up to a query's are searched first. That only saves time. */
  int32_t count;              /* At most KILN_MOST_NEIGHBOURS. */
  int64_t first_own;          /* The point that the first query is, and must not find; or -1. */
  int32_t *indices;           /* From 1. Both have a row for each query. */
  double *distances;
};

#ifdef __CUDACC__
#define KILN_ANYWHERE static __host__ __device__ __forceinline__
#else
#define KILN_ANYWHERE static inline
#endif

KILN_ANYWHERE int64_t kiln_point_groups(int64_t points) {
  return (points + KILN_POINT_GROUP - 1) / KILN_POINT_GROUP;
}

/* How many results come before those of a query. */
KILN_ANYWHERE int64_t kiln_results_before(const kiln_distance_task *task, int64_t query) {
  const int64_t points = task->points.count;
  if (task->form == KILN_GROUP_KEYS) return query * kiln_point_groups(points);
  return query * points - (task->form == KILN_TRIANGLE ? query * (query + 1) / 2 : 0);
}

KILN_ANYWHERE int64_t kiln_first_point(const kiln_distance_task *task, int64_t query) {
  return task->form == KILN_TRIANGLE ? query + 1 : 0;
}

KILN_INLINE int64_t kiln_pair_position(const kiln_distance_task *task, int64_t point,
                                       int64_t query) {
  return kiln_results_before(task, query) + point - kiln_first_point(task, query);
}

/* Few long rows are cut into at most so many parts, for as many workers. The parts' sums take less
 * room than the rows. Keys are never cut: the search for neighbours must round as they did. */
KILN_ANYWHERE int64_t kiln_part_columns(const kiln_distance_task *task, int64_t most_parts) {
  if (task->form == KILN_GROUP_KEYS) return task->columns;
  const int64_t even = (task->columns + most_parts - 1) / most_parts;
  const int64_t least = 256 + 4 * task->queries.count;
  return even > least ? even : least;
}

KILN_INLINE double kiln_coordinate(const kiln_points *points, int64_t row, int64_t column) {
  const int64_t at = row + column * points->stride;
  if (points->type == KILN_DOUBLE) return ((const double *)points->data)[at];
  if (points->type == KILN_FLOAT) return ((const float *)points->data)[at];
  return kiln_from_int(((const int32_t *)points->data)[at]);
}

KILN_INLINE double kiln_join_totals(kiln_metric metric, double a, double b) {
  return metric != KILN_MAXIMUM ? a + b : a > b ? a : b;
}

/* The high word, which orders squares as they are ordered, to six digits. */
KILN_INLINE int32_t kiln_square_key(double square) { return (int32_t)(kiln_bits(square) >> 32); }

/* The greatest key of a group that could displace a neighbour. Groups whose key is 0 are searched
 * in order, so nothing displaces a duplicate. */
KILN_INLINE int32_t kiln_displacing_key(double distance) {
  return distance == 0 ? -1 : kiln_square_key(distance * distance) + 1;
}

KILN_INLINE bool kiln_is_nearer(double distance, int32_t index, double other, int32_t other_index) {
  return distance < other || (distance == other && index < other_index);
}

#endif
