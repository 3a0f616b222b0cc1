/* hclust(): a clustering under way, and the tree that it ends with. */
#ifndef KILN_MERGES_H
#define KILN_MERGES_H

#include "core/merge_tasks.h"
#include "core/node.h"

enum { KILN_CLUSTERING_ARRAYS = 5 };

/* The caller zeroes it, and sets `source`, `sizes`, and the task's `linkage` and `count`. */
typedef struct {
  kiln_node *source;   /* Of doubles. */
  const double *sizes; /* On the host. */
  kiln_merge_task task;
  kiln_node *arrays[KILN_CLUSTERING_ARRAYS];
  int32_t fault; /* A kiln_merge_fault. After one, only kiln_end_clustering() may follow. */
} kiln_clustering;

/* The parts of an "hclust" object, on the host. */
typedef struct {
  int32_t *merge, *order;
  double *height;
} kiln_tree;

/* Each of these can be tried again after a lack of memory. */
kiln_status kiln_start_clustering(kiln_clustering *clustering);
/* Makes the next batch of merges, which is short. `task.to` then says how many are done. */
kiln_status kiln_continue_clustering(kiln_clustering *clustering);
kiln_status kiln_read_tree(const kiln_clustering *clustering, kiln_tree tree);

/* Frees the arrays, at any stage. */
void kiln_end_clustering(kiln_clustering *clustering);

#endif
