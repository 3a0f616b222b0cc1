/* A sparse matrix times a few vectors, on cuSPARSE. It adds with atomics, so the last digits may
 * differ between runs. */
#include "core/pool.h"
#include "cuda/vendor.h"

enum { INDEX_32I = 2, BASE_ZERO = 0, TRANSPOSE = 1, DEFAULT_ALGORITHM = 0 };

static struct {
  int (*create_matrix)(void **matrix, int64_t rows, int64_t columns, int64_t entries,
                       const void *starts, const void *indices, const void *values, int start_type,
                       int index_type, int base, int type);
  int (*create_vector)(void **vector, int64_t length, const void *values, int type);
  int (*destroy_matrix)(const void *matrix);
  int (*destroy_vector)(const void *vector);
  int (*measure)(void *handle, int operation, const void *alpha, const void *matrix, const void *x,
                 const void *beta, void *y, int type, int algorithm, size_t *bytes);
  int (*multiply)(void *handle, int operation, const void *alpha, const void *matrix, const void *x,
                  const void *beta, void *y, int type, int algorithm, void *work);
} cusparse;

static const kiln_entry_point entry_points[] = {
    {"cusparseCreateCsr", (void *)&cusparse.create_matrix},
    {"cusparseCreateDnVec", (void *)&cusparse.create_vector},
    {"cusparseDestroySpMat", (void *)&cusparse.destroy_matrix},
    {"cusparseDestroyDnVec", (void *)&cusparse.destroy_vector},
    {"cusparseSpMV_bufferSize", (void *)&cusparse.measure},
    {"cusparseSpMV", (void *)&cusparse.multiply},
    {NULL, NULL}};

typedef struct {
  void *matrix, *x, *y;
} descriptors;

/* Compressed columns are the compressed rows of the transpose. */
static int describe(const kiln_sparse_product *task, int64_t column, descriptors *operands) {
  const kiln_compressed *matrix = &task->matrix;
  const int type = kiln_data_type(matrix->type);
  const int64_t stride = column * (int64_t)kiln_type_size(matrix->type);
  const char *x = (const char *)task->dense + stride * matrix->columns;
  const char *y = (const char *)task->out + stride * matrix->rows;
  int code = cusparse.create_matrix(&operands->matrix, matrix->columns, matrix->rows,
                                    matrix->entries, matrix->starts, matrix->entry_rows,
                                    matrix->values, INDEX_32I, INDEX_32I, BASE_ZERO, type);
  if (code == 0) code = cusparse.create_vector(&operands->x, matrix->columns, x, type);
  if (code == 0) code = cusparse.create_vector(&operands->y, matrix->rows, y, type);
  return code;
}

static kiln_status add_product(kiln_device *device, void *handle, kiln_type type,
                               const descriptors *operands) {
  const void *one = kiln_constant(type, 1);
  size_t bytes = 0;
  int code = cusparse.measure(handle, TRANSPOSE, one, operands->matrix, operands->x, one,
                              operands->y, kiln_data_type(type), DEFAULT_ALGORITHM, &bytes);
  KILN_TRY(kiln_vendor_status(KILN_CUSPARSE, code));
  void *work = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &work));
  code = cusparse.multiply(handle, TRANSPOSE, one, operands->matrix, operands->x, one, operands->y,
                           kiln_data_type(type), DEFAULT_ALGORITHM, work);
  kiln_release(device, work, bytes);
  return kiln_vendor_status(KILN_CUSPARSE, code);
}

kiln_status kiln_cuda_scatter_product(kiln_device *device, const kiln_sparse_product *task) {
  void *handle = NULL;
  KILN_TRY(kiln_use_vendor(device, KILN_CUSPARSE, entry_points, &handle));
  const kiln_type type = task->matrix.type;
  const size_t bytes = (size_t)task->matrix.rows * (size_t)task->width * kiln_type_size(type);
  KILN_TRY_CUDA(cudaMemsetAsync(task->out, 0, bytes, kiln_use_gpu(device)->stream));
  for (int64_t column = 0; column < task->width; column++) {
    descriptors operands = {0};
    kiln_status status = kiln_vendor_status(KILN_CUSPARSE, describe(task, column, &operands));
    if (status == KILN_OK) status = add_product(device, handle, type, &operands);
    if (operands.matrix != NULL) (void)cusparse.destroy_matrix(operands.matrix);
    if (operands.x != NULL) (void)cusparse.destroy_vector(operands.x);
    if (operands.y != NULL) (void)cusparse.destroy_vector(operands.y);
    KILN_TRY(status);
  }
  return KILN_OK;
}
