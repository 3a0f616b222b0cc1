/* Matrix products: on cuBLAS, but for the shapes in which kiln's own kernels measured faster. */
#include "core/process.h"
#include "cuda/kernels.h"
#include "cuda/products.h"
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
  int (*gemms)(void *handle, int transpose_a, int transpose_b, int rows, int columns, int inner,
               const void *alpha, const void *a, int a_rows, long long a_step, const void *b,
               int b_rows, long long b_step, const void *beta, void *c, int c_rows,
               long long c_step, int count);
} routines;

static routines doubles, floats;

static const kiln_entry_point entry_points[] = {
    {"cublasDgemv_v2", (void *)&doubles.gemv},
    {"cublasSgemv_v2", (void *)&floats.gemv},
    {"cublasDgemm_v2", (void *)&doubles.gemm},
    {"cublasSgemm_v2", (void *)&floats.gemm},
    {"cublasDsyrk_v2", (void *)&doubles.syrk},
    {"cublasSsyrk_v2", (void *)&floats.syrk},
    {"cublasDgemmStridedBatched", (void *)&doubles.gemms},
    {"cublasSgemmStridedBatched", (void *)&floats.gemms},
    {NULL, NULL}};

/* dsyrk does not split the inner dimension, so it leaves the GPU idle on a small result. */
enum { LEAST_SYRK_ORDER = 1024, LEAST_HALVED_ORDER = 8192 };

/* `count` blocks of a symmetric product, each `step` further along the diagonal. */
static int run_blocks(void *handle, const kiln_product *product, int64_t top, int64_t left,
                      int64_t rows, int64_t columns, int64_t step, int64_t count) {
  if (count == 0 || rows <= 0 || columns <= 0) return 0;
  const routines *blas = product->type == KILN_FLOAT ? &floats : &doubles;
  const int64_t size = (int64_t)kiln_type_size(product->type), order = product->rows;
  const int64_t line = product->transpose_a ? product->inner : 1;
  const int leading = product->transpose_a ? product->inner : product->rows;
  const char *lines = product->a;
  return blas->gemms(handle, product->transpose_a, product->transpose_b, (int)rows, (int)columns,
                     product->inner, kiln_constant(product->type, 1), lines + top * line * size,
                     leading, step * line, lines + left * line * size, leading, step * line,
                     kiln_constant(product->type, product->adds),
                     (char *)product->out + (left * order + top) * size, product->rows,
                     step * (order + 1), (int)count);
}

/* An upper triangle is a square above two smaller triangles. Squares of one size make one batch,
 * which runs as fast as dgemm does. A large dsyrk is slower. */
static int run_by_halves(void *handle, const kiln_product *product) {
  const int64_t order = product->rows, least = KILN_PRODUCT_TILE;
  int64_t edge = order - order % least;
  int code = run_blocks(handle, product, 0, 0, least, least, least, order / least);
  if (code == 0) code = run_blocks(handle, product, edge, edge, order - edge, order - edge, 0, 1);
  for (int64_t size = least; size < order && code == 0; size *= 2) {
    code = run_blocks(handle, product, 0, size, size, size, 2 * size, order / (2 * size));
    edge = order - order % (2 * size);
    if (code == 0) {
      code = run_blocks(handle, product, edge, edge + size, size, order - edge - size, 0, 1);
    }
  }
  return code;
}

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
  const void *kept = product->adds ? one : zero;
  if (product->is_symmetric && rows >= LEAST_SYRK_ORDER) {
    if (rows >= LEAST_HALVED_ORDER) return run_by_halves(handle, product);
    return blas->syrk(handle, KILN_FILL_UPPER, transpose_a, rows, inner, one, a, a_rows, kept, out,
                      rows);
  }
  return blas->gemm(handle, transpose_a, transpose_b, rows, columns, inner, one, a, a_rows, b,
                    b_rows, kept, out, rows);
}

/* A matrix times a vector is left to cuBLAS, which does that at the speed of memory. */
static bool suits_tiles(const kiln_product *product) {
  enum { LEAST_INNER = 4096, MOST_ORDER = 10 * KILN_PRODUCT_TILE, NARROW = 16 };
  const int64_t rows = product->rows, columns = product->columns;
  if (product->inner < LEAST_INNER || columns == 1) return false;
  if (product->is_symmetric) return rows <= MOST_ORDER;
  return kiln_max(rows, columns) <= KILN_PRODUCT_TILE && kiln_min(rows, columns) <= NARROW;
}

static bool is_thin(const kiln_product *product) {
  enum { LONG = 1 << 16, MOST = KILN_MOST_THIN };
  const int rows = product->rows, columns = product->columns;
  return product->inner <= (columns == 1 ? MOST / 2 : MOST) &&
         ((rows >= LONG && columns <= MOST) || (columns >= LONG && rows <= MOST / 2));
}

static kiln_status multiply(kiln_device *device, const kiln_product *product) {
  if (is_thin(product)) return kiln_cuda_multiply_thin(device, product);
  if (suits_tiles(product) && kiln_cuda_can_tile(device)) {
    return kiln_cuda_multiply_tiles(device, product);
  }
  void *handle = NULL;
  KILN_TRY(kiln_use_vendor(device, KILN_CUBLAS, entry_points, &handle));
  return kiln_vendor_status(KILN_CUBLAS, run_product(handle, product));
}

kiln_status kiln_cuda_multiply(kiln_device *device, const kiln_product *product) {
  KILN_TRY(multiply(device, product));
  if (!product->is_symmetric || product->skips_mirror) return KILN_OK;
  const kiln_matrix out = {product->out, product->type, product->rows, product->rows};
  return kiln_cuda_status(kiln_launch_mirror(out.data, out, kiln_use_gpu(device)->stream));
}
