/* Products with a short inner extent, and one very long side, at the speed of memory. */
extern "C" {
#include "core/process.h"
}
#include "cuda/products.h"

namespace {

constexpr int THREADS = 256, MOST = KILN_MOST_THIN;

/* One operand, as lines along the inner extent, and the step in the result from line to line. */
struct side {
  const void *data;
  int64_t lines, line_step, inner_step, out_step;
};

/* A thread keeps one line of the long side, and multiplies it by each line of the short one. */
template <class Number, int INNER>
__global__ void __launch_bounds__(THREADS)
    multiply_thin(const side many, const side few, int inner, void *out) {
  const int64_t line = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  const Number *values = (const Number *)many.data + line * many.line_step;
  Number own[INNER];
#pragma unroll
  for (int k = 0; k < INNER; k++) {
    own[k] = k < inner && line < many.lines ? __ldg(values + k * many.inner_step) : 0;
  }
  __shared__ Number others[MOST][INNER];
  if (threadIdx.x < few.lines * INNER) {
    const int j = (int)threadIdx.x / INNER, k = (int)threadIdx.x % INNER;
    others[j][k] =
        k < inner ? ((const Number *)few.data)[j * few.line_step + k * few.inner_step] : 0;
  }
  __syncthreads();
  for (int j = 0; j < few.lines && line < many.lines; j++) {
    Number sum = 0;
#pragma unroll
    for (int k = 0; k < INNER; k++) sum = fma(own[k], others[j][k], sum);
    ((Number *)out)[line * many.out_step + j * few.out_step] = sum;
  }
}

template <class Number> auto kernel_for(int inner) {
  return inner <= MOST / 2 ? multiply_thin<Number, MOST / 2> : multiply_thin<Number, MOST>;
}

} // namespace

kiln_status kiln_cuda_multiply_thin(kiln_device *device, const kiln_product *product) {
  const int64_t rows = product->rows, columns = product->columns, inner = product->inner;
  const side a = product->transpose_a ? side{product->a, rows, inner, 1, 1}
                                      : side{product->a, rows, 1, rows, 1};
  const side b = product->transpose_b ? side{product->b, columns, 1, columns, rows}
                                      : side{product->b, columns, inner, 1, rows};
  const auto kernel = product->type == KILN_FLOAT ? kernel_for<float>(product->inner)
                                                  : kernel_for<double>(product->inner);
  const unsigned blocks = (unsigned)kiln_ceil_div(kiln_max(rows, columns), THREADS);
  kernel<<<blocks, THREADS, 0, kiln_use_gpu(device)->stream>>>(
      rows > columns ? a : b, rows > columns ? b : a, product->inner, product->out);
  return kiln_cuda_status(cudaGetLastError());
}
