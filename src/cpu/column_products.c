/* The product of two sparse matrices. Each thread builds a column at a time in a dense one of its
 * own, with a byte for each row that has been reached. */
#include <stdlib.h>

#include "core/column_tasks.h"
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"

enum { TERM_COST = 20, LINE = 64, AHEAD = 8 };

typedef struct {
  const kiln_column_task *task;
  char *work; /* For each thread: the sums, the list of rows reached, and the marks. */
  size_t height;
  int threads;
} product_job;

enum { BYTES_A_ROW = sizeof(double) + sizeof(int32_t) + sizeof(uint8_t) };

typedef struct {
  double *sums;
  int32_t *reached;
  uint8_t *marks;
} accumulator;

static int compare_rows(const void *a, const void *b) {
  return *(const int32_t *)a - *(const int32_t *)b;
}

static void sort_rows(int32_t *rows, int32_t count) {
  if (count > 128) {
    qsort(rows, (size_t)count, sizeof *rows, compare_rows);
    return;
  }
  for (int32_t k = 1; k < count; k++) {
    const int32_t row = rows[k];
    int32_t at = k;
    for (; at > 0 && rows[at - 1] > row; at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
}

/* Returns how many rows it has listed. Where most will be reached, listing them costs more than
 * looking for their marks afterwards. */
KILN_INLINE int32_t add_terms(const kiln_column_task *task, int64_t column, accumulator into,
                              bool adds, bool lists) {
  const kiln_columns x = task->x, y = task->y;
  int32_t count = 0;
  for (int32_t entry = y.starts[column]; entry < y.starts[column + 1]; entry++) {
    /* Where the columns of x are short, finding them takes most of the time. */
    if (entry < y.starts[y.columns] - 2 * AHEAD) {
      __builtin_prefetch(x.starts + y.rows[entry + 2 * AHEAD]);
      const int32_t coming = x.starts[y.rows[entry + AHEAD]];
      __builtin_prefetch(x.rows + coming);
      if (adds) __builtin_prefetch((const double *)x.values + coming);
    }
    const double factor = adds ? ((const double *)y.values)[entry] : 0;
    const int32_t inner = y.rows[entry], end = x.starts[inner + 1];
    for (int32_t at = x.starts[inner]; at < end; at++) {
      const int32_t row = x.rows[at];
      if (lists) {
        into.reached[count] = row;
        count += 1 - into.marks[row];
      }
      into.marks[row] = 1;
      if (adds) into.sums[row] += ((const double *)x.values)[at] * factor;
    }
    /* A full column has no more rows to find. */
    if (!adds && !lists && entry % LINE == LINE - 1 &&
        memchr(into.marks, 0, (size_t)task->height) == NULL) {
      break;
    }
  }
  return count;
}

static int64_t terms_of(const kiln_column_task *task, int64_t column) {
  int64_t terms = 0;
  for (int32_t entry = task->y.starts[column]; entry < task->y.starts[column + 1]; entry++) {
    terms += task->x.starts[task->y.rows[entry] + 1] - task->x.starts[task->y.rows[entry]];
  }
  return terms;
}

static void count_column(const kiln_column_task *task, int64_t column, accumulator into) {
  int32_t count = 0;
  if (terms_of(task, column) < task->height / 4) {
    count = add_terms(task, column, into, false, true);
    for (int32_t k = 0; k < count; k++) into.marks[into.reached[k]] = 0;
  } else {
    (void)add_terms(task, column, into, false, false);
    const int32_t height = task->height;
#pragma omp simd reduction(+ : count)
    for (int32_t row = 0; row < height; row++) count += into.marks[row];
    memset(into.marks, 0, (size_t)height);
  }
  ((int32_t *)task->out)[column] = count;
}

static void fill_column(const kiln_column_task *task, int64_t column, accumulator into) {
  const int32_t first = task->indices[column], count = task->indices[column + 1] - first;
  if (count < task->height / 64) {
    sort_rows(into.reached, add_terms(task, column, into, true, true));
  } else {
    (void)add_terms(task, column, into, true, false);
    for (int32_t row = 0, found = 0; found < count; row++) {
      into.reached[found] = row;
      found += into.marks[row];
    }
  }
  for (int32_t k = 0; k < count; k++) {
    const int32_t row = into.reached[k];
    task->out_rows[first + k] = row;
    ((double *)task->out)[first + k] = into.sums[row];
    into.sums[row] = 0;
    into.marks[row] = 0;
  }
}

/* Threads take short runs of columns in turn, as neighbours tend to cost alike. */
static void multiply_share(void *context, int64_t share, int thread) {
  (void)thread;
  const product_job *job = context;
  const kiln_column_task *task = job->task;
  void *work = job->work + (size_t)share * job->height * BYTES_A_ROW;
  memset(work, 0, job->height * BYTES_A_ROW);
  accumulator into = {.sums = work};
  into.reached = (int32_t *)(into.sums + job->height);
  into.marks = (uint8_t *)(into.reached + job->height);
  const int64_t columns = task->y.columns, run = 1 + columns / LINE / job->threads;
  for (int64_t first = share * run; first < columns; first += run * job->threads) {
    for (int64_t column = first; column < kiln_min(first + run, columns); column++) {
      (task->op == KILN_COLUMNS_FILL_PRODUCT ? fill_column : count_column)(task, column, into);
    }
  }
}

kiln_status kiln_cpu_multiply_columns(kiln_device *device, const kiln_column_task *task) {
  const double terms =
      (1 + (double)task->entries / task->x.columns) * task->y.starts[task->y.columns];
  /* No thread should spend longer on clearing its column than on its terms. */
  const int64_t most = kiln_min(task->y.columns, 1 + (int64_t)(terms / task->height));
  /* The list is written one place past its end. */
  product_job job = {task, NULL, (size_t)(task->height / LINE + 1) * LINE,
                     kiln_threads_for(terms * TERM_COST, most)};
  const size_t bytes = (size_t)job.threads * job.height * BYTES_A_ROW;
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  job.work = work;
  kiln_parallel(job.threads, job.threads, multiply_share, &job);
  kiln_release(device, work, bytes);
  return KILN_OK;
}
