/* Operations on slices, with threads over the slices: tiny ones in kiln's own loops, and the rest
 * on R's BLAS and LAPACK. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/Lapack.h>
#include <stdlib.h>

#include "core/batch_tasks.h"
#include "cpu/blas_threads.h"
#include "cpu/cpu.h"

enum { TINY_PRODUCT = 512 /* Terms. */, ITEMS_IN_TASK = 256 };

typedef struct {
  const kiln_batch *task;
  int64_t groups, items;
  double *scratch; /* For each thread. */
  int64_t scratch_size;
} job;

KILN_INLINE void multiply_tiny(const kiln_batch *task, int rows, int inner, int64_t slice) {
  const double *a = (const double *)task->a + slice * task->a_step;
  const double *b = (const double *)task->b + slice * task->b_step;
  double *restrict out = (double *)task->out + slice * rows * task->columns;
  for (int j = 0; j < task->columns; j++, b += inner, out += rows) {
    for (int i = 0; i < rows; i++) {
      double sum = 0;
      for (int k = 0; k < inner; k++) sum += a[k * rows + i] * b[k];
      out[i] = sum;
    }
  }
}

KILN_INLINE void run_items(const job *work, int rows, int inner, int64_t first) {
  kiln_batch task = *work->task;
  task.type = KILN_DOUBLE; /* It always is, and now the compiler knows. */
  for (int64_t item = first; item < kiln_min(first + ITEMS_IN_TASK, work->items); item++) {
    if (task.kind == KILN_BATCH_MULTIPLY) {
      multiply_tiny(&task, rows, inner, item);
    } else {
      kiln_tiny_item(&task, rows, work->groups, item);
    }
  }
}

static void run_tiny(void *context, int64_t index, int thread) {
  (void)thread;
  const job *work = context;
  const int rows = work->task->rows, inner = work->task->inner;
  if (rows == 2 && inner == 2) {
    run_items(work, 2, 2, index * ITEMS_IN_TASK);
  } else if (rows == 3 && inner == 3) {
    run_items(work, 3, 3, index * ITEMS_IN_TASK);
  } else {
    run_items(work, rows, inner, index * ITEMS_IN_TASK);
  }
}

/* `scratch` holds the factors, 4n doubles and 2n integers. */
static bool solve(const kiln_batch *task, const double *a, const double *b, double *out,
                  double *scratch) {
  const int n = task->rows;
  const size_t order = (size_t)n;
  double *lu = scratch, *work = lu + order * order, size = 0, condition = 0;
  int *swaps = (int *)(work + 4 * order), info = 0;
  for (size_t j = 0; j < order; j++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < order; i++) sum += fabs(a[j * order + i]);
    size = kiln_larger_size(size, sum);
  }
  if (b != NULL) {
    memcpy(out, b, order * (size_t)task->columns * sizeof *out);
  } else {
    memset(out, 0, order * order * sizeof *out);
    for (size_t i = 0; i < order; i++) out[i * order + i] = 1;
  }
  if (!kiln_is_ordinary_size(size, KILN_DOUBLE)) return false;
  memcpy(lu, a, order * order * sizeof *lu);
  F77_CALL(dgetrf)(&n, &n, lu, &n, swaps, &info);
  if (info != 0) return false;
  F77_CALL(dgetrs)("N", &n, &task->columns, lu, &n, swaps, out, &n, &info FCONE);
  F77_CALL(dgecon)("1", &n, lu, &n, &size, &condition, work, swaps + n, &info FCONE);
  return condition > task->least_condition;
}

static bool cholesky(const double *a, double *out, int order) {
  int failed_at = 0;
  (void)kiln_cpu_cholesky(NULL, a, (kiln_matrix){out, KILN_DOUBLE, order, order}, &failed_at);
  bool is_sound = failed_at == 0;
  for (int64_t i = 0; i < order; i++) is_sound &= out[i * order + i] < KILN_INF;
  return is_sound;
}

static void run_slice(void *context, int64_t slice, int thread) {
  const job *work = context;
  const kiln_batch *task = work->task;
  const double *a = (const double *)task->a + slice * task->a_step;
  const double *b = task->b != NULL ? (const double *)task->b + slice * task->b_step : NULL;
  double *out = (double *)task->out + slice * task->rows * task->columns;
  if (task->kind == KILN_BATCH_SOLVE) {
    task->doubts[slice] = !solve(task, a, b, out, work->scratch + thread * work->scratch_size);
  } else if (task->kind == KILN_BATCH_CHOLESKY) {
    task->doubts[slice] = !cholesky(a, out, task->rows);
  } else {
    const double one = 1, zero = 0;
    F77_CALL(dgemm)
    ("N", "N", &task->rows, &task->columns, &task->inner, &one, a, &task->rows, b, &task->inner,
     &zero, out, &task->rows FCONE FCONE);
  }
}

kiln_status kiln_cpu_batch(kiln_device *device, const kiln_batch *task) {
  (void)device;
  const int64_t rows = task->rows;
  const bool multiplies = task->kind == KILN_BATCH_MULTIPLY;
  const double terms =
      (double)rows * task->inner * (task->columns + (multiplies ? 0.0 : (double)rows));
  const double cost = (double)task->count * (terms + 20);
  job work = {.task = task};
  if (multiplies ? terms <= TINY_PRODUCT : rows <= KILN_TINY_ORDER) {
    work.groups = multiplies ? 1 : kiln_ceil_div(task->columns, KILN_TINY_COLUMNS);
    work.items = task->count * work.groups;
    const int64_t tasks = kiln_ceil_div(work.items, ITEMS_IN_TASK);
    kiln_parallel(kiln_threads_for(8 * cost, tasks), tasks, run_tiny, &work);
    return KILN_OK;
  }
  /* A few slices are better left to the BLAS's own threads. OpenBLAS has buffers for few callers.
   */
  const int most = (int)kiln_min(kiln_threads(), 32);
  const int threads = task->count < most ? 1 : kiln_threads_for(cost, most);
  if (task->kind == KILN_BATCH_SOLVE) {
    work.scratch_size = rows * (rows + 5);
    work.scratch = malloc((size_t)(threads * work.scratch_size) * sizeof(double));
    if (work.scratch == NULL) return kiln_fail_host_memory();
  }
  kiln_parallel_blas(threads, task->count, run_slice, &work);
  kiln_note_blas_call(threads == 1 ? terms : 0);
  free(work.scratch);
  return KILN_OK;
}
