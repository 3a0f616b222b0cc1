/* Matrix products on R's BLAS. */
#define USE_FC_LEN_T
#include <Rconfig.h>

#include <R_ext/BLAS.h>

#include "cpu/blas_threads.h"
#include "cpu/cpu.h"

static const double one = 1, zero = 0;

static const char *flag(bool transposed) { return transposed ? "T" : "N"; }

static bool all_finite(const double *values, int64_t count) {
  double poison = 0;
#pragma omp simd reduction(+ : poison)
  for (int64_t i = 0; i < count; i++) poison += values[i] * 0;
  return poison == 0;
}

kiln_status kiln_cpu_multiply(kiln_device *device, const kiln_product *product) {
  (void)device;
  if (product->columns == 1) return kiln_cpu_multiply_vector(product);
  const int rows = product->rows, columns = product->columns, inner = product->inner;
  const int a_rows = product->transpose_a ? inner : rows;
  const int b_rows = product->transpose_b ? columns : inner;
  const double *a = product->a, *b = product->b;
  const double *kept = product->adds ? &one : &zero;
  double *out = product->out;
  if (product->is_symmetric &&
      /* The reference dsyrk skips zeros in this form, and with them 0 * NaN. */
      (product->transpose_a || all_finite(a, (int64_t)rows * inner))) {
    F77_CALL(dsyrk)
    ("U", flag(product->transpose_a), &rows, &inner, &one, a, &a_rows, kept, out,
     &rows FCONE FCONE);
  } else {
    F77_CALL(dgemm)
    (flag(product->transpose_a), flag(product->transpose_b), &rows, &columns, &inner, &one, a,
     &a_rows, b, &b_rows, kept, out, &rows FCONE FCONE);
  }
  if (product->is_symmetric && !product->skips_mirror) kiln_cpu_mirror_upper_triangle(out, rows);
  kiln_note_blas_call((double)rows * columns * inner);
  return KILN_OK;
}
