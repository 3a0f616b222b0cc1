/* Agglomerative clustering: the task, and the rules that both back ends follow. Compiles as C and
 * as CUDA.
 *
 * Clusters are numbered from 0, and a union takes the lower of its two numbers. Row k of the
 * triangle holds the distances from cluster k to the later ones. Each row has a partner at its
 * least distance, and the first row with the least of those merges next.
 *
 * Ties go as in stats. A row's partner is the first at its least distance when it is chosen, and is
 * chosen again only when it merges or something comes strictly nearer. A search of the row at each
 * such time would make the work cubic on some data, so a row keeps a runner-up, and when that is
 * gone too, only a bound. It is searched when the bound is the least of all, or before an update
 * that could hide which partner it had. */
#ifndef KILN_MERGE_TASKS_H
#define KILN_MERGE_TASKS_H

#include "core/backend.h"
#include "core/value.h"

/* In the order of `linkages` in R/hclust.R. */
typedef enum {
  KILN_LINK_WARD,
  KILN_LINK_SQUARED_WARD,
  KILN_LINK_SINGLE,
  KILN_LINK_COMPLETE,
  KILN_LINK_AVERAGE,
  KILN_LINK_MCQUITTY,
  KILN_LINK_MEDIAN,
  KILN_LINK_CENTROID
} kiln_linkage;

enum { KILN_NO_CLUSTER = INT32_MAX };

/* An entry of a row. These are ordered by distance, and then by place. */
typedef struct {
  double distance;
  int32_t at;
  bool is_bound; /* The entry has gone, but none that it stands for comes before it. */
} kiln_neighbour;

typedef struct {
  kiln_neighbour first, second;
  int32_t partner; /* KILN_NO_CLUSTER until a search finds the first entry, which it then is. */
  bool is_absorbed;
} kiln_merge_row;

typedef struct {
  double height;
  int32_t lower, upper;
} kiln_merge_step;

typedef enum {
  KILN_MERGES_SOUND,
  KILN_MERGES_NOT_FINITE, /* Of the distances that were given. */
  KILN_MERGES_STUCK       /* No finite distance is left. */
} kiln_merge_fault;

/* With `given`, fills `distances` and `rows`. Without, makes merges `from` up to `to`. */
struct kiln_merge_task {
  kiln_linkage linkage;
  int32_t count, from, to;
  const double *given; /* May be `distances`. */
  double *distances, *sizes;
  kiln_merge_row *rows;
  kiln_merge_step *merges;
  int32_t *fault; /* Written only if there is one. */
};

/* What a merge's updates share. */
typedef struct {
  kiln_merge_step merge;
  double lower_size, upper_size;
} kiln_union;

/* The distance from `row` to a later cluster lies at this plus that cluster's number. */
KILN_INLINE int64_t kiln_row_origin(int64_t count, int64_t row) {
  return (row * (2 * count - row - 3) >> 1) - 1;
}

/* Lance and Williams's distance to a union, from a cluster of this `size` that lay `a` from its
 * lower part and `b` from its upper. The order of operations gives the roundings of stats. */
KILN_INLINE double kiln_linked(kiln_linkage linkage, const kiln_union *joined, double a, double b,
                               double size) {
  const double p = joined->lower_size, q = joined->upper_size, height = joined->merge.height;
  switch (linkage) {
  case KILN_LINK_SINGLE:
    return b < a ? b : a;
  case KILN_LINK_COMPLETE:
    return b > a ? b : a;
  case KILN_LINK_AVERAGE:
    return (p * a + q * b) / (p + q);
  case KILN_LINK_MCQUITTY:
    return (a + b) / 2;
  case KILN_LINK_MEDIAN:
    return (a + b - height / 2) / 2;
  case KILN_LINK_CENTROID:
    return (p * a + q * b - p * q * height / (p + q)) / (p + q);
  default:
    return ((p + size) * a + (q + size) * b - size * height) / (p + q + size);
  }
}

KILN_INLINE kiln_merge_row kiln_empty_row(void) {
  const kiln_neighbour none = {KILN_INF, KILN_NO_CLUSTER, false};
  const kiln_merge_row row = {none, none, KILN_NO_CLUSTER, false};
  return row;
}

KILN_INLINE bool kiln_is_no_later(double distance, int32_t at, kiln_neighbour other) {
  return distance < other.distance || (distance == other.distance && at <= other.at);
}

KILN_INLINE void kiln_add_entry(kiln_merge_row *row, double distance, int32_t at) {
  if (!kiln_is_no_later(distance, at, row->second)) return;
  const kiln_neighbour entry = {distance, at, false};
  if (kiln_is_no_later(distance, at, row->first)) {
    row->second = row->first;
    row->first = entry;
  } else {
    row->second = entry;
  }
}

KILN_INLINE void kiln_drop_entry(kiln_merge_row *row, int32_t at) {
  if (row->partner == at) row->partner = KILN_NO_CLUSTER;
  if (row->first.at == at && !row->first.is_bound) {
    row->first = row->second;
    row->second.is_bound = true;
  } else if (row->second.at == at) {
    row->second.is_bound = true;
  }
}

KILN_INLINE void kiln_choose_partner(kiln_merge_row *row) {
  if (row->partner == KILN_NO_CLUSTER && !row->first.is_bound) row->partner = row->first.at;
}

/* Whether a row must be searched before its entries `a` and `b` become `linked`. That might tie
 * with an unknown partner and lie before it, and a later search would then find the wrong one. */
KILN_INLINE bool kiln_may_hide_partner(const kiln_merge_row *row, double a, double b,
                                       double linked) {
  return row->partner == KILN_NO_CLUSTER && linked < a && linked <= b &&
         linked >= row->first.distance;
}

/* For a row before both parts of a merge. */
KILN_INLINE void kiln_replace_entries(kiln_merge_row *row, kiln_merge_step merge, double linked) {
  if (linked < row->first.distance) row->partner = KILN_NO_CLUSTER;
  kiln_drop_entry(row, merge.lower);
  kiln_drop_entry(row, merge.upper);
  kiln_add_entry(row, linked, merge.lower);
  kiln_choose_partner(row);
}

/* For a row between them. */
KILN_INLINE void kiln_lose_entry(kiln_merge_row *row, kiln_merge_step merge) {
  kiln_drop_entry(row, merge.upper);
  kiln_choose_partner(row);
}

#endif
