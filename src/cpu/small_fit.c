/* OpenBLAS's threads would gain nothing on matrices this small, and would then spin on the cores
 * that the next pass needs. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/Lapack.h>
#include <math.h>
#include <string.h>

#include "cpu/blas_threads.h"
#include "cpu/small_fit.h"

static const int unit = 1;
static const double one = 1, minus_one = -1;

static bool solve(const kiln_normal_equations *task) {
  const int order = task->order;
  const size_t rows = (size_t)order;
  int failed_at = 0;
  memset(task->factor, 0, rows * rows * sizeof(double));
  for (size_t j = 0; j < rows; j++) {
    const double *column = task->bordered + j * (rows + 1);
    memcpy(task->factor + j * rows, column, (j + 1) * sizeof(double));
    task->squares[j] = column[j];
    task->solution[j] = column[rows];
    task->inflation[j] = 0;
  }
  F77_CALL(dpotrf)("U", &order, task->factor, &order, &failed_at FCONE);
  if (failed_at != 0) return false;
  F77_CALL(dpotrs)
  ("U", &order, &unit, task->factor, &order, task->solution, &order, &failed_at FCONE);
  memcpy(task->inverse, task->factor, rows * rows * sizeof(double));
  F77_CALL(dtrtri)("U", "N", &order, task->inverse, &order, &failed_at FCONE FCONE);
  for (size_t j = 0; j < rows; j++) {
    const double *column = task->inverse + j * rows;
#pragma omp simd
    for (size_t i = 0; i <= j; i++) task->inflation[i] += column[i] * column[i] * task->squares[i];
  }
  return failed_at == 0;
}

bool kiln_solve_normal_equations(const kiln_normal_equations *task) {
  const int threads = kiln_swap_blas_threads(1);
  const bool is_solved = solve(task);
  kiln_swap_blas_threads(threads);
  return is_solved;
}

/* With Q = A %*% inverse, Q less the signs on its diagonal is V %*% U, where V holds the reflectors
 * and U is upper: this is Householder reconstruction. Each sign is
 * against its pivot's, so no pivot is below 1 and none need be sought. */
static void eliminate(const kiln_reconstruction *task) {
  const int order = task->order;
  for (int j = 0; j < order; j++) {
    double *pivot = task->top + (size_t)j * (order + 1);
    const int rest = order - 1 - j;
    task->signs[j] = *pivot < 0 ? 1 : -1;
    *pivot -= task->signs[j];
    task->qraux[j] = fabs(*pivot);
    if (rest == 0) break;
    for (int i = 1; i <= rest; i++) pivot[i] /= *pivot;
    F77_CALL(dger)
    (&rest, &rest, &minus_one, pivot + 1, &unit, pivot + order, &order, pivot + order + 1, &order);
  }
}

void kiln_reconstruct_reflectors(const kiln_reconstruction *task) {
  const int order = task->order, threads = kiln_swap_blas_threads(1);
  const size_t rows = (size_t)order;
  double *square = task->square, *side = square + rows * rows;
  F77_CALL(dtrmm)
  ("R", "U", "N", "N", &order, &order, &one, task->inverse, &order, task->top,
   &order FCONE FCONE FCONE FCONE);
  eliminate(task);
  memcpy(square, task->inverse, rows * rows * sizeof(double));
  F77_CALL(dtrsm)
  ("R", "U", "N", "N", &order, &order, &one, task->top, &order, square,
   &order FCONE FCONE FCONE FCONE);

  /* The effects are y + V t for some t, and the first of them are known. */
  memcpy(task->effects, task->solution, rows * sizeof(double));
  F77_CALL(dtrmv)
  ("U", "N", "N", &order, task->factor, &order, task->effects, &unit FCONE FCONE FCONE);
  for (size_t i = 0; i < rows; i++) {
    task->effects[i] *= task->signs[i];
    side[i] = task->effects[i] - task->y_top[i];
  }
  F77_CALL(dtrsv)("L", "N", "U", &order, task->top, &order, side, &unit FCONE FCONE FCONE);
  F77_CALL(dtrmv)("U", "N", "N", &order, square, &order, side, &unit FCONE FCONE FCONE);

  /* LINPACK's reflectors begin with qraux, not with 1. */
  for (size_t j = 0; j < rows; j++) {
    for (size_t i = 0; i < rows; i++) (i <= j ? square : task->top)[j * rows + i] *= task->qraux[j];
  }
  kiln_swap_blas_threads(threads);
}
