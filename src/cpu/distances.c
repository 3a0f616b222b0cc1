/* Distances from differences, block by block. Vectors subtract nearly as fast as they multiply, so
 * the shortcut through products would not repay its checks here. */
#include <stdlib.h>

#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum {
  BLOCK_PAIRS = 1 << 14, /* A thread's four arrays of this size stay in the level 2 cache. */
  PADDING = 8,           /* One vector. It also keeps a block's columns in different cache sets. */
  ARRAY_SIZE = BLOCK_PAIRS + 128 * PADDING,
  AMPLE_BLOCKS = 64
};

typedef struct {
  const kiln_distance_task *task;
  const kiln_distance_loops *loops;
  int64_t height, width, depth; /* Of a block, and of what it packs at a time. */
  int64_t blocks, parts, part_columns, pairs;
  int threads;
  double *arrays;
  double *partials; /* The totals and then the tallies of each part; or null. */
} distance_job;

static double *totals_of_part(const distance_job *job, int64_t part) {
  return job->partials + 2 * part * job->pairs;
}

static kiln_span columns_of_part(const distance_job *job, int64_t part) {
  const int64_t first = part * job->part_columns;
  return (kiln_span){first, kiln_min(job->part_columns, job->task->columns - first)};
}

static int64_t top_of_strip(const distance_job *job, int64_t left) {
  return job->task->form == KILN_TRIANGLE ? left : 0;
}

static int64_t blocks_in_strip(const distance_job *job, int64_t left) {
  return kiln_ceil_div(job->task->points.count - top_of_strip(job, left), job->height);
}

static void write_block(const distance_job *job, const kiln_pair_block *block, int64_t part) {
  const kiln_distance_task *task = job->task;
  for (int64_t j = 0; j < block->queries.count; j++) {
    const int64_t query = block->queries.first + j, top = block->points.first;
    const int64_t skipped = kiln_max(0, kiln_first_point(task, query) - top);
    const int64_t count = block->points.count - skipped, from = j * block->pitch + skipped;
    const int64_t at = kiln_pair_position(task, top + skipped, query);
    const double *tallies = block->has_tallies ? block->tallies + from : NULL;
    if (task->form == KILN_GROUP_KEYS) {
      int32_t *keys = (int32_t *)task->out + kiln_results_before(task, query);
      job->loops->key_groups(block->totals + from, count, keys + top / KILN_POINT_GROUP);
    } else if (job->partials == NULL) {
      job->loops->finish(task, block->totals + from, tallies, count, (double *)task->out + at);
    } else {
      double *kept = totals_of_part(job, part) + at;
      for (int64_t i = 0; i < count; i++) {
        kept[i] = block->totals[from + i];
        kept[job->pairs + i] = tallies != NULL ? tallies[i] : 0;
      }
    }
  }
}

static void run_block(const distance_job *job, double *arrays, int64_t top, int64_t left,
                      int64_t part) {
  const kiln_distance_task *task = job->task;
  const int64_t size = ARRAY_SIZE;
  kiln_pair_block block = {.points = {top, kiln_min(job->height, task->points.count - top)},
                           .queries = {left, kiln_min(job->width, task->queries.count - left)},
                           .packed_points = arrays,
                           .packed_queries = arrays + size,
                           .totals = arrays + 2 * size,
                           .tallies = arrays + 3 * size,
                           .pitch = job->height + PADDING};
  const kiln_span columns = columns_of_part(job, part);
  for (int64_t done = 0; done < columns.count; done += job->depth) {
    const kiln_span some = {columns.first + done, kiln_min(job->depth, columns.count - done)};
    job->loops->add_to_block(task, &block, some);
  }
  write_block(job, &block, part);
}

/* A share is a run of blocks, so each thread first touches its own pages of the result. */
static void run_share(void *context, int64_t share, int thread) {
  const distance_job *job = context;
  const int64_t all = job->blocks * job->parts;
  const int64_t first = all * share / job->threads, end = all * (share + 1) / job->threads;
  double *arrays = job->arrays + (int64_t)thread * 4 * ARRAY_SIZE;
  int64_t before = 0;
  for (int64_t part = 0; part < job->parts; part++) {
    for (int64_t left = 0; left < job->task->queries.count; left += job->width) {
      const int64_t count = blocks_in_strip(job, left);
      for (int64_t i = kiln_max(0, first - before); i < kiln_min(count, end - before); i++) {
        run_block(job, arrays, top_of_strip(job, left) + i * job->height, left, part);
      }
      before += count;
    }
  }
}

static kiln_status run_blocks(distance_job *job) {
  char *memory = malloc((size_t)job->threads * 4 * ARRAY_SIZE * sizeof(double) + KILN_CACHE_LINE);
  if (memory == NULL) return kiln_fail_host_memory();
  job->arrays = kiln_line_aligned(memory);
  kiln_parallel(job->threads, job->threads, run_share, job);
  free(memory);
  return KILN_OK;
}

static void run_few_rows(void *context, int64_t part, int thread) {
  (void)thread;
  const distance_job *job = context;
  double *totals = totals_of_part(job, part);
  job->loops->total_few_rows(job->task, columns_of_part(job, part), totals, totals + job->pairs);
}

static void join_parts(const distance_job *job) {
  double *totals = totals_of_part(job, 0), *tallies = totals + job->pairs;
  for (int64_t part = 1; part < job->parts; part++) {
    const double *more = totals_of_part(job, part);
    for (int64_t i = 0; i < job->pairs; i++) {
      totals[i] = kiln_join_totals(job->task->metric, totals[i], more[i]);
      tallies[i] += more[job->pairs + i];
    }
  }
  job->loops->finish(job->task, totals, tallies, job->pairs, job->task->out);
}

kiln_status kiln_cpu_distances(kiln_device *device, const kiln_distance_task *task) {
  distance_job job = {.task = task, .loops = kiln_cpu_tiles()->distances};
  /* With few columns the time goes into writing, which wants long runs. */
  job.height = task->columns <= 32 ? 512 : 128;
  job.width = job.depth = BLOCK_PAIRS / job.height;
  for (int64_t left = 0; left < task->queries.count; left += job.width) {
    job.blocks += blocks_in_strip(&job, left);
  }
  job.part_columns = kiln_part_columns(task, kiln_max(1, AMPLE_BLOCKS / kiln_max(1, job.blocks)));
  job.parts = kiln_ceil_div(task->columns, job.part_columns);
  job.pairs = kiln_results_before(task, task->queries.count);
  const double term_cost = task->metric == KILN_MINKOWSKI ? 50 : 1;
  const double work = (double)task->points.count * (double)(task->queries.count + 8) *
                      (double)(task->columns + 8) * term_cost / 2;
  job.threads = kiln_threads_for(work, job.blocks * job.parts);
  if (job.parts == 1) return run_blocks(&job);

  const size_t bytes = (size_t)(2 * job.parts * job.pairs + PADDING) * sizeof(double);
  KILN_TRY(kiln_allocate(device, bytes, (void **)&job.partials));
  kiln_status status = KILN_OK;
  if (task->form == KILN_TRIANGLE && task->points.count <= KILN_FEW_ROWS) {
    kiln_parallel(job.threads, job.parts, run_few_rows, &job);
  } else {
    status = run_blocks(&job);
  }
  if (status == KILN_OK) join_parts(&job);
  kiln_release(device, job.partials, bytes);
  return status;
}
