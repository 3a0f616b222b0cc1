/* The reduce pass. How the values are split depends on the shape alone, never on the threads or
 * the instruction set, so results repeat bit for bit. */
#include <stdlib.h>

#include "cpu/cpu.h"
#include "cpu/interpreter.h"

enum {
  SHORT_COLUMN = KILN_TILE / KILN_COLUMN_LANES, /* Up to here, each column is one lane. */
  LEAST_PART = 8192,                            /* Elements that repay a partial result. */
  ENOUGH_TASKS = 256
};

/* A task reduces one part of one group of rows or columns. */
typedef struct {
  const kiln_reduce_pass *pass;
  int64_t group_size, parts, part_span;
  kiln_state *partials; /* lanes x parts, if there are several parts. */
} job;

static void clear_lanes(kiln_worker *worker, kiln_reducer reducer, int count) {
  const kiln_state empty = kiln_empty_state(reducer);
  kiln_lanes *lanes = &worker->lanes;
  worker->simd->fill(lanes->high, empty.high, count);
  worker->simd->fill(lanes->low, empty.low, count);
  worker->simd->fill(lanes->extra, empty.extra, count);
  worker->simd->fill(lanes->extra_low, empty.extra_low, count);
  worker->simd->fill(lanes->missing, empty.missing, count);
  worker->simd->fill(lanes->na, empty.na, count);
}

/* Reduces a run of elements that cycles through `period` results, into lanes [0, period). */
static void reduce_cycle(kiln_worker *worker, kiln_reducer reducer, int64_t first, int64_t end,
                         int period) {
  const int width = period * (int)kiln_ceil_div(KILN_COLUMN_LANES, period);
  const int block = KILN_BLOCK / width * width;
  clear_lanes(worker, reducer, width);
  for (; first < end; first += block) {
    const int count = (int)kiln_min(block, end - first);
    const double *values = kiln_run_block(worker, first, count, NULL);
    worker->simd->accumulate(reducer, &worker->lanes, 0, width, values, count);
  }
  for (int lane = 0; lane < period; lane++) {
    kiln_state state = kiln_get_lane(&worker->lanes, lane);
    for (int other = lane + period; other < width; other += period) {
      const kiln_state more = kiln_get_lane(&worker->lanes, other);
      kiln_merge(reducer, &state, &more);
    }
    kiln_set_lane(&worker->lanes, lane, &state);
  }
}

/* Transposes whole columns into the tile, so that the vector loop runs across them. */
static void reduce_short_columns(kiln_worker *worker, kiln_reducer reducer, int64_t first, int rows,
                                 int columns) {
  int row = 0, column = 0;
  for (int done = 0; done < rows * columns; done += KILN_BLOCK) {
    const int count = (int)kiln_min(KILN_BLOCK, rows * columns - done);
    const double *values = kiln_run_block(worker, first + done, count, NULL);
    for (int i = 0; i < count; i++) {
      worker->tile[row * columns + column] = values[i];
      if (++row < rows) continue;
      row = 0;
      column++;
    }
  }
  clear_lanes(worker, reducer, columns);
  worker->simd->accumulate(reducer, &worker->lanes, 0, columns, worker->tile, rows * columns);
}

static void reduce_long_rows(kiln_worker *worker, kiln_reducer reducer, int64_t first,
                             int64_t all_rows, int rows, int64_t columns) {
  clear_lanes(worker, reducer, rows);
  for (int64_t column = 0; column < columns; column++, first += all_rows) {
    for (int row = 0; row < rows; row += KILN_BLOCK) {
      const int count = (int)kiln_min(KILN_BLOCK, rows - row);
      const double *values = kiln_run_block(worker, first + row, count, NULL);
      worker->simd->accumulate(reducer, &worker->lanes, row, count, values, count);
    }
  }
}

static void reduce_task(const void *context, int64_t task, kiln_worker *worker) {
  const job *work = context;
  const kiln_reduce_pass *pass = work->pass;
  const kiln_reducer reducer = pass->reduction.reducer;
  const int64_t span = pass->reduction.span;
  const int64_t part = task % work->parts;
  const int64_t lane = task / work->parts * work->group_size;
  const int count = (int)kiln_min(work->group_size, pass->lanes - lane);
  const int64_t from = part * work->part_span;
  const int64_t to = kiln_min(from + work->part_span, span);

  if (!pass->by_row && count > 1) {
    reduce_short_columns(worker, reducer, lane * span, (int)span, count);
  } else if (!pass->by_row) {
    reduce_cycle(worker, reducer, lane * span + from, lane * span + to, 1);
  } else if (pass->lanes <= KILN_BLOCK) {
    reduce_cycle(worker, reducer, from * count, to * count, count);
  } else {
    reduce_long_rows(worker, reducer, from * pass->lanes + lane, pass->lanes, count, to - from);
  }

  if (work->parts == 1) {
    worker->simd->store_results(&pass->reduction, lane, &worker->lanes, count);
    return;
  }
  for (int i = 0; i < count; i++) {
    work->partials[part * pass->lanes + lane + i] = kiln_get_lane(&worker->lanes, i);
  }
}

static void merge_parts(const job *work) {
  const kiln_reduce_pass *pass = work->pass;
  const kiln_reducer reducer = pass->reduction.reducer;
  for (int64_t lane = 0; lane < pass->lanes; lane++) {
    kiln_state state = kiln_empty_state(reducer);
    for (int64_t part = 0; part < work->parts; part++) {
      kiln_merge(reducer, &state, &work->partials[part * pass->lanes + lane]);
    }
    kiln_store_result(&pass->reduction, reducer, lane, &state);
  }
}

kiln_status kiln_cpu_reduce(kiln_device *device, const kiln_program *program,
                            const kiln_reduce_pass *pass, int flag_word) {
  const int64_t span = pass->reduction.span;
  job work = {.pass = pass, .group_size = 1};
  if (pass->by_row) {
    work.group_size = kiln_ceil_div(pass->lanes, kiln_ceil_div(pass->lanes, KILN_MAX_LANES));
  } else if (span <= SHORT_COLUMN) {
    work.group_size = kiln_min(KILN_TILE / span, KILN_BLOCK - 8);
  }
  const int64_t groups = kiln_ceil_div(pass->lanes, work.group_size);
  const int64_t least_span = kiln_max(LEAST_PART / work.group_size, SHORT_COLUMN);
  work.parts = kiln_min(kiln_ceil_div(span, least_span), kiln_ceil_div(ENOUGH_TASKS, groups));
  work.part_span = kiln_ceil_div(span, work.parts);
  work.parts = kiln_ceil_div(span, work.part_span);
  if (work.parts > 1) {
    work.partials = malloc((size_t)(pass->lanes * work.parts) * sizeof *work.partials);
    if (work.partials == NULL) return kiln_fail_host_memory();
  }
  const kiln_status status = kiln_run_tasks(program, pass->lanes * span, groups * work.parts,
                                            reduce_task, &work, &device->flags[flag_word]);
  if (status == KILN_OK && work.parts > 1) merge_parts(&work);
  free(work.partials);
  return status;
}
