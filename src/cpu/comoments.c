/* Pearson's sums for pairs of columns with gaps, and the last step of any covariance. */
#include "core/comoment_tasks.h"
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum { SQUARE = 64, FINISH_COST = 40 };

typedef struct {
  const kiln_comoment_task *task;
  kiln_cells squares;
} finish_job;

static void finish_square(void *context, int64_t number, int thread) {
  (void)thread;
  const finish_job *job = context;
  const kiln_comoment_task task = *job->task; /* A copy, which no store can change. */
  const kiln_cell square = kiln_cell_at(job->squares, number);
  const int64_t top = square.row * SQUARE, left = square.column * SQUARE, height = task.x.columns;
  const int64_t rows = kiln_min(SQUARE, height - top), columns = kiln_min(SQUARE, task.end - left);
  const bool is_on_diagonal = task.is_symmetric && top == left;
  kiln_variable down[SQUARE];
  double mirrored[SQUARE][SQUARE];
  for (int64_t i = 0; i < rows; i++) down[i] = kiln_variable_at(&task.x, top + i);
  for (int64_t j = 0; j < columns; j++) {
    const kiln_variable across = kiln_variable_at(&task.y, left + j);
    double *cells = task.out + (left + j) * height + top;
    for (int64_t i = 0; i < (is_on_diagonal ? j + 1 : rows); i++) {
      cells[i] = kiln_finished_pair(&task, cells[i], down[i], across, is_on_diagonal && i == j);
      mirrored[i][j] = cells[i];
    }
  }
  for (int64_t i = 0; task.is_symmetric && i < rows; i++) {
    const int64_t from = is_on_diagonal ? i : 0;
    memcpy(task.out + (top + i) * height + left + from, mirrored[i] + from,
           (size_t)(columns - from) * sizeof(double));
  }
}

static void finish(const kiln_comoment_task *task) {
  finish_job job = {task, kiln_squares_of(task, SQUARE)};
  const double work = (double)task->x.columns * task->y.columns * FINISH_COST;
  kiln_parallel(kiln_threads_for(work, job.squares.count), job.squares.count, finish_square, &job);
}

/* A tile's columns are centred a chunk of rows at a time, and stay in the cache for all its pairs.
 * The odd line keeps them out of each other's cache sets. */
enum { TILE = KILN_COMOMENT_TILE, CHUNK = 512, LINE = 8, PITCH = CHUNK + LINE };
enum { ROOM = 2 * TILE * PITCH + LINE, AMPLE_SHARES = 128, LEAST_CHUNKS = 8, PAIR_COST = 200 };

typedef struct {
  const kiln_comoment_task *task;
  kiln_cells tiles, pairs;
  int64_t parts;
  double *room;     /* ROOM for each thread. */
  double *partials; /* For each pair, the sums of each part, if there are several. */
} pearson_job;

static void pack(const kiln_variables *side, int64_t height, int64_t left, int64_t columns,
                 int64_t top, int64_t rows, double *to) {
  const kiln_tiles *loops = kiln_cpu_tiles();
  for (int64_t j = left; j < left + columns; j++, to += PITCH) {
    const kiln_variable column = kiln_variable_at(side, j);
    const int64_t start = j * height + top;
    const bool is_double = side->type == KILN_DOUBLE;
    for (int64_t i = 0; !is_double && i < rows; i++) {
      to[i] = kiln_element(side->values, side->type, start + i);
    }
    loops->deviate(is_double ? (const double *)side->values + start : to, rows, column.factor,
                   column.centre, to);
  }
}

static void sum_tile(void *context, int64_t share, int thread) {
  const pearson_job *job = context;
  const kiln_comoment_task *task = job->task;
  const kiln_tiles *loops = kiln_cpu_tiles();
  const kiln_cell tile = kiln_cell_at(job->tiles, share % job->tiles.count);
  const int64_t part = share / job->tiles.count, top = tile.row * TILE, left = tile.column * TILE;
  const int64_t down = kiln_min(TILE, task->x.columns - top);
  const int64_t across = kiln_min(TILE, task->end - left);
  const bool is_on_diagonal = task->is_symmetric && top == left;
  double *a = job->room + (int64_t)thread * ROOM;
  a = kiln_line_aligned(a);
  double *b = is_on_diagonal ? a : a + down * PITCH;
  double sums[TILE][TILE][KILN_PAIR_SUMS] = {0};
  const int64_t chunks = kiln_ceil_div(task->rows, CHUNK);
  for (int64_t at = chunks * part / job->parts; at < chunks * (part + 1) / job->parts; at++) {
    const int64_t rows = kiln_min(CHUNK, task->rows - at * CHUNK);
    pack(&task->x, task->rows, top, down, at * CHUNK, rows, a);
    if (!is_on_diagonal) pack(&task->y, task->rows, left, across, at * CHUNK, rows, b);
    if (task->rule == KILN_COMPLETE_ROWS) {
      loops->share_gaps(a, is_on_diagonal ? down : down + across, PITCH, rows);
    }
    for (int64_t j = 0; j < across; j++) {
      for (int64_t i = 0; i < (is_on_diagonal ? j + 1 : down); i++) {
        loops->add_comoments(a + i * PITCH, b + j * PITCH, rows, sums[j][i]);
      }
    }
  }
  for (int64_t j = 0; j < across; j++) {
    for (int64_t i = 0; i < (is_on_diagonal ? j + 1 : down); i++) {
      const kiln_cell pair = {top + i, left + j};
      if (job->partials == NULL) {
        kiln_put_pair(task, pair, kiln_pearson(task, pair, sums[j][i]));
      } else {
        const int64_t at = kiln_cell_number(job->pairs, pair.row, pair.column) * job->parts + part;
        memcpy(job->partials + at * KILN_PAIR_SUMS, sums[j][i], sizeof sums[j][i]);
      }
    }
  }
}

static void join_parts(const pearson_job *job) {
  const double *partial = job->partials;
  for (int64_t number = 0; number < job->pairs.count; number++) {
    double sums[KILN_PAIR_SUMS] = {0};
    for (int64_t part = 0; part < job->parts; part++) {
      for (int k = 0; k < KILN_PAIR_SUMS; k++) sums[k] += *partial++;
    }
    const kiln_cell pair = kiln_cell_at(job->pairs, number);
    kiln_put_pair(job->task, pair, kiln_pearson(job->task, pair, sums));
  }
}

static kiln_status pearson(kiln_device *device, const kiln_comoment_task *task) {
  pearson_job job = {task, kiln_squares_of(task, TILE), kiln_squares_of(task, 1), 1, NULL, NULL};
  job.parts =
      kiln_max(1, kiln_min(AMPLE_SHARES / job.tiles.count, task->rows / (CHUNK * LEAST_CHUNKS)));
  const int64_t shares = job.tiles.count * job.parts;
  const int threads =
      kiln_threads_for((double)job.pairs.count * (2.0 * task->rows + PAIR_COST), shares);
  const int64_t room = (int64_t)threads * ROOM;
  const int64_t partials = job.parts > 1 ? job.pairs.count * job.parts * KILN_PAIR_SUMS : 0;
  const size_t bytes = (size_t)(room + partials) * sizeof(double);
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  job.room = work;
  if (partials > 0) job.partials = job.room + room;
  kiln_parallel(threads, shares, sum_tile, &job);
  if (partials > 0) join_parts(&job);
  kiln_release(device, work, bytes);
  return KILN_OK;
}

kiln_status kiln_cpu_comoments(kiln_device *device, const kiln_comoment_task *task) {
  if (task->op == KILN_COMOMENTS_PEARSON) return pearson(device, task);
  if (task->op != KILN_COMOMENTS_FINISH) return kiln_cpu_compare_ranks(device, task);
  finish(task);
  return KILN_OK;
}
