/* Operations on slices, on the batched routines of cuBLAS and cuSOLVER. */
#include "cuda/batch.h"

#include "core/pool.h"
#include "core/process.h"
#include "cuda/vendor.h"

/* For one type of number. */
typedef struct {
  int (*gemm)(void *handle, int transpose_a, int transpose_b, int rows, int columns, int inner,
              const void *alpha, const void *a, int a_rows, long long a_step, const void *b,
              int b_rows, long long b_step, const void *beta, void *c, int c_rows, long long c_step,
              int count);
  int (*getrf)(void *handle, int order, void **a, int a_rows, int *swaps, int *info, int count);
  int (*getrs)(void *handle, int transpose, int order, int columns, void **a, int a_rows,
               const int *swaps, void **b, int b_rows, int *host_info, int count);
  int (*potrf)(void *handle, int triangle, int order, void **a, int a_rows, int *info, int count);
} routines;

static routines doubles, floats;

static const kiln_entry_point cublas[] = {{"cublasDgemmStridedBatched", (void *)&doubles.gemm},
                                          {"cublasSgemmStridedBatched", (void *)&floats.gemm},
                                          {"cublasDgetrfBatched", (void *)&doubles.getrf},
                                          {"cublasSgetrfBatched", (void *)&floats.getrf},
                                          {"cublasDgetrsBatched", (void *)&doubles.getrs},
                                          {"cublasSgetrsBatched", (void *)&floats.getrs},
                                          {NULL, NULL}};
static const kiln_entry_point cusolver[] = {{"cusolverDnDpotrfBatched", (void *)&doubles.potrf},
                                            {"cusolverDnSpotrfBatched", (void *)&floats.potrf},
                                            {NULL, NULL}};

/* The limits of one call keep it within a grid's height and 32-bit counts, and its work area small.
 */
enum { MOST_SLICES = 1 << 15, MOST_VALUES = 1 << 28 };
enum { TINY_AREA = 256, TINY_INNER = 256 };

static kiln_status run_chunk(kiln_device *device, void *handle, const kiln_batch *task,
                             const kiln_batch_work *work) {
  const routines *library = task->type == KILN_FLOAT ? &floats : &doubles;
  const int n = task->rows, count = (int)task->count;
  if (task->kind == KILN_BATCH_MULTIPLY) {
    return kiln_vendor_status(
        KILN_CUBLAS, library->gemm(handle, 0, 0, n, task->columns, task->inner,
                                   kiln_constant(task->type, 1), task->a, n, task->a_step, task->b,
                                   task->inner, task->b_step, kiln_constant(task->type, 0),
                                   task->out, n, (long long)n * task->columns, count));
  }
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  KILN_TRY_CUDA(kiln_launch_batch_setup(task, work, stream));
  if (task->kind == KILN_BATCH_CHOLESKY) {
    KILN_TRY(
        kiln_vendor_status(KILN_CUSOLVER, library->potrf(handle, KILN_FILL_UPPER, n,
                                                         work->out_slices, n, work->info, count)));
    return kiln_cuda_status(kiln_launch_batch_check(task, work, stream));
  }
  KILN_TRY(kiln_vendor_status(KILN_CUBLAS, library->getrf(handle, n, work->factor_slices, n,
                                                          work->swaps, work->info, count)));
  KILN_TRY_CUDA(kiln_launch_batch_check(task, work, stream));
  int info = 0; /* It only repeats the status. */
  return kiln_vendor_status(KILN_CUBLAS,
                            library->getrs(handle, 0, n, task->columns, work->factor_slices, n,
                                           work->swaps, work->out_slices, n, &info, count));
}

static kiln_batch chunk_of(kiln_batch task, int64_t first, int64_t most) {
  const int64_t skipped = first * (int64_t)kiln_type_size(task.type);
  task.count = kiln_min(most, task.count - first);
  task.a = (const char *)task.a + skipped * task.a_step;
  task.out = (char *)task.out + skipped * task.rows * task.columns;
  if (task.b != NULL) task.b = (const char *)task.b + skipped * task.b_step;
  if (task.doubts != NULL) task.doubts += first;
  return task;
}

kiln_status kiln_cuda_batch(kiln_device *device, const kiln_batch *task) {
  const int64_t rows = task->rows, area = rows * task->columns;
  const bool multiplies = task->kind == KILN_BATCH_MULTIPLY;
  if (multiplies ? area <= TINY_AREA && task->inner <= TINY_INNER : rows <= KILN_TINY_ORDER) {
    return kiln_cuda_status(kiln_launch_tiny_batch(task, kiln_use_gpu(device)->stream));
  }
  void *handle = NULL;
  KILN_TRY(task->kind == KILN_BATCH_CHOLESKY
               ? kiln_use_vendor(device, KILN_CUSOLVER, cusolver, &handle)
               : kiln_use_vendor(device, KILN_CUBLAS, cublas, &handle));

  const int64_t fitting = kiln_max(1, MOST_VALUES / kiln_max(area, rows * task->inner));
  const size_t most = (size_t)kiln_min(task->count, kiln_min(MOST_SLICES, fitting));
  const size_t order = task->kind == KILN_BATCH_SOLVE ? (size_t)rows : 0;
  const size_t factor_words = (most * order * order * kiln_type_size(task->type) + 7) / 8;
  const size_t bytes = multiplies ? 0 : 8 * (factor_words + 3 * most) + 4 * most * (order + 1);
  kiln_batch_work work = {0};
  KILN_TRY(kiln_allocate(device, bytes, &work.factors));
  if (!multiplies) {
    work.sizes = (double *)work.factors + factor_words;
    work.factor_slices = (void **)(work.sizes + most);
    work.out_slices = work.factor_slices + most;
    work.info = (int *)(work.out_slices + most);
    work.swaps = work.info + most;
  }
  kiln_status status = KILN_OK;
  for (int64_t first = 0; first < task->count && status == KILN_OK; first += (int64_t)most) {
    const kiln_batch chunk = chunk_of(*task, first, (int64_t)most);
    status = run_chunk(device, handle, &chunk, &work);
  }
  kiln_release(device, work.factors, bytes);
  return status;
}
