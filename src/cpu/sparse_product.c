/* Sparse products and transposes. Each thread owns a stretch of the result, so that no sum depends
 * on how many there are. */
#include <stdlib.h>

#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/simd.h"
#include "cpu/simd_variants.h"

#define KILN_SPARSE_LOOPS kiln_sparse_baseline
#include "cpu/sparse_loops.h"

enum {
  MOST_STRETCHES = 64,
  SAMPLES = 511,
  LEAST_RUN = 8,     /* The entries that repay a search for them in their column. */
  PACKED_ROWS = 256, /* In one task. */
  AHEAD = 16
};

static const kiln_sparse_loops *chosen_loops(void) {
#ifdef KILN_X86_VARIANTS
  if (kiln_cpu_simd() != &kiln_simd_baseline) return &kiln_sparse_avx2;
#endif
  return &kiln_sparse_baseline;
}

/* Stretches of rows or of columns that take about the same work, one for each thread. */
typedef struct {
  int count;
  int32_t cuts[MOST_STRETCHES + 1];
} stretches;

static stretches cut_columns(const kiln_compressed *matrix, double cost) {
  const int64_t work = (int64_t)matrix->entries + matrix->columns;
  stretches cut = {.count = kiln_threads_for(cost * (double)work, MOST_STRETCHES)};
  for (int i = 1; i <= cut.count; i++) {
    int64_t low = cut.cuts[i - 1], high = matrix->columns;
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (matrix->starts[middle] + middle < work * i / cut.count) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    cut.cuts[i] = (int32_t)low;
  }
  return cut;
}

static int compare_rows(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

/* Every stretch searches every column, so short columns get few. */
static stretches cut_rows(const kiln_compressed *matrix, double cost) {
  const int64_t most = kiln_min(MOST_STRETCHES, matrix->entries / matrix->columns / LEAST_RUN);
  stretches cut = {.count = kiln_threads_for(cost * matrix->entries, most)};
  cut.cuts[cut.count] = matrix->rows;
  if (cut.count == 1) return cut;
  int32_t sample[SAMPLES];
  for (uint32_t i = 0; i < SAMPLES; i++) {
    const uint64_t share = (uint32_t)(i * 2654435769U); /* Steps of the golden ratio. */
    sample[i] = matrix->entry_rows[share * (uint64_t)matrix->entries >> 32];
  }
  qsort(sample, SAMPLES, sizeof *sample, compare_rows);
  for (int i = 1; i < cut.count; i++) cut.cuts[i] = sample[SAMPLES * i / cut.count];
  return cut;
}

/* `count` columns, and the same as `width` columns stored by rows. */
typedef struct {
  double *by_columns, *by_rows;
  int64_t rows;
  int count, width;
  bool unpacks;
} packing;

static void pack_rows(void *context, int64_t task, int thread) {
  (void)thread;
  const packing job = *(const packing *)context;
  const int64_t first = task * PACKED_ROWS, end = kiln_min(job.rows, first + PACKED_ROWS);
  for (int64_t column = 0; column < (job.unpacks ? job.count : job.width); column++) {
    double *packed = job.by_rows + column;
    for (int64_t row = first; row < end; row++) {
      if (job.unpacks) {
        job.by_columns[column * job.rows + row] = packed[row * job.width];
      } else {
        packed[row * job.width] = column < job.count ? job.by_columns[column * job.rows + row] : 0;
      }
    }
  }
}

static void repack(packing job) {
  const int64_t tasks = kiln_ceil_div(job.rows, PACKED_ROWS);
  kiln_parallel(kiln_threads_for(4 * (double)job.rows * job.width, tasks), tasks, pack_rows, &job);
}

typedef struct {
  kiln_sparse_panel panel;
  stretches cut;
  void (*loop)(const kiln_sparse_panel *panel, int32_t first, int32_t end);
} panel_job;

static void multiply_stretch(void *context, int64_t task, int thread) {
  (void)thread;
  const panel_job *job = context;
  job->loop(&job->panel, job->cut.cuts[task], job->cut.cuts[task + 1]);
}

static void multiply_panel(kiln_sparse_panel panel, bool transpose) {
  const double cost = 5 + panel.width;
  panel_job job = {panel,
                   transpose ? cut_columns(panel.matrix, cost) : cut_rows(panel.matrix, cost),
                   transpose ? chosen_loops()->gather : chosen_loops()->scatter};
  kiln_parallel(job.cut.count, job.cut.count, multiply_stretch, &job);
}

static int padded_width(int64_t count) {
  return count == 1 ? 1 : count <= 4 ? 4 : count <= 8 ? 8 : KILN_PANEL_WIDTH;
}

kiln_status kiln_cpu_multiply_sparse(kiln_device *device, const kiln_sparse_product *task) {
  const kiln_compressed *matrix = &task->matrix;
  const int64_t inner = task->transpose ? matrix->rows : matrix->columns;
  const int64_t outer = task->transpose ? matrix->columns : matrix->rows;
  const int64_t widest = task->width == 1 ? 0 : padded_width(task->width);
  const size_t bytes = (size_t)((inner + outer) * widest) * sizeof(double) + KILN_CACHE_LINE;
  void *room = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &room));
  double *packed = kiln_line_aligned(room);
  for (int64_t first = 0; first < task->width; first += KILN_PANEL_WIDTH) {
    const int count = (int)kiln_min(KILN_PANEL_WIDTH, task->width - first);
    const int width = padded_width(count);
    double *dense = (double *)task->dense + first * inner,
           *out = (double *)task->out + first * outer;
    if (width == 1) {
      multiply_panel((kiln_sparse_panel){matrix, dense, out, 1}, task->transpose);
      continue;
    }
    double *sums = packed + inner * width;
    repack((packing){dense, packed, inner, count, width, false});
    multiply_panel((kiln_sparse_panel){matrix, packed, sums, width}, task->transpose);
    repack((packing){out, sums, outer, count, width, true});
  }
  kiln_release(device, room, bytes);
  return KILN_OK;
}

typedef struct {
  const kiln_sparse_transposition *task;
  stretches cut;
} transposing_job;

static void transpose_stretch(void *context, int64_t stretch, int thread) {
  (void)thread;
  const transposing_job *job = context;
  const kiln_sparse_transposition task = *job->task;
  const int32_t first = job->cut.cuts[stretch], end = job->cut.cuts[stretch + 1];
  const int64_t size = (int64_t)kiln_type_size(task.matrix.type);
  for (int32_t column = 0; column < task.matrix.columns; column++) {
    const kiln_entry_run run = kiln_entries_between(&task.matrix, column, first, end);
    for (int64_t at = run.first; at < run.end; at++) {
      if (at + AHEAD < run.end) {
        const int32_t coming = task.cursors[task.matrix.entry_rows[at + AHEAD]];
        __builtin_prefetch(task.entry_rows + coming, 1);
        __builtin_prefetch((char *)task.values + coming * size, 1);
      }
      const int32_t place = task.cursors[task.matrix.entry_rows[at]]++;
      task.entry_rows[place] = column;
      if (task.matrix.type == KILN_DOUBLE) {
        ((double *)task.values)[place] = ((const double *)task.matrix.values)[at];
      } else {
        ((int32_t *)task.values)[place] = ((const int32_t *)task.matrix.values)[at];
      }
    }
  }
}

kiln_status kiln_cpu_transpose_sparse(kiln_device *device, const kiln_sparse_transposition *task) {
  (void)device;
  transposing_job job = {task, cut_rows(&task->matrix, 30)};
  kiln_parallel(job.cut.count, job.cut.count, transpose_stretch, &job);
  return KILN_OK;
}
