/* Eigenvalues and singular values on R's LAPACK. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/Lapack.h>
#include <limits.h>

#include "core/pool.h"
#include "core/spectral.h"
#include "cpu/blas_threads.h"
#include "cpu/cpu.h"

enum { INTEGERS_PER_VALUE = 12 }; /* The most that any of these routines needs. */

/* A `size` of -1 asks for the best size, which is put in work[0]. Returns LAPACK's `info`. */
static int call_lapack(const kiln_spectral_task *task, double *work, int size, int *integers) {
  const int rows = task->a.rows, columns = task->a.columns, one = 1;
  const int count = rows < columns ? rows : columns, integer_count = 10 * count;
  double *a = task->a.data, *values = task->values, unused = 0;
  double *vectors = task->vectors == NULL ? &unused : task->vectors;
  const char *job = task->vectors == NULL ? "N" : "V";
  int info = 0, found = 0;
  if (task->kind == KILN_EIGEN_AS_BASE) {
    const double zero = 0;
    F77_CALL(dsyevr)
    (job, "A", "L", &rows, a, &rows, &zero, &zero, &one, &one, &zero, &found, values, vectors,
     &rows, size < 0 ? integers : integers + integer_count, work, &size, integers, &integer_count,
     &info FCONE FCONE FCONE);
  } else if (task->kind == KILN_EIGEN_SYMMETRIC) {
    F77_CALL(dsyevd)
    (job, "L", &rows, a, &rows, values, work, &size, integers, &integer_count, &info FCONE FCONE);
  } else if (task->kind == KILN_EIGEN_GENERAL) {
    F77_CALL(dgeev)
    ("N", job, &rows, a, &rows, values, values + rows, &unused, &one, vectors, &rows, work, &size,
     &info FCONE FCONE);
  } else {
    const bool is_complete = task->kind == KILN_SVD_COMPLETE;
    if (task->vectors != NULL) job = is_complete ? "A" : "S";
    F77_CALL(dgesdd)
    (job, &rows, &columns, a, &rows, values, vectors, &rows,
     task->vectors == NULL ? &unused : task->transposed, is_complete ? &columns : &count, work,
     &size, integers, &info FCONE);
  }
  return info;
}

/* LAPACK counts its work area in 32 bits, and does not notice when that overflows. */
static bool fits_lapack(const kiln_spectral_task *task) {
  const double count = (double)kiln_min(task->a.rows, task->a.columns);
  const double squares = task->kind >= KILN_SVD_THIN ? 4 : 2 * (task->kind == KILN_EIGEN_SYMMETRIC);
  return (task->vectors == NULL ? 0 : squares * count * count) + 256 * count < INT_MAX;
}

kiln_status kiln_cpu_decompose(kiln_device *device, const kiln_spectral_task *task, int *info) {
  double best = 0;
  int unused = 0;
  if (fits_lapack(task)) (void)call_lapack(task, &best, -1, &unused);
  if (!(best >= 1 && best <= INT_MAX)) {
    return kiln_fail(KILN_ERROR_SIZE,
                     "A %d x %d matrix needs more work space than LAPACK can count.", task->a.rows,
                     task->a.columns);
  }
  const size_t size = (size_t)best, count = (size_t)kiln_min(task->a.rows, task->a.columns);
  const size_t bytes = size * sizeof(double) + INTEGERS_PER_VALUE * count * sizeof(int);
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  *info = call_lapack(task, work, (int)size, (void *)((double *)work + size));
  kiln_release(device, work, bytes);
  kiln_note_blas_call((double)task->a.rows * task->a.columns * (double)count);
  return KILN_OK;
}
