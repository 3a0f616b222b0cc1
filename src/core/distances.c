#include "core/distances.h"

#include "core/evaluate.h"
#include "core/process.h"

static kiln_metric metric_for(const kiln_pairs *pairs) {
  const bool has_many = pairs->columns > KILN_FEW_COLUMNS;
  const double power = pairs->method == KILN_EUCLIDEAN ? 2 : pairs->power;
  if (pairs->method != KILN_EUCLIDEAN && pairs->method != KILN_MINKOWSKI) return pairs->method;
  if (power == 1) return KILN_MANHATTAN;
  if (power == 2) return has_many ? KILN_FUSED_EUCLIDEAN : KILN_EUCLIDEAN;
  const bool is_whole = power == floor(power) && power <= KILN_MOST_WHOLE_POWER;
  return has_many && is_whole ? KILN_WHOLE_POWER : KILN_MINKOWSKI;
}

static kiln_points rows_from(const kiln_node *x, int64_t columns, int64_t skipped) {
  const int64_t rows = x->length / columns;
  const char *first = (const char *)x->data + (size_t)skipped * kiln_type_size(x->type);
  return (kiln_points){first, rows - skipped, rows, x->type};
}

static kiln_status describe(const kiln_pairs *pairs, kiln_distance_form form,
                            kiln_distance_task *task) {
  KILN_TRY(kiln_compute(pairs->points));
  KILN_TRY(kiln_compute(pairs->queries));
  *task = (kiln_distance_task){.points = rows_from(pairs->points, pairs->columns, 0),
                               .queries = rows_from(pairs->queries, pairs->columns, pairs->skipped),
                               .columns = pairs->columns,
                               .metric = metric_for(pairs),
                               .power = pairs->power,
                               .form = form};
  task->queries.count = pairs->count;
  return KILN_OK;
}

static kiln_status run(const kiln_pairs *pairs, const kiln_distance_task *task, kiln_type type) {
  kiln_device *device = pairs->points->device;
  const double started_at = kiln_now();
  KILN_TRY(device->backend->distances(device, task));
  const size_t written = (size_t)kiln_results_before(task, pairs->count) * kiln_type_size(type);
  return kiln_log_kernel(device, "distances", (double)(kiln_node_bytes(pairs->points) + written),
                         started_at);
}

kiln_status kiln_fill_triangle(const kiln_pairs *pairs, kiln_node *triangle) {
  kiln_distance_task task;
  KILN_TRY(describe(pairs, KILN_TRIANGLE, &task));
  /* What is left of a triangle is the triangle of the later points. */
  task.out = (double *)triangle->data + kiln_results_before(&task, pairs->skipped);
  task.points = rows_from(pairs->points, pairs->columns, pairs->skipped);
  return run(pairs, &task, KILN_DOUBLE);
}

kiln_status kiln_measure_pairs(const kiln_pairs *pairs, kiln_distance_form form,
                               kiln_node **result) {
  kiln_distance_task task;
  KILN_TRY(describe(pairs, form, &task));
  const kiln_type type = form == KILN_GROUP_KEYS ? KILN_INTEGER : KILN_DOUBLE;
  const int64_t length = kiln_results_before(&task, pairs->count);
  KILN_TRY(kiln_new_stored(pairs->points->device, type, length, result));
  task.out = (*result)->data;
  return kiln_unless_failed(run(pairs, &task, type), result);
}

static kiln_status search_groups(const kiln_neighbour_search *search, kiln_node **results) {
  const kiln_pairs *pairs = &search->pairs;
  kiln_device *device = pairs->points->device;
  kiln_neighbour_task task = {.count = search->count,
                              .first_own = search->excludes_own ? pairs->skipped : -1};
  KILN_TRY(describe(pairs, KILN_GROUP_KEYS, &task.bounded));
  KILN_TRY(kiln_compute(search->keys));
  KILN_TRY(kiln_compute(search->likely_keys));
  KILN_TRY(kiln_new_stored(device, KILN_INTEGER, pairs->count * task.count, &results[0]));
  KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, pairs->count * task.count, &results[1]));
  task.bounded.out = search->keys->data;
  task.likely_keys = search->likely_keys->data;
  task.indices = results[0]->data;
  task.distances = results[1]->data;
  const double started_at = kiln_now();
  KILN_TRY(device->backend->neighbours(device, &task));
  return kiln_log_kernel(device, "neighbours", (double)kiln_node_bytes(search->keys), started_at);
}

kiln_status kiln_find_neighbours(const kiln_neighbour_search *search, kiln_node **results) {
  results[0] = results[1] = NULL;
  const kiln_status status = search_groups(search, results);
  return kiln_all_unless_failed(status, results, 2);
}
