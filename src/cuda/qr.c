/* The QR decomposition on cuSOLVER, cuBLAS and the kernels of householder.cu. */
#include "core/pool.h"
#include "cuda/householder.h"
#include "cuda/vendor.h"

static struct {
  int (*geqrf_sizes)(void *handle, void *params, int64_t rows, int64_t columns, int a_type,
                     const void *a, int64_t a_rows, int tau_type, const void *tau, int type,
                     size_t *work_bytes, size_t *host_bytes);
  int (*geqrf)(void *handle, void *params, int64_t rows, int64_t columns, int a_type, void *a,
               int64_t a_rows, int tau_type, void *tau, int type, void *work, size_t work_bytes,
               void *host_work, size_t host_bytes, int *info);
} cusolver;

static const kiln_entry_point cusolver_entries[] = {
    {"cusolverDnXgeqrf_bufferSize", (void *)&cusolver.geqrf_sizes},
    {"cusolverDnXgeqrf", (void *)&cusolver.geqrf},
    {NULL, NULL}};

typedef int (*gemm_routine)(void *handle, int transpose_a, int transpose_b, int rows, int columns,
                            int inner, const void *alpha, const void *a, int a_rows, const void *b,
                            int b_rows, const void *beta, void *c, int c_rows);

static gemm_routine dgemm, sgemm;

static const kiln_entry_point cublas_entries[] = {
    {"cublasDgemm_v2", (void *)&dgemm}, {"cublasSgemm_v2", (void *)&sgemm}, {NULL, NULL}};

static cudaStream_t stream_of(kiln_device *device) { return kiln_use_gpu(device)->stream; }

static kiln_status fetch_summary(kiln_device *device, const kiln_qr *task, const double *work) {
  const size_t count = 2 * (size_t)task->matrix.columns + 1;
  return kiln_cuda_download(device, task->summary, work, count * sizeof(double));
}

static kiln_status run_geqrf(kiln_device *device, const kiln_matrix *a, void *tau) {
  if ((int64_t)a->rows * a->columns > INT32_MAX) {
    return kiln_fail(KILN_ERROR_SIZE, "cuSOLVER cannot factor a matrix of 2^31 values or more.");
  }
  const int type = kiln_data_type(a->type);
  kiln_solver solver;
  KILN_TRY(kiln_begin_solver(device, cusolver_entries, &solver));
  int code = cusolver.geqrf_sizes(solver.handle, solver.params, a->rows, a->columns, type, a->data,
                                  a->rows, type, tau, type, &solver.work_bytes, &solver.host_bytes);
  KILN_TRY(kiln_reserve_solver(&solver, code));
  code = cusolver.geqrf(solver.handle, solver.params, a->rows, a->columns, type, a->data, a->rows,
                        type, tau, type, solver.work, solver.work_bytes, solver.host_work,
                        solver.host_bytes, solver.info);
  return kiln_end_solver(&solver, code, NULL);
}

static kiln_status run_narrow(kiln_device *device, const kiln_matrix *a, void *tau) {
  const size_t bytes = (size_t)a->columns * (KILN_SWEEP_PARTS + 1) * sizeof(double);
  void *parts = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &parts));
  const cudaError_t error = kiln_launch_narrow_qr(*a, tau, parts, stream_of(device));
  kiln_release(device, parts, bytes);
  return kiln_cuda_status(error);
}

static kiln_status factor_unpivoted(kiln_device *device, const kiln_qr *task, double *work) {
  const kiln_matrix *a = &task->matrix;
  void *tau = work + 2 * (size_t)a->columns + 2; /* Past the summary, and aligned to 16 bytes. */
  const bool is_narrow = a->columns <= 32 && a->rows >= 1024;
  KILN_TRY(is_narrow ? run_narrow(device, a, tau) : run_geqrf(device, a, tau));
  KILN_TRY_CUDA(kiln_launch_finish_qr(task, tau, work, stream_of(device)));
  return fetch_summary(device, task, work);
}

static kiln_status factor_pivoted(kiln_device *device, const kiln_qr *task, double *work) {
  const kiln_matrix *a = &task->matrix;
  cudaStream_t stream = stream_of(device);
  KILN_TRY_CUDA(kiln_launch_pivoted_qr(task, work, stream));
  KILN_TRY(fetch_summary(device, task, work));
  const double *pivot = task->summary + a->columns;
  int32_t in_place = 0;
  while (in_place < a->columns && pivot[in_place] == in_place + 1) in_place++;
  if (in_place == a->columns) return KILN_OK;

  const size_t bytes = (size_t)a->rows * (size_t)a->columns * kiln_type_size(a->type);
  void *copy = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &copy));
  cudaError_t error = cudaMemcpyAsync(copy, a->data, bytes, cudaMemcpyDeviceToDevice, stream);
  if (error == cudaSuccess) error = kiln_launch_pivot_columns(copy, *a, work, stream);
  kiln_release(device, copy, bytes);
  return kiln_cuda_status(error);
}

static kiln_status factor(kiln_device *device, const kiln_qr *task) {
  const size_t bytes = kiln_qr_work_length(task->matrix.columns) * sizeof(double);
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  const kiln_status status = task->pivoting == KILN_PIVOT_NONE
                                 ? factor_unpivoted(device, task, work)
                                 : factor_pivoted(device, task, work);
  kiln_release(device, work, bytes);
  return status;
}

static kiln_status unpack(kiln_device *device, const kiln_reflection *task, kiln_block top,
                          kiln_block gram) {
  return kiln_cuda_status(kiln_launch_unpack(task, top, gram, stream_of(device)));
}

/* out = sign * op(a) %*% b + kept * out. */
static kiln_status multiply(kiln_device *device, int sign, bool transposes, kiln_block a,
                            kiln_block b, int kept, kiln_block out) {
  void *handle = NULL;
  KILN_TRY(kiln_use_vendor(device, KILN_CUBLAS, cublas_entries, &handle));
  const gemm_routine gemm = out.type == KILN_FLOAT ? sgemm : dgemm;
  const int code =
      gemm(handle, transposes, false, out.rows, out.columns, b.rows, kiln_constant(out.type, sign),
           a.data, a.stride, b.data, b.stride, kiln_constant(out.type, kept), out.data, out.stride);
  return kiln_vendor_status(KILN_CUBLAS, code);
}

static kiln_status cross(kiln_device *device, kiln_block a, kiln_block b, kiln_block out,
                         bool adds) {
  return multiply(device, 1, true, a, b, adds, out);
}

static kiln_status subtract(kiln_device *device, kiln_block a, kiln_block b, kiln_block out) {
  return multiply(device, -1, false, a, b, 1, out);
}

const kiln_qr_routines kiln_cuda_qr = {
    .factor = factor, .block_width = 256, .unpack = unpack, .cross = cross, .subtract = subtract};
