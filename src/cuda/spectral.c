/* Eigenvalues on cuSOLVER. R/svd.R builds the singular value decomposition on them. */
#include "core/spectral.h"
#include "cuda/vendor.h"

static int (*syevd_sizes)(void *handle, void *params, int job, int triangle, int64_t order,
                          int a_type, const void *a, int64_t a_rows, int value_type,
                          const void *values, int type, size_t *work_bytes, size_t *host_bytes);
static int (*syevd)(void *handle, void *params, int job, int triangle, int64_t order, int a_type,
                    void *a, int64_t a_rows, int value_type, void *values, int type, void *work,
                    size_t work_bytes, void *host_work, size_t host_bytes, int *info);
static int (*geev_sizes)(void *handle, void *params, int left_job, int right_job, int64_t order,
                         int a_type, const void *a, int64_t a_rows, int value_type,
                         const void *values, int left_type, const void *left, int64_t left_rows,
                         int right_type, const void *right, int64_t right_rows, int type,
                         size_t *work_bytes, size_t *host_bytes);
static int (*geev)(void *handle, void *params, int left_job, int right_job, int64_t order,
                   int a_type, void *a, int64_t a_rows, int value_type, void *values, int left_type,
                   void *left, int64_t left_rows, int right_type, void *right, int64_t right_rows,
                   int type, void *work, size_t work_bytes, void *host_work, size_t host_bytes,
                   int *info);

static const kiln_entry_point symmetric_entry_points[] = {
    {"cusolverDnXsyevd_bufferSize", (void *)&syevd_sizes},
    {"cusolverDnXsyevd", (void *)&syevd},
    {NULL, NULL}};

/* These came with CUDA 12.6. */
static const kiln_entry_point general_entry_points[] = {
    {"cusolverDnXgeev_bufferSize", (void *)&geev_sizes},
    {"cusolverDnXgeev", (void *)&geev},
    {NULL, NULL}};

enum { INVALID_VALUE = 3 };

/* The largest order depends on the library's version, which calls a greater one invalid. */
static kiln_status reserve(kiln_solver *solver, int code, int64_t order) {
  if (code != INVALID_VALUE && order * order <= INT32_MAX) return kiln_reserve_solver(solver, code);
  return kiln_fail(KILN_ERROR_SIZE,
                   "This cuSOLVER cannot decompose a matrix of order %d.\n"
                   "For the leading singular values and vectors, use gpu_svds().",
                   (int)order);
}

kiln_status kiln_cuda_decompose(kiln_device *device, const kiln_spectral_task *task, int *info) {
  const int type = kiln_data_type(task->a.type), job = task->vectors != NULL;
  const int64_t order = task->a.rows;
  void *a = task->a.data;
  kiln_solver solver;
  KILN_TRY(kiln_begin_solver(device, symmetric_entry_points, &solver));
  int code = 0;
  if (task->kind == KILN_EIGEN_SYMMETRIC) {
    code = syevd_sizes(solver.handle, solver.params, job, KILN_FILL_LOWER, order, type, a, order,
                       type, task->values, type, &solver.work_bytes, &solver.host_bytes);
    KILN_TRY(reserve(&solver, code, order));
    code = syevd(solver.handle, solver.params, job, KILN_FILL_LOWER, order, type, a, order, type,
                 task->values, type, solver.work, solver.work_bytes, solver.host_work,
                 solver.host_bytes, solver.info);
    return kiln_end_solver(&solver, code, info);
  }
  if (kiln_bind(KILN_CUSOLVER, general_entry_points) != KILN_OK) {
    *info = -1;
    return KILN_OK;
  }
  code = geev_sizes(solver.handle, solver.params, 0, job, order, type, a, order, type, task->values,
                    type, NULL, order, type, task->vectors, order, type, &solver.work_bytes,
                    &solver.host_bytes);
  KILN_TRY(reserve(&solver, code, order));
  code = geev(solver.handle, solver.params, 0, job, order, type, a, order, type, task->values, type,
              NULL, order, type, task->vectors, order, type, solver.work, solver.work_bytes,
              solver.host_work, solver.host_bytes, solver.info);
  return kiln_end_solver(&solver, code, info);
}
