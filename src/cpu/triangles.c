/* LU and Cholesky factors, and solves with them, on R's LAPACK and BLAS. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/Lapack.h>
#include <string.h>

#include "cpu/blas_threads.h"
#include "cpu/cpu.h"

void kiln_cpu_mirror_upper_triangle(double *matrix, int64_t order) {
  enum { TILE = 32 };
  for (int64_t left = 0; left < order; left += TILE) {
    for (int64_t row = left + 1; row < order; row++) {
      const int64_t right = kiln_min(left + TILE, row);
      for (int64_t column = left; column < right; column++) {
        matrix[column * order + row] = matrix[row * order + column];
      }
    }
  }
}

static double cube(int order) { return (double)order * order * order; }

/* LAPACK always pivots. */
kiln_status kiln_cpu_factor_lu(kiln_device *device, const kiln_lu *task, int *failed_at) {
  (void)device;
  int order = task->a.rows;
  if (task->swaps == NULL) {
    *failed_at = 1;
  } else if (task->is_complex) {
    F77_CALL(zgetrf)(&order, &order, task->a.data, &order, task->swaps, failed_at);
  } else {
    F77_CALL(dgetrf)(&order, &order, task->a.data, &order, task->swaps, failed_at);
  }
  kiln_note_blas_call(cube(order));
  return KILN_OK;
}

kiln_status kiln_cpu_cholesky(kiln_device *device, const void *from, kiln_matrix to,
                              int *failed_at) {
  (void)device;
  const size_t order = (size_t)to.rows;
  for (size_t column = 0; column < order; column++) {
    double *out = (double *)to.data + column * order;
    memcpy(out, (const double *)from + column * order, (column + 1) * sizeof *out);
    memset(out + column + 1, 0, (order - column - 1) * sizeof *out);
  }
  F77_CALL(dpotrf)("U", &to.rows, to.data, &to.rows, failed_at FCONE);
  kiln_note_blas_call(cube(to.rows));
  return KILN_OK;
}

void kiln_cpu_invert_cholesky(kiln_matrix factor) {
  int zero_at = 0;
  F77_CALL(dpotri)("U", &factor.rows, factor.data, &factor.rows, &zero_at FCONE);
  kiln_cpu_mirror_upper_triangle(factor.data, factor.rows);
  kiln_note_blas_call(cube(factor.rows));
}

kiln_status kiln_cpu_solve_triangle(kiln_device *device, const kiln_triangle_solve *task) {
  (void)device;
  const kiln_triangle_form *form = &task->form;
  const char *side = form->is_on_right ? "R" : "L", *triangle = form->is_upper ? "U" : "L";
  const char *operation = form->is_transposed ? "C" : "N";
  const char *diagonal = form->has_unit_diagonal ? "U" : "N";
  int rows = task->x.rows, columns = task->x.columns, order = form->is_on_right ? columns : rows;
  void *r = (void *)task->r, *x = task->x.data; /* R declares ztrsm with nothing constant. */
  double one[] = {1, 0};
  const int stride = 1;
  if (form->is_complex) {
    F77_CALL(ztrsm)
    (side, triangle, operation, diagonal, &rows, &columns, (void *)one, r, &order, x,
     &rows FCONE FCONE FCONE FCONE);
  } else if (columns == 1 && !form->is_on_right) {
    F77_CALL(dtrsv)(triangle, operation, diagonal, &order, r, &order, x, &stride FCONE FCONE FCONE);
  } else {
    F77_CALL(dtrsm)
    (side, triangle, operation, diagonal, &rows, &columns, one, r, &order, x,
     &rows FCONE FCONE FCONE FCONE);
  }
  kiln_note_blas_call((double)rows * columns * order);
  return KILN_OK;
}
