/* The passes of k-means. Sums are always in order. */
#include "cpu/centres.h"

#include <float.h>

#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum { BLOCK_VALUES = 1 << 13, MOST_BLOCK_ROWS = 512 };

typedef struct {
  const kiln_centre_task *task;
  const kiln_tiles *tiles;
  kiln_centre_panels panels;
  double *buffers;
  int64_t block_rows, buffer_length;
} search;

static void seek_block(void *context, int64_t block, int thread) {
  const search *job = context;
  const int64_t first = block * job->block_rows;
  job->tiles->seek_centres(job->task, &job->panels, first,
                           kiln_min(job->block_rows, job->task->points.rows - first),
                           job->buffers + thread * job->buffer_length);
}

static void pack_centres(const kiln_centre_task *task, const kiln_centre_panels *panels,
                         int64_t across, int64_t padded) {
  for (int64_t first = 0, at = 0; first < padded; first += across) {
    for (int64_t k = 0; k < task->points.columns; k++) {
      for (int64_t j = first; j < first + across; j++, at++) {
        panels->centres[at] = j < task->count ? task->centres[j + k * task->count] : 0;
        if (panels->doubled == NULL) continue;
        const double moved = panels->centres[at] - task->origin[k];
        panels->doubled[at] = -2 * moved;
        panels->squares[j] = (k > 0 ? panels->squares[j] : 0) + moved * moved * (1 - panels->error);
      }
    }
  }
}

kiln_status kiln_cpu_seek_centres(kiln_device *device, const kiln_centre_task *task) {
  const kiln_tiles *tiles = kiln_cpu_tiles();
  const int64_t rows = task->points.rows, columns = task->points.columns;
  const int64_t fitting =
      columns > KILN_CENTRE_SLAB ? 0 : kiln_min(BLOCK_VALUES / columns, MOST_BLOCK_ROWS);
  search job = {task, tiles, .block_rows = kiln_max(fitting / tiles->rows, 1) * tiles->rows};
  job.buffer_length = job.block_rows * kiln_min(columns, KILN_CENTRE_SLAB);
  const int64_t blocks = kiln_ceil_div(rows, job.block_rows);
  const int64_t padded = kiln_ceil_div(task->count, tiles->columns) * tiles->columns;
  /* The threads' buffers stay a small share of what the points take. */
  const int64_t most_threads = kiln_min(blocks, rows * columns / (4 * job.buffer_length));
  const int threads =
      kiln_threads_for((double)rows * (double)(padded * (columns + 2)), most_threads);
  const bool screens = columns >= 12 && task->count >= 12 && rows >= 4 * task->count;
  const int64_t cells = padded * columns;
  const int64_t length = threads * job.buffer_length + cells + (screens ? cells + padded : 0);
  const size_t bytes = (size_t)length * sizeof(double) + KILN_CACHE_LINE;
  void *memory = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  job.buffers = kiln_line_aligned(memory);
  double *centres = job.buffers + threads * job.buffer_length;
  job.panels = (kiln_centre_panels){.centres = centres};
  if (screens) {
    /* In half units of the last place, a column adds 1 to the squares, 2 to the sum of products,
     * and 2 to the sum of differences. */
    const double error = (double)(3 * columns + 16) * DBL_EPSILON;
    job.panels = (kiln_centre_panels){centres, centres + cells, centres + 2 * cells, error};
  }
  pack_centres(task, &job.panels, tiles->columns, padded);
  kiln_parallel(threads, blocks, seek_block, &job);
  kiln_release(device, memory, bytes);
  return KILN_OK;
}

/* A sum waits for the one before it in its cluster, so a few columns go down the rows together. */
enum { ABREAST = 4 };

typedef struct {
  double sums[ABREAST], squares[ABREAST], centre[ABREAST], size;
} cluster_tally;

typedef struct {
  const kiln_tally_task *task;
  cluster_tally *tallies; /* `spacing` for each thread, so that two share no cache line. */
  int64_t spacing, groups;
} tallying;

KILN_INLINE void add_rows(const kiln_cloud *points, const double *values, int width,
                          bool is_centred, cluster_tally *restrict tallies) {
  const int64_t stride = points->stride, rows = points->rows;
  const int32_t *clusters = points->clusters;
  for (int64_t row = 0; row < rows; row++) {
    cluster_tally *tally = tallies + (clusters[row] - 1);
    tally->size += 1;
#pragma GCC unroll 4
    for (int k = 0; k < width; k++) {
      const double value = values[row + k * stride];
      const double term = is_centred ? value - tally->centre[k] : value;
      tally->sums[k] += term;
      if (is_centred) tally->squares[k] += term * term;
    }
  }
}

KILN_INLINE void add_columns(const kiln_cloud *points, const double *values, int64_t width,
                             bool is_centred, cluster_tally *tallies) {
  if (width == 1) add_rows(points, values, 1, is_centred, tallies);
  if (width == 2) add_rows(points, values, 2, is_centred, tallies);
  if (width == 3) add_rows(points, values, 3, is_centred, tallies);
  if (width == 4) add_rows(points, values, 4, is_centred, tallies);
}

static void tally_group(void *context, int64_t group, int thread) {
  const tallying *job = context;
  const kiln_tally_task *task = job->task;
  const int64_t count = task->count, columns = task->points.columns;
  const int64_t first = group * columns / job->groups;
  const int64_t width = (group + 1) * columns / job->groups - first;
  const double *values = task->points.values + first * task->points.stride;
  cluster_tally *tallies = job->tallies + thread * job->spacing;
  memset(tallies, 0, (size_t)count * sizeof *tallies);
  if (task->centres != NULL) {
    for (int64_t k = 0; k < width; k++) {
      for (int64_t j = 0; j < count; j++)
        tallies[j].centre[k] = task->centres[j + (first + k) * count];
    }
    add_columns(&task->points, values, width, true, tallies);
  } else {
    add_columns(&task->points, values, width, false, tallies);
  }
  for (int64_t j = 0; group == 0 && j < count; j++) task->table[j] = tallies[j].size;
  for (int64_t k = 0; k < width; k++) {
    double *sums = task->table + (1 + first + k) * count;
    for (int64_t j = 0; j < count; j++) {
      sums[j] = tallies[j].sums[k];
      if (task->centres != NULL) sums[j + columns * count] = tallies[j].squares[k];
    }
  }
}

kiln_status kiln_cpu_tally_centres(kiln_device *device, const kiln_tally_task *task) {
  const int64_t columns = task->points.columns;
  const int64_t most_threads = kiln_min(columns, task->points.rows * columns / (64 * task->count));
  const int threads = kiln_threads_for(8.0 * (double)(task->points.rows * columns), most_threads);
  /* Every thread gets as many groups of columns. */
  const int64_t groups = kiln_ceil_div(columns, (int64_t)ABREAST * threads) * threads;
  tallying job = {task, NULL, task->count + 64, kiln_min(groups, columns)};
  const size_t bytes = (size_t)(threads * job.spacing) * sizeof *job.tallies;
  void *memory = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  job.tallies = memory;
  kiln_parallel(threads, job.groups, tally_group, &job);
  kiln_release(device, memory, bytes);
  return KILN_OK;
}
