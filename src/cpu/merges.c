/* hclust() on the CPU. A merge reads two columns of the triangle, at a cache miss for each entry,
 * so most of the time goes in waiting for memory. */
#include <stdlib.h>

#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum {
  ROWS_AHEAD = 24,       /* Of the row in hand, for prefetching. */
  ROWS_PER_THREAD = 1024 /* Fewer do not repay a barrier at each merge. */
};

/* Threads that have kept the first one waiting so long in a batch have no cores of their own. */
static const double most_seconds_lost = 2e-3;

typedef struct {
  const kiln_merge_task *task;
  const kiln_tiles *loops;
  double *penalties; /* Infinite for an absorbed cluster, and otherwise 0. */
  double *least;     /* Each row's first distance. */
  int32_t *live, live_count;
  kiln_union joined;
  int32_t lower_place, upper_place; /* In `live`. */
  int parts;
  double first_part_seconds;
} merging;

static double *entry(const kiln_merge_task *task, int32_t row, int32_t later) {
  return task->distances + (kiln_row_origin(task->count, row) + later);
}

static void search(const merging *job, int32_t k) {
  const kiln_merge_task *task = job->task;
  task->rows[k] = job->loops->search_row(entry(task, k, k + 1), job->penalties + k + 1, k + 1,
                                         task->count - k - 1);
  job->least[k] = task->rows[k].first.distance;
}

static void start_row(const merging *job, int32_t k) {
  const kiln_merge_task *task = job->task;
  double *values = entry(task, k, k + 1);
  if (!job->loops->copy_distances(values, task->given + (values - task->distances),
                                  task->count - k - 1, task->linkage == KILN_LINK_SQUARED_WARD)) {
    __atomic_store_n(task->fault, KILN_MERGES_NOT_FINITE, __ATOMIC_RELAXED);
  }
  search(job, k);
}

/* A long row and a short one, so that the tasks are equal. */
static void start_two_rows(void *context, int64_t k, int thread) {
  (void)thread;
  const merging *job = context;
  const int32_t opposite = job->task->count - 1 - (int32_t)k;
  start_row(job, (int32_t)k);
  if (opposite != k) start_row(job, opposite);
}

static void update_before(const merging *job, int32_t from, int32_t to) {
  const kiln_merge_task task = *job->task;
  const kiln_union joined = job->joined;
  const int32_t lower = joined.merge.lower, upper = joined.merge.upper;
  for (int32_t place = from; place < to; place++) {
    if (to - place > ROWS_AHEAD) {
      __builtin_prefetch(entry(&task, job->live[place + ROWS_AHEAD], lower));
      __builtin_prefetch(entry(&task, job->live[place + ROWS_AHEAD], upper));
    }
    const int32_t k = job->live[place];
    const double a = *entry(&task, k, lower), b = *entry(&task, k, upper);
    const double linked = kiln_linked(task.linkage, &joined, a, b, task.sizes[k]);
    kiln_merge_row *row = &task.rows[k];
    if (kiln_may_hide_partner(row, a, b, linked)) search(job, k);
    *entry(&task, k, lower) = linked;
    kiln_replace_entries(row, joined.merge, linked);
    job->least[k] = row->first.distance;
  }
}

static void update_between(const merging *job, int32_t from, int32_t to) {
  const kiln_merge_task task = *job->task;
  const kiln_union joined = job->joined;
  const int32_t lower = joined.merge.lower, upper = joined.merge.upper;
  for (int32_t place = from; place < to; place++) {
    if (to - place > 2 * ROWS_AHEAD) {
      __builtin_prefetch(entry(&task, job->live[place + 2 * ROWS_AHEAD], upper));
    }
    const int32_t k = job->live[place];
    double *a = entry(&task, lower, k);
    *a = kiln_linked(task.linkage, &joined, *a, *entry(&task, k, upper), task.sizes[k]);
    kiln_lose_entry(&task.rows[k], joined.merge);
    job->least[k] = task.rows[k].first.distance;
  }
}

/* These lie side by side, so it is cheaper to update the absorbed ones too than to skip them. */
static void update_after(const merging *job, int32_t from, int32_t to) {
  const kiln_merge_task *task = job->task;
  const kiln_merge_step merge = job->joined.merge;
  job->loops->link_rows(task->linkage, &job->joined, entry(task, merge.lower, from),
                        entry(task, merge.upper, from), task->sizes + from, to - from);
}

static void update_share(void (*update)(const merging *, int32_t, int32_t), const merging *job,
                         int64_t part, int64_t from, int64_t to) {
  update(job, (int32_t)(from + (to - from) * part / job->parts),
         (int32_t)(from + (to - from) * (part + 1) / job->parts));
}

static void update_part(void *context, int64_t part, int thread) {
  (void)thread;
  merging *job = context;
  const bool is_timed = part == 0 && job->parts > 1;
  const double started_at = is_timed ? kiln_now() : 0;
  update_share(update_before, job, part, 0, job->lower_place);
  update_share(update_between, job, part, job->lower_place + 1, job->upper_place);
  update_share(update_after, job, part, job->joined.merge.upper + 1, job->task->count);
  if (is_timed) job->first_part_seconds = kiln_now() - started_at;
}

static int32_t place_of(const merging *job, int32_t cluster) {
  int32_t low = 0, high = job->live_count - 1;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (job->live[middle] < cluster) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* False if no finite distance is left. */
static bool choose_pair(merging *job) {
  const kiln_merge_task *task = job->task;
  for (;;) {
    const kiln_neighbour best =
        job->loops->search_row(job->least, job->penalties, 0, task->count).first;
    if (best.at == KILN_NO_CLUSTER) return false;
    const int32_t partner = task->rows[best.at].partner;
    if (partner != KILN_NO_CLUSTER) {
      job->joined = (kiln_union){
          {best.distance, best.at, partner}, task->sizes[best.at], task->sizes[partner]};
      job->lower_place = place_of(job, best.at);
      job->upper_place = place_of(job, partner);
      return true;
    }
    search(job, best.at);
  }
}

static void absorb_upper(merging *job) {
  const kiln_merge_task *task = job->task;
  const kiln_merge_step merge = job->joined.merge;
  task->sizes[merge.lower] += task->sizes[merge.upper];
  task->rows[merge.upper].is_absorbed = true;
  job->penalties[merge.upper] = KILN_INF;
  int32_t *gap = job->live + job->upper_place;
  memmove(gap, gap + 1, (size_t)(--job->live_count - job->upper_place) * sizeof *gap);
  search(job, merge.lower);
}

static void merge_batch(merging *job) {
  const kiln_merge_task *task = job->task;
  for (int32_t k = 0; k < task->count; k++) {
    job->least[k] = task->rows[k].first.distance;
    job->penalties[k] = task->rows[k].is_absorbed ? KILN_INF : 0;
    if (!task->rows[k].is_absorbed) job->live[job->live_count++] = k;
  }
  /* The team keeps one size, since OpenMP would end and start threads at each change. */
  const int team = (int)kiln_max(1, kiln_min(job->live_count / ROWS_PER_THREAD, kiln_threads()));
  double seconds_lost = 0;
  for (int32_t step = task->from; step < task->to; step++) {
    if (!choose_pair(job)) {
      *task->fault = KILN_MERGES_STUCK;
      return;
    }
    task->merges[step] = job->joined.merge;
    const bool shares = job->upper_place >= ROWS_PER_THREAD && seconds_lost < most_seconds_lost;
    job->parts = shares ? team : 1;
    const double started_at = job->parts > 1 ? kiln_now() : 0;
    kiln_parallel(job->parts, job->parts, update_part, job);
    if (job->parts > 1) seconds_lost += kiln_now() - started_at - team * job->first_part_seconds;
    absorb_upper(job);
  }
}

kiln_status kiln_cpu_agglomerate(kiln_device *device, const kiln_merge_task *task) {
  (void)device;
  const size_t count = (size_t)task->count;
  double *work = calloc(count, 2 * sizeof(double) + sizeof(int32_t));
  if (work == NULL) return kiln_fail_host_memory();
  merging job = {.task = task,
                 .loops = kiln_cpu_tiles(),
                 .penalties = work,
                 .least = work + count,
                 .live = (int32_t *)(work + 2 * count)};
  if (task->given != NULL) {
    const int64_t tasks = kiln_ceil_div(task->count, 2);
    kiln_parallel(kiln_threads_for((double)count * (double)count, tasks), tasks, start_two_rows,
                  &job);
  } else {
    merge_batch(&job);
  }
  free(work);
  return KILN_OK;
}
