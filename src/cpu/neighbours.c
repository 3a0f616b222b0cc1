/* Each query's nearest points, from the groups that their keys do not rule out. */
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

/* Nearest first. */
typedef struct {
  double distances[KILN_MOST_NEIGHBOURS];
  int32_t indices[KILN_MOST_NEIGHBOURS];
} neighbour_list;

typedef struct {
  const kiln_neighbour_task *task;
  const kiln_distance_loops *loops;
} neighbour_job;

static void offer(neighbour_list *list, int count, double distance, int32_t index) {
  int at = count - 1;
  if (!kiln_is_nearer(distance, index, list->distances[at], list->indices[at])) return;
  for (; at > 0 && kiln_is_nearer(distance, index, list->distances[at - 1], list->indices[at - 1]);
       at--) {
    list->distances[at] = list->distances[at - 1];
    list->indices[at] = list->indices[at - 1];
  }
  list->distances[at] = distance;
  list->indices[at] = index;
}

/* Searches the groups whose keys are above `least`, and at most `most`. */
static void search_groups(const neighbour_job *job, int64_t query, int32_t least, int32_t most,
                          neighbour_list *list) {
  const kiln_neighbour_task *task = job->task;
  const kiln_distance_task *bounded = &task->bounded;
  const int32_t *keys = (const int32_t *)bounded->out + kiln_results_before(bounded, query);
  const int64_t own = task->first_own < 0 ? -1 : task->first_own + query;
  const int64_t groups = kiln_point_groups(bounded->points.count);
  int64_t limit = kiln_min(most, kiln_displacing_key(list->distances[task->count - 1]));
  for (int64_t group = 0; group < groups && limit > least; group++) {
    if (keys[group] > limit || keys[group] <= least) continue;
    double distances[KILN_POINT_GROUP];
    job->loops->measure_group(bounded, group, query, distances);
    const int64_t first = group * KILN_POINT_GROUP;
    for (int64_t i = 0; i < kiln_min(KILN_POINT_GROUP, bounded->points.count - first); i++) {
      if (first + i != own) offer(list, task->count, distances[i], (int32_t)(first + i));
    }
    limit = kiln_min(most, kiln_displacing_key(list->distances[task->count - 1]));
  }
}

static void search_for_query(void *context, int64_t query, int thread) {
  (void)thread;
  const neighbour_job *job = context;
  const kiln_neighbour_task *task = job->task;
  const int count = task->count;
  neighbour_list list;
  for (int i = 0; i < count; i++) {
    list.distances[i] = KILN_INF;
    list.indices[i] = 0;
  }
  search_groups(job, query, -1, task->likely_keys[query], &list);
  search_groups(job, query, task->likely_keys[query], INT32_MAX, &list);
  for (int i = 0; i < count; i++) {
    task->indices[query + i * task->bounded.queries.count] = list.indices[i] + 1;
    task->distances[query + i * task->bounded.queries.count] = list.distances[i];
  }
}

kiln_status kiln_cpu_neighbours(kiln_device *device, const kiln_neighbour_task *task) {
  (void)device;
  neighbour_job job = {task, kiln_cpu_tiles()->distances};
  const int64_t queries = task->bounded.queries.count;
  const double searched = (double)task->count * KILN_POINT_GROUP;
  const double work =
      searched * (double)(task->bounded.columns + 16) + (double)task->bounded.points.count / 4;
  kiln_parallel(kiln_threads_for(work * (double)queries, queries), queries, search_for_query, &job);
  return KILN_OK;
}
