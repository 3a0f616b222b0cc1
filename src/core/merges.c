#include "core/merges.h"

#include <stdlib.h>

#include "core/evaluate.h"
#include "core/process.h"
#include "core/transfer.h"

enum { DISTANCES, SIZES, ROWS, MERGES, FAULT };

/* A merge updates up to one distance for each cluster. */
enum { UPDATES_PER_BATCH = 1 << 24 };

static kiln_status allocate(kiln_clustering *clustering) {
  kiln_merge_task *task = &clustering->task;
  const int64_t lengths[KILN_CLUSTERING_ARRAYS] = {
      [DISTANCES] = clustering->source->length,
      [SIZES] = task->count,
      [ROWS] = task->count * (int64_t)(sizeof(kiln_merge_row) / sizeof(double)),
      [MERGES] = (task->count - 1) * (int64_t)(sizeof(kiln_merge_step) / sizeof(double)),
      [FAULT] = 1};
  kiln_node **arrays = clustering->arrays;
  for (int k = 0; k < KILN_CLUSTERING_ARRAYS; k++) {
    if (arrays[k] != NULL) continue;
    const kiln_type type = k == FAULT ? KILN_INTEGER : KILN_DOUBLE;
    KILN_TRY(kiln_new_stored(clustering->source->device, type, lengths[k], &arrays[k]));
  }
  task->distances = arrays[DISTANCES]->data;
  task->sizes = arrays[SIZES]->data;
  task->rows = arrays[ROWS]->data;
  task->merges = arrays[MERGES]->data;
  task->fault = arrays[FAULT]->data;
  return KILN_OK;
}

static kiln_status run(kiln_clustering *clustering, const kiln_merge_task *task, const char *name,
                       double distances_moved) {
  kiln_device *device = clustering->source->device;
  const kiln_backend *backend = device->backend;
  const double started_at = kiln_now();
  KILN_TRY(backend->agglomerate(device, task));
  KILN_TRY(backend->download(device, &clustering->fault, task->fault, sizeof clustering->fault));
  return kiln_log_kernel(device, name, distances_moved * sizeof(double), started_at);
}

kiln_status kiln_start_clustering(kiln_clustering *clustering) {
  kiln_node *source = clustering->source;
  kiln_device *device = source->device;
  KILN_TRY(allocate(clustering));
  kiln_merge_task task = clustering->task;
  /* Lazy distances, such as d^2, are stored only as the working copy. */
  if (!kiln_is_stored(source)) KILN_TRY(kiln_write(source, task.distances, KILN_DOUBLE, NULL));
  task.given = kiln_is_stored(source) ? source->data : task.distances;
  KILN_TRY(kiln_upload(clustering->arrays[SIZES], 0, task.count, clustering->sizes));
  KILN_TRY(device->backend->upload(device, task.fault, &clustering->fault, sizeof *task.fault));
  return run(clustering, &task, "nearest clusters", 2 * (double)source->length);
}

kiln_status kiln_continue_clustering(kiln_clustering *clustering) {
  kiln_merge_task task = clustering->task;
  task.from = task.to;
  const int64_t left = task.count - task.from;
  task.to += (int32_t)kiln_min(left - 1, kiln_ceil_div(UPDATES_PER_BATCH, task.count));
  KILN_TRY(run(clustering, &task, "merge clusters", 3 * (double)left * (task.to - task.from)));
  clustering->task = task;
  return KILN_OK;
}

/* A point is named by minus its number, and a union by its step, both from 1. A point goes to the
 * left of a union, and otherwise the lesser number does. */
static void name_branches(const kiln_merge_step *merges, int32_t steps, int32_t *names,
                          int32_t *left, int32_t *right) {
  for (int32_t k = 0; k <= steps; k++) names[k] = -(k + 1);
  for (int32_t step = 0; step < steps; step++) {
    const int32_t lower = names[merges[step].lower], upper = names[merges[step].upper];
    const bool swaps = lower > 0 && upper < lower;
    left[step] = swaps ? upper : lower;
    right[step] = swaps ? lower : upper;
    names[merges[step].lower] = step + 1;
  }
}

/* The points from left to right. `pending` has room for one branch for each. */
static void list_leaves(const int32_t *left, const int32_t *right, int32_t steps, int32_t *pending,
                        int32_t *order) {
  int32_t waiting = 0;
  pending[waiting++] = steps;
  while (waiting > 0) {
    int32_t branch = pending[--waiting];
    for (; branch > 0; branch = left[branch - 1]) pending[waiting++] = right[branch - 1];
    *order++ = -branch;
  }
}

kiln_status kiln_read_tree(const kiln_clustering *clustering, kiln_tree tree) {
  const int32_t steps = clustering->task.count - 1;
  kiln_merge_step *merges = malloc((size_t)steps * sizeof *merges);
  int32_t *work = malloc(((size_t)steps + 1) * sizeof *work);
  const bool has_room = merges != NULL && work != NULL;
  const kiln_status status =
      has_room ? kiln_download(clustering->arrays[MERGES], merges) : kiln_fail_host_memory();
  if (has_room && status == KILN_OK) {
    const bool is_squared = clustering->task.linkage == KILN_LINK_SQUARED_WARD;
    for (int32_t step = 0; step < steps; step++) {
      tree.height[step] = is_squared ? sqrt(merges[step].height) : merges[step].height;
    }
    name_branches(merges, steps, work, tree.merge, tree.merge + steps);
    list_leaves(tree.merge, tree.merge + steps, steps, work, tree.order);
  }
  free(merges);
  free(work);
  return status;
}

void kiln_end_clustering(kiln_clustering *clustering) {
  for (int k = 0; k < KILN_CLUSTERING_ARRAYS; k++) {
    kiln_drop(clustering->arrays[k]);
    clustering->arrays[k] = NULL;
  }
}
