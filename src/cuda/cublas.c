/* Matrix products on cuBLAS. */
#include "cuda/kernels.h"
#include "cuda/vendor.h"

/* For one type of number. */
typedef struct {
  int (*gemv)(void *handle, int transpose, int rows, int columns, const void *alpha, const void *a,
              int a_rows, const void *x, int x_stride, const void *beta, void *y, int y_stride);
  int (*gemm)(void *handle, int transpose_a, int transpose_b, int rows, int columns, int inner,
              const void *alpha, const void *a, int a_rows, const void *b, int b_rows,
              const void *beta, void *c, int c_rows);
  int (*syrk)(void *handle, int triangle, int transpose, int order, int inner, const void *alpha,
              const void *a, int a_rows, const void *beta, void *c, int c_rows);
} routines;

static routines doubles, floats;

static const kiln_entry_point entry_points[] = {{"cublasDgemv_v2", (void *)&doubles.gemv},
                                                {"cublasSgemv_v2", (void *)&floats.gemv},
                                                {"cublasDgemm_v2", (void *)&doubles.gemm},
                                                {"cublasSgemm_v2", (void *)&floats.gemm},
                                                {"cublasDsyrk_v2", (void *)&doubles.syrk},
                                                {"cublasSsyrk_v2", (void *)&floats.syrk},
                                                {NULL, NULL}};

/* dsyrk does not split the inner dimension, so it leaves the GPU idle on a small result. */
enum { LEAST_SYRK_ORDER = 1024 };

static int run_product(void *handle, const kiln_product *product) {
  const int rows = product->rows, columns = product->columns, inner = product->inner;
  const bool transpose_a = product->transpose_a, transpose_b = product->transpose_b;
  const int a_rows = transpose_a ? inner : rows, b_rows = transpose_b ? columns : inner;
  const void *a = product->a, *b = product->b;
  void *out = product->out;
  const routines *blas = product->type == KILN_FLOAT ? &floats : &doubles;
  const void *zero = kiln_constant(product->type, 0), *one = kiln_constant(product->type, 1);
  if (columns == 1) {
    const int a_columns = transpose_a ? rows : inner;
    return blas->gemv(handle, transpose_a, a_rows, a_columns, one, a, a_rows, b, 1, zero, out, 1);
  }
  if (product->is_symmetric && rows >= LEAST_SYRK_ORDER) {
    return blas->syrk(handle, KILN_FILL_UPPER, transpose_a, rows, inner, one, a, a_rows, zero, out,
                      rows);
  }
  return blas->gemm(handle, transpose_a, transpose_b, rows, columns, inner, one, a, a_rows, b,
                    b_rows, zero, out, rows);
}

kiln_status kiln_cuda_multiply(kiln_device *device, const kiln_product *product) {
  void *handle = NULL;
  KILN_TRY(kiln_use_vendor(device, KILN_CUBLAS, entry_points, &handle));
  KILN_TRY(kiln_vendor_status(KILN_CUBLAS, run_product(handle, product)));
  if (!product->is_symmetric) return KILN_OK;
  const kiln_matrix out = {product->out, product->type, product->rows, product->rows};
  return kiln_cuda_status(kiln_launch_mirror(out.data, out, kiln_use_gpu(device)->stream));
}
