/* LU and Cholesky factors on cuSOLVER, and solves with them on cuBLAS. All are 64-bit routines. */
#include <stdlib.h>

#include "core/pool.h"
#include "cuda/kernels.h"
#include "cuda/vendor.h"

static struct {
  int (*getrf_sizes)(void *handle, void *params, int64_t rows, int64_t columns, int type,
                     const void *a, int64_t a_rows, int compute_type, size_t *work_bytes,
                     size_t *host_bytes);
  int (*getrf)(void *handle, void *params, int64_t rows, int64_t columns, int type, void *a,
               int64_t a_rows, int64_t *swaps, int compute_type, void *work, size_t work_bytes,
               void *host_work, size_t host_bytes, int *info);
  int (*potrf_sizes)(void *handle, void *params, int triangle, int64_t order, int type,
                     const void *a, int64_t a_rows, int compute_type, size_t *work_bytes,
                     size_t *host_bytes);
  int (*potrf)(void *handle, void *params, int triangle, int64_t order, int type, void *a,
               int64_t a_rows, int compute_type, void *work, size_t work_bytes, void *host_work,
               size_t host_bytes, int *info);
} cusolver;

static const kiln_entry_point cusolver_entries[] = {
    {"cusolverDnXgetrf_bufferSize", (void *)&cusolver.getrf_sizes},
    {"cusolverDnXgetrf", (void *)&cusolver.getrf},
    {"cusolverDnXpotrf_bufferSize", (void *)&cusolver.potrf_sizes},
    {"cusolverDnXpotrf", (void *)&cusolver.potrf},
    {NULL, NULL}};

/* For one type of number. */
typedef struct {
  int (*trsv)(void *handle, int triangle, int operation, int diagonal, int64_t order, const void *a,
              int64_t a_rows, void *x, int64_t stride);
  int (*trsm)(void *handle, int side, int triangle, int operation, int diagonal, int64_t rows,
              int64_t columns, const void *alpha, const void *a, int64_t a_rows, void *b,
              int64_t b_rows);
} routines;

static routines doubles, floats, pairs;

static const kiln_entry_point cublas_entries[] = {{"cublasDtrsv_v2_64", (void *)&doubles.trsv},
                                                  {"cublasDtrsm_v2_64", (void *)&doubles.trsm},
                                                  {"cublasStrsv_v2_64", (void *)&floats.trsv},
                                                  {"cublasStrsm_v2_64", (void *)&floats.trsm},
                                                  {"cublasZtrsv_v2_64", (void *)&pairs.trsv},
                                                  {"cublasZtrsm_v2_64", (void *)&pairs.trsm},
                                                  {NULL, NULL}};

static kiln_status run_getrf(kiln_device *device, const kiln_lu *task, int64_t *swaps,
                             int *failed_at) {
  const int64_t order = task->a.rows;
  const int type = task->is_complex ? KILN_C_64F : kiln_data_type(task->a.type);
  kiln_solver solver;
  KILN_TRY(kiln_begin_solver(device, cusolver_entries, &solver));
  int code = cusolver.getrf_sizes(solver.handle, solver.params, order, order, type, task->a.data,
                                  order, type, &solver.work_bytes, &solver.host_bytes);
  KILN_TRY(kiln_reserve_solver(&solver, code));
  code = cusolver.getrf(solver.handle, solver.params, order, order, type, task->a.data, order,
                        swaps, type, solver.work, solver.work_bytes, solver.host_work,
                        solver.host_bytes, solver.info);
  return kiln_end_solver(&solver, code, failed_at);
}

static kiln_status fetch_swaps(kiln_device *device, const int64_t *swaps, const kiln_lu *task) {
  const size_t bytes = (size_t)task->a.rows * sizeof *swaps;
  int64_t *wide = malloc(bytes);
  if (wide == NULL) return kiln_fail_host_memory();
  const kiln_status status = kiln_cuda_download(device, wide, swaps, bytes);
  for (int32_t i = 0; status == KILN_OK && i < task->a.rows; i++) task->swaps[i] = (int32_t)wide[i];
  free(wide);
  return status;
}

kiln_status kiln_cuda_factor_lu(kiln_device *device, const kiln_lu *task, int *failed_at) {
  if (task->swaps == NULL) return run_getrf(device, task, NULL, failed_at);
  const size_t bytes = (size_t)task->a.rows * sizeof(int64_t);
  void *swaps = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &swaps));
  kiln_status status = run_getrf(device, task, swaps, failed_at);
  if (status == KILN_OK) status = fetch_swaps(device, swaps, task);
  kiln_release(device, swaps, bytes);
  return status;
}

/* cuSOLVER is much faster on the lower triangle. */
kiln_status kiln_cuda_cholesky(kiln_device *device, const void *from, kiln_matrix to,
                               int *failed_at) {
  const int type = kiln_data_type(to.type);
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  kiln_solver solver;
  KILN_TRY(kiln_begin_solver(device, cusolver_entries, &solver));
  KILN_TRY_CUDA(kiln_launch_mirror(from, to, stream));
  int code = cusolver.potrf_sizes(solver.handle, solver.params, KILN_FILL_LOWER, to.rows, type,
                                  to.data, to.rows, type, &solver.work_bytes, &solver.host_bytes);
  KILN_TRY(kiln_reserve_solver(&solver, code));
  code = cusolver.potrf(solver.handle, solver.params, KILN_FILL_LOWER, to.rows, type, to.data,
                        to.rows, type, solver.work, solver.work_bytes, solver.host_work,
                        solver.host_bytes, solver.info);
  const cudaError_t error = kiln_launch_raise(to, stream);
  KILN_TRY(kiln_end_solver(&solver, code, failed_at));
  return kiln_cuda_status(error);
}

/* With a large triangle and a few columns, trsm is slower than trsv on each. */
enum { LEAST_SLOW_ORDER = 2048, MOST_SLOW_COLUMNS = 8 };

kiln_status kiln_cuda_solve_triangle(kiln_device *device, const kiln_triangle_solve *task) {
  enum { CONJUGATE_TRANSPOSE = 2 };
  static _Alignas(16) const double complex_one[] = {1, 0};
  void *handle = NULL;
  KILN_TRY(kiln_use_vendor(device, KILN_CUBLAS, cublas_entries, &handle));
  const kiln_triangle_form *form = &task->form;
  const kiln_matrix *x = &task->x;
  const routines *blas = form->is_complex ? &pairs : x->type == KILN_FLOAT ? &floats : &doubles;
  const void *one = form->is_complex ? complex_one : kiln_constant(x->type, 1);
  const int triangle = form->is_upper ? KILN_FILL_UPPER : KILN_FILL_LOWER;
  const int operation =
      form->is_transposed && form->is_complex ? CONJUGATE_TRANSPOSE : form->is_transposed;
  const int64_t order = form->is_on_right ? x->columns : x->rows;
  const int diagonal = form->has_unit_diagonal;
  int code = 0;
  if (form->is_on_right || x->columns > (order >= LEAST_SLOW_ORDER ? MOST_SLOW_COLUMNS : 1)) {
    code = blas->trsm(handle, form->is_on_right, triangle, operation, diagonal, x->rows, x->columns,
                      one, task->r, order, x->data, x->rows);
    return kiln_vendor_status(KILN_CUBLAS, code);
  }
  const size_t bytes = (size_t)order * kiln_type_size(x->type) * (form->is_complex ? 2 : 1);
  for (size_t column = 0; code == 0 && column < (size_t)x->columns; column++) {
    code = blas->trsv(handle, triangle, operation, diagonal, order, task->r, order,
                      (char *)x->data + column * bytes, 1);
  }
  return kiln_vendor_status(KILN_CUBLAS, code);
}
