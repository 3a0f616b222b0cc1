/* Spearman's and Kendall's sums for pairs of columns, over the rows that both have. The columns are
 * ranks, so tables indexed by rank take the place of sorts. */
#include "core/comoment_tasks.h"
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum { ROW_COST = 80 };

typedef struct {
  const kiln_comoment_task *task;
  kiln_cells pairs;
  int32_t *tables; /* Two for each thread. */
  int64_t table_size;
  int threads;
} rank_job;

/* Turns how many rows have each rank into twice their mean rank, less twice the mean of all. */
static void centre_ranks(int32_t *table, int64_t rows, int64_t common) {
  table[0] = 0;
  for (int64_t rank = 1, below = 0; rank <= rows; rank++) {
    const int64_t tied = table[rank];
    table[rank] = (int32_t)(2 * below + tied - common);
    below += tied;
  }
}

/* A row with a gap goes to place 0 of both tables. */
static double spearman(const kiln_comoment_task *task, const int32_t *x, const int32_t *y,
                       int32_t *left, int32_t *right) {
  enum { CHUNK = 1024 }; /* Short sums keep their digits. */
  const int64_t rows = task->rows;
  memset(left, 0, (size_t)(rows + 1) * sizeof *left);
  memset(right, 0, (size_t)(rows + 1) * sizeof *right);
  for (int64_t at = 0; at < rows; at++) {
    const int32_t kept = -(int32_t)((x[at] | y[at]) > 0);
    left[x[at] & kept]++;
    right[y[at] & kept]++;
  }
  const int64_t common = rows - left[0];
  centre_ranks(left, rows, common);
  centre_ranks(right, rows, common);
  double products = 0, left_squares = 0, right_squares = 0;
  for (int64_t first = 0; first < rows; first += CHUNK) {
    double ab = 0, aa = 0, bb = 0;
    for (int64_t at = first; at < kiln_min(first + CHUNK, rows); at++) {
      const int32_t kept = -(int32_t)((x[at] | y[at]) > 0);
      const double a = left[x[at] & kept], b = right[y[at] & kept];
      ab += a * b;
      aa += a * a;
      bb += b * b;
    }
    products += ab;
    left_squares += aa;
    right_squares += bb;
  }
  return kiln_rank_result(task, common, products, left_squares, right_squares);
}

/* Lists the rows that have a rank, in its order, and gives their number. The first row of each rank
 * is listed as its complement. */
static int64_t order_rows(const int32_t *ranks, int64_t rows, int32_t *order, int32_t *seen) {
  memset(seen, 0, (size_t)rows * sizeof *seen);
  int64_t count = 0;
  for (int32_t row = 0; row < rows; row++) {
    if (ranks[row] == KILN_NA_INT) continue;
    const int32_t earlier = seen[ranks[row] - 1]++;
    order[ranks[row] - 1 + earlier] = earlier == 0 ? ~row : row;
    count++;
  }
  return count;
}

static void compare_share(void *context, int64_t share, int thread) {
  (void)thread;
  const rank_job *job = context;
  const kiln_comoment_task *task = job->task;
  int32_t *first = job->tables + 2 * share * job->table_size, *second = first + job->table_size;
  int64_t ordered_column = -1, ordered = 0;
  const int64_t end = job->pairs.count * (share + 1) / job->threads;
  for (int64_t number = job->pairs.count * share / job->threads; number < end; number++) {
    const kiln_cell pair = kiln_cell_at(job->pairs, number);
    const int32_t *x = (const int32_t *)task->x.values + pair.row * task->rows;
    const int32_t *y = (const int32_t *)task->y.values + pair.column * task->rows;
    if (task->op == KILN_COMOMENTS_SPEARMAN) {
      kiln_put_pair(task, pair, spearman(task, x, y, first, second));
      continue;
    }
    if (pair.column != ordered_column) ordered = order_rows(y, task->rows, first, second);
    ordered_column = pair.column;
    memset(second, 0, (size_t)job->table_size * sizeof *second);
    kiln_put_pair(task, pair, kiln_cpu_tiles()->kendall(task, x, first, ordered, second));
  }
}

kiln_status kiln_cpu_compare_ranks(kiln_device *device, const kiln_comoment_task *task) {
  rank_job job = {.task = task, .pairs = kiln_squares_of(task, 1)};
  job.table_size = kiln_tally_size(task->rows);
  /* The threads' tables together take no more than the ranks, unless they are small. */
  const int64_t columns = task->x.columns + (task->is_symmetric ? 0 : (int64_t)task->y.columns);
  const int64_t most = kiln_max(columns / 2, (1 << 21) / task->rows);
  job.threads = kiln_threads_for((double)job.pairs.count * task->rows * ROW_COST,
                                 kiln_min(job.pairs.count, most));
  const size_t bytes =
      (size_t)(job.table_size * 2 * job.threads) * sizeof(int32_t) + KILN_CACHE_LINE;
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  job.tables = kiln_line_aligned(work);
  kiln_parallel(job.threads, job.threads, compare_share, &job);
  kiln_release(device, work, bytes);
  return KILN_OK;
}
