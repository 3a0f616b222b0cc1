/* Copies, searches and sums over compressed columns. */
#include "core/column_tasks.h"
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"

enum { ENTRY_COST = 15, SEARCH_COST = 200 }; /* In the unit of the operation table. */
enum { SIDE_BY_SIDE = 8, COLUMN_GROUP = 16, AHEAD = 32, MOST_ROW_PARTS = 16 };

typedef struct {
  const kiln_column_task *task;
  kiln_running *sums; /* Of tiles, or of each row in each part. */
  int64_t parts;
} column_job;

static int64_t tile_end(const kiln_column_task *task, int64_t tile) {
  return kiln_min((tile + 1) * KILN_ENTRY_TILE, task->length);
}

KILN_INLINE void copy_runs(const kiln_column_task *task, int64_t tile, size_t size) {
  const int32_t *starts = task->x.starts;
  const char *values = task->x.values;
  char *out = task->out;
  const size_t end = (size_t)tile_end(task, tile);
  size_t at = (size_t)tile * KILN_ENTRY_TILE;
  for (size_t j = (size_t)kiln_column_of(starts, 0, task->x.columns - 1, (int64_t)at); at < end;
       j++) {
    const size_t stop = (size_t)kiln_min(starts[j + 1], (int64_t)end);
    if (task->op == KILN_COLUMNS_SPREAD && size == sizeof(double)) {
      const double value = ((const double *)task->x.values)[j];
#pragma omp simd
      for (size_t k = at; k < stop; k++) ((double *)task->out)[k] = value;
    } else if (task->op == KILN_COLUMNS_SPREAD) {
      const int32_t value = ((const int32_t *)task->x.values)[j];
#pragma omp simd
      for (size_t k = at; k < stop; k++) ((int32_t *)task->out)[k] = value;
    } else if (stop > at) {
      const size_t from = (size_t)task->indices[j] + (at - (size_t)starts[j]);
      memcpy(out + at * size, values + from * size, (stop - at) * size);
    }
    at = stop;
  }
}

static void copy_tile(void *context, int64_t tile, int thread) {
  (void)thread;
  const kiln_column_task *task = ((const column_job *)context)->task;
  if (task->x.type == KILN_DOUBLE) {
    copy_runs(task, tile, sizeof(double));
  } else {
    copy_runs(task, tile, sizeof(int32_t));
  }
}

static void locate_tile(void *context, int64_t tile, int thread) {
  (void)thread;
  const kiln_column_task *task = ((const column_job *)context)->task;
  const kiln_columns x = task->x;
  const int32_t *rows = task->y.rows, *columns = task->indices;
  const int64_t first = tile * KILN_ENTRY_TILE, end = tile_end(task, tile);
  int32_t found = 0;
  for (int64_t k = first; k < end; k++) {
    /* Cells often come in order, and the next then lies just after the last. */
    const int32_t from = found < 0 ? -found : found;
    const bool follows =
        k > first && from > 0 && columns[k] == columns[k - 1] && rows[k] > rows[k - 1];
    if (follows && x.starts[columns[k] + 1] - from >= SIDE_BY_SIDE &&
        x.rows[from + SIDE_BY_SIDE - 1] >= rows[k]) {
      int32_t at = from;
#pragma omp simd reduction(+ : at)
      for (int lane = 0; lane < SIDE_BY_SIDE; lane++) at += x.rows[from + lane] < rows[k];
      found = x.rows[at] == rows[k] ? at + 1 : -at;
    } else {
      found = kiln_locate(&x, rows[k], columns[k]);
    }
    ((int32_t *)task->out)[k] = found;
  }
}

KILN_INLINE kiln_running add_typed(kiln_running sum, const void *values, kiln_type type, bool na_rm,
                                   int64_t at, int64_t end) {
  if (end - at >= 2 * (int64_t)SIDE_BY_SIDE) {
    double high[SIDE_BY_SIDE] = {0}, low[SIDE_BY_SIDE] = {0};
    int64_t k = at;
    for (; k + SIDE_BY_SIDE <= end; k += SIDE_BY_SIDE) {
#pragma omp simd
      for (int lane = 0; lane < SIDE_BY_SIDE; lane++) {
        const double term = kiln_term(kiln_entry_value(values, type, k + lane), na_rm);
        kiln_add_exactly(&high[lane], &low[lane], term);
      }
    }
    kiln_running quick = sum;
    for (int lane = 0; lane < SIDE_BY_SIDE; lane++) {
      quick = kiln_add_sums(quick, (kiln_running){high[lane], low[lane], 1});
    }
    if (kiln_stepped_well(KILN_SCAN_SUM, quick)) {
      sum = quick;
      at = k;
    }
  }
  kiln_running quick = sum;
  for (int64_t k = at; k < end; k++) {
    quick = kiln_running_step(KILN_SCAN_SUM, quick,
                              kiln_term(kiln_entry_value(values, type, k), na_rm));
  }
  if (kiln_stepped_well(KILN_SCAN_SUM, quick)) return quick;
  for (; at < end; at++) {
    const double term = kiln_term(kiln_entry_value(values, type, at), na_rm);
    sum = kiln_running_add(KILN_SCAN_SUM, sum, term);
  }
  return sum;
}

KILN_INLINE kiln_running add_run(kiln_running sum, const kiln_column_task *task, int64_t at,
                                 int64_t end) {
  const void *values = task->x.values;
  if (task->x.type == KILN_FLOAT) return add_typed(sum, values, KILN_FLOAT, task->na_rm, at, end);
  if (task->x.type != KILN_DOUBLE)
    return add_typed(sum, values, KILN_LOGICAL, task->na_rm, at, end);
  return task->na_rm ? add_typed(sum, values, KILN_DOUBLE, true, at, end)
                     : add_typed(sum, values, KILN_DOUBLE, false, at, end);
}

static void sum_tile(void *context, int64_t tile, int thread) {
  (void)thread;
  const column_job *job = context;
  if (!kiln_is_inner_tile(&job->task->x, tile)) return;
  job->sums[tile] = add_run(kiln_running_start(KILN_SCAN_SUM), job->task, tile * KILN_ENTRY_TILE,
                            (tile + 1) * KILN_ENTRY_TILE);
}

static void sum_columns(void *context, int64_t group, int thread) {
  (void)thread;
  const column_job *job = context;
  const kiln_column_task task = *job->task;
  const int64_t last = kiln_min((group + 1) * COLUMN_GROUP, task.length);
  for (int64_t column = group * COLUMN_GROUP; column < last; column++) {
    const kiln_column_cut cut = kiln_cut_column(task.x.starts, column);
    kiln_running sum = add_run(kiln_running_start(KILN_SCAN_SUM), &task, cut.first, cut.head_end);
    for (int64_t at = cut.head_end; at < cut.tail; at += KILN_ENTRY_TILE) {
      sum = kiln_running_join(KILN_SCAN_SUM, sum, job->sums[at / KILN_ENTRY_TILE]);
    }
    if (cut.tail < cut.end) sum = add_run(sum, &task, cut.tail, cut.end);
    ((double *)task.out)[column] = kiln_running_value(KILN_SCAN_SUM, sum);
  }
}

KILN_INLINE void tally(const column_job *job, int64_t part, kiln_type type, bool na_rm,
                       bool is_careful) {
  const kiln_column_task task = *job->task;
  kiln_running *sums = job->sums + part * task.height;
  for (int32_t row = 0; row < task.height; row++) sums[row] = kiln_running_start(KILN_SCAN_SUM);
  const int64_t end = task.entries * (part + 1) / job->parts;
  for (int64_t at = task.entries * part / job->parts; at < end; at++) {
    if (at + AHEAD < end) __builtin_prefetch(&sums[task.x.rows[at + AHEAD]]);
    kiln_running *sum = &sums[task.x.rows[at]];
    const double term = kiln_term(kiln_entry_value(task.x.values, type, at), na_rm);
    if (is_careful) {
      *sum = kiln_running_add(KILN_SCAN_SUM, *sum, term);
    } else {
      kiln_add_exactly(&sum->high, &sum->low, term);
    }
  }
}

static void tally_part(void *context, int64_t part, int thread) {
  (void)thread;
  const column_job *job = context;
  const kiln_column_task *task = job->task;
  if (task->x.type == KILN_DOUBLE && !task->na_rm) {
    tally(job, part, KILN_DOUBLE, false, false);
  } else {
    tally(job, part, task->x.type, task->na_rm, false);
  }
  for (int64_t row = 0; row < task->height; row++) {
    if (kiln_stepped_well(KILN_SCAN_SUM, job->sums[part * task->height + row])) continue;
    tally(job, part, task->x.type, task->na_rm, true);
    break;
  }
}

static void finish_rows(void *context, int64_t tile, int thread) {
  (void)thread;
  const column_job *job = context;
  for (int64_t row = tile * KILN_ENTRY_TILE, end = tile_end(job->task, tile); row < end; row++) {
    kiln_running sum = job->sums[row];
    for (int64_t part = 1; part < job->parts; part++) {
      sum = kiln_running_join(KILN_SCAN_SUM, sum, job->sums[part * job->task->height + row]);
    }
    ((double *)job->task->out)[row] = kiln_running_value(KILN_SCAN_SUM, sum);
  }
}

static void share_out(column_job *job, kiln_task work, int64_t tasks, int64_t cost) {
  if (tasks > 0) kiln_parallel(kiln_threads_for((double)cost, tasks), tasks, work, job);
}

static kiln_status sum_lines(kiln_device *device, const kiln_column_task *task) {
  const bool by_row = task->op == KILN_COLUMNS_SUM_ROWS;
  const int64_t cost = (task->entries + task->length) * ENTRY_COST;
  column_job job = {task, NULL, by_row ? 1 : task->entries / KILN_ENTRY_TILE};
  /* The parts depend on the shape alone, and their tables stay small beside the entries. */
  while (by_row && job.parts < MOST_ROW_PARTS &&
         job.parts * job.parts * 8 * (task->length + KILN_ENTRY_TILE) <= task->entries) {
    job.parts *= 2;
  }
  const size_t bytes = (size_t)(job.parts * (by_row ? task->length : 1)) * sizeof(kiln_running);
  void *sums = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &sums));
  job.sums = sums;
  share_out(&job, by_row ? tally_part : sum_tile, job.parts, cost);
  if (by_row) {
    share_out(&job, finish_rows, kiln_ceil_div(task->length, KILN_ENTRY_TILE), cost);
  } else {
    share_out(&job, sum_columns, kiln_ceil_div(task->length, COLUMN_GROUP), cost);
  }
  kiln_release(device, sums, bytes);
  return KILN_OK;
}

kiln_status kiln_cpu_on_columns(kiln_device *device, const kiln_column_task *task) {
  if (task->op >= KILN_COLUMNS_COUNT_PRODUCT) return kiln_cpu_multiply_columns(device, task);
  if (task->op >= KILN_COLUMNS_SUM) return sum_lines(device, task);
  const bool locates = task->op == KILN_COLUMNS_LOCATE;
  column_job job = {task, NULL, 0};
  share_out(&job, locates ? locate_tile : copy_tile, kiln_ceil_div(task->length, KILN_ENTRY_TILE),
            task->length * (locates ? SEARCH_COST : ENTRY_COST));
  return KILN_OK;
}
