/* Tiny slices, and the steps before and after the vendor's routines for larger ones. */
extern "C" {
#include "core/process.h"
}
#include "cuda/batch.h"
#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 256, TINY_THREADS = 128, MOST_BOUNDED_ORDER = 48;

/* A block takes whole slices, so that a thread's divisions are in 32 bits. */
template <class Number>
__global__ void __launch_bounds__(THREADS) multiply_tiny(const kiln_batch task, int together) {
  const unsigned area = (unsigned)task.rows * task.columns;
  const int64_t first = (int64_t)blockIdx.x * together;
  const unsigned count = (unsigned)min((int64_t)together, task.count - first) * area;
  for (unsigned at = threadIdx.x; at < count; at += THREADS) {
    const int64_t slice = first + at / area;
    const unsigned row = at % area % task.rows, column = at % area / task.rows;
    const Number *a = (const Number *)task.a + slice * task.a_step + row;
    const Number *b = (const Number *)task.b + slice * task.b_step + column * task.inner;
    Number sum = 0;
#pragma unroll 4
    for (int k = 0; k < task.inner; k++) sum = fma(__ldg(a + k * task.rows), __ldg(b + k), sum);
    ((Number *)task.out)[first * area + at] = sum;
  }
}

template <int ORDER>
__global__ void __launch_bounds__(TINY_THREADS) factor_tiny(const kiln_batch task, int64_t groups) {
  const int64_t item = (int64_t)blockIdx.x * TINY_THREADS + threadIdx.x;
  if (item < task.count * groups) kiln_tiny_item(&task, ORDER, groups, item);
}

/* A block for each slice. The identity stands in for a matrix that is not of ordinary size. */
template <class Number>
__global__ void __launch_bounds__(THREADS)
    set_up(const kiln_batch task, const kiln_batch_work work) {
  const int64_t slice = blockIdx.x, n = task.rows, area = n * task.columns;
  const Number *a = (const Number *)task.a + slice * n * n;
  Number *out = (Number *)task.out + slice * area;
  if (threadIdx.x == 0) work.out_slices[slice] = out;
  if (task.kind == KILN_BATCH_CHOLESKY) {
#pragma unroll 4
    for (int64_t at = threadIdx.x; at < area; at += blockDim.x) out[at] = __ldg(a + at);
    return;
  }
  __shared__ double sizes[THREADS / WARP];
  Number *lu = (Number *)work.factors + slice * n * n;
  double size = 0;
  for (int64_t j = threadIdx.x / WARP; j < n; j += blockDim.x / WARP) {
    double sum = 0;
#pragma unroll 4
    for (int64_t i = threadIdx.x % WARP; i < n; i += WARP) {
      sum += fabs(lu[j * n + i] = __ldg(a + j * n + i));
    }
    size = kiln_larger_size(size, warp_sum(sum));
  }
  if (threadIdx.x % WARP == 0) sizes[threadIdx.x / WARP] = size;
  __syncthreads();
  for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
    size = kiln_larger_size(size, sizes[warp]);
  if (threadIdx.x == 0) work.factor_slices[slice] = lu, work.sizes[slice] = size;
  const auto write_identity = [&](Number *to) {
    for (int at = (int)threadIdx.x; at < n * n; at += blockDim.x)
      to[at] = at % (task.rows + 1) == 0;
  };
  if (!kiln_is_ordinary_size(size, task.type)) write_identity(lu);
  if (task.b == nullptr) return write_identity(out);
  const Number *b = (const Number *)task.b + slice * task.b_step;
#pragma unroll 4
  for (int64_t at = threadIdx.x; at < area; at += blockDim.x) out[at] = __ldg(b + at);
}

template <class Number>
__global__ void __launch_bounds__(THREADS)
    check_cholesky(const kiln_batch task, const kiln_batch_work work) {
  const int n = task.rows;
  Number *r = (Number *)work.out_slices[blockIdx.x];
  bool is_sound = work.info[blockIdx.x] == 0;
  for (int at = (int)threadIdx.x; at < n * n; at += blockDim.x) {
    if (at % n > at / n) r[at] = 0;
    if (at % n == at / n) is_sound &= r[at] > 0 && r[at] < KILN_INF;
  }
  const bool is_doubtful = __syncthreads_or(!is_sound);
  if (threadIdx.x == 0) task.doubts[blockIdx.x] = is_doubtful;
}

/* One warp's solves with L %*% U. Lane i owns x[i], x[i + 32] and so on. */
template <class Number> struct warp_solver {
  const Number *lu;
  double *x;
  int n, lane;

  template <class Value> __device__ void fill(Value value) const {
    for (int i = lane; i < n; i += WARP) x[i] = value(i);
  }
  template <class Visit> __device__ void each(int from, int to, Visit visit) const {
#pragma unroll 4
    for (int i = from + ((lane - from) & (WARP - 1)); i < to; i += WARP) visit(i);
  }
  template <bool BOUNDS> __device__ void eliminate(int k, int from, int to, double pivot) const {
    const bool owns = k % WARP == lane;
    const double solved =
        __shfl_sync(~0u, owns ? x[k] : 0, k % WARP) / (BOUNDS ? fabs(pivot) : pivot);
    if (owns) x[k] = solved;
    each(from, to, [&](int i) {
      const double term = __ldg(lu + k * n + i) * solved;
      x[i] += BOUNDS ? fabs(term) : -term;
    });
  }
  __device__ void gather(int k, int from, int to, double pivot) const {
    double sum = 0;
    each(from, to, [&](int i) { sum += __ldg(lu + k * n + i) * x[i]; });
    sum = warp_sum(sum);
    if (k % WARP == lane) x[k] = (x[k] - sum) / pivot;
  }
  /* Gives the 1-norm of the solution; or, if it `BOUNDS`, of one in which no terms cancel. */
  template <bool BOUNDS = false> __device__ double solve() const {
    for (int k = 0; k < n; k++) eliminate<BOUNDS>(k, k + 1, n, 1);
    for (int k = n - 1; k >= 0; k--) eliminate<BOUNDS>(k, 0, k, __ldg(lu + k * n + k));
    double sum = 0;
    each(0, n, [&](int i) { sum += fabs(x[i]); });
    return warp_sum(sum);
  }
  /* Gives the place of the solution's largest value. */
  __device__ int solve_transposed() const {
    for (int k = 0; k < n; k++) gather(k, 0, k, __ldg(lu + k * n + k));
    for (int k = n - 1; k >= 0; k--) gather(k, k + 1, n, 1);
    double own = 0;
    int at = 0;
    each(0, n, [&](int i) {
      if (fabs(x[i]) > own) own = fabs(x[i]), at = i;
    });
    double largest = own;
    for (int gap = WARP / 2; gap > 0; gap /= 2) {
      largest = fmax(largest, __shfl_xor_sync(~0u, largest, gap));
    }
    return __shfl_sync(~0u, at, __ffs((int)__ballot_sync(~0u, own == largest)) - 1);
  }
};

/* The inverse's 1-norm, as estimate_norm() finds it in R. The order of the rows does not matter. */
template <class Solver> __device__ double estimate_inverse(const Solver &solver) {
  const int n = solver.n;
  solver.fill([&](int) { return 1.0 / n; });
  double estimate = solver.solve();
  for (int step = 0, before = -1; step < 4; step++) {
    solver.fill([&](int i) { return copysign(1.0, solver.x[i]); });
    const int steepest = solver.solve_transposed();
    if (steepest == before) break;
    before = steepest;
    solver.fill([&](int i) { return (double)(i == steepest); });
    const double last = estimate;
    estimate = kiln_larger_size(last, solver.solve());
    if (!(estimate > last)) break;
  }
  solver.fill([&](int i) { return (i % 2 == 0 ? 1 : -1) * (1 + i / (n - 1.0)); });
  return kiln_larger_size(estimate, solver.solve() * 2 / (3.0 * n));
}

/* A warp for each slice. At a small order, a sure bound from one solve is nearly always enough. */
template <class Number>
__global__ void __launch_bounds__(WARP)
    check_lu(const kiln_batch task, const kiln_batch_work work) {
  extern __shared__ double x[];
  const int n = task.rows, slice = (int)blockIdx.x;
  const warp_solver<Number> solver = {(const Number *)work.factor_slices[slice], x, n,
                                      (int)threadIdx.x};
  /* An overflow can leave a GPU with no pivot, and the solve that follows must stay in bounds. */
  int *swaps = work.swaps + (int64_t)slice * n;
  solver.each(0, n, [&](int i) { swaps[i] = min(max(swaps[i], 1), n); });

  /* Factors in float32 cannot tell a smaller condition from 0. */
  const double least = fmax(task.least_condition, task.type == KILN_FLOAT ? 0x1p-23 : 0);
  const double size = work.sizes[slice];
  solver.fill([](int) { return 1.0; });
  const bool is_sound =
      work.info[slice] == 0 && kiln_is_ordinary_size(size, task.type) &&
      ((n <= MOST_BOUNDED_ORDER && size * solver.template solve<true>() * least < 1) ||
       size * estimate_inverse(solver) * least < 1);
  if (threadIdx.x == 0) task.doubts[slice] = !is_sound;
}

unsigned threads_for(const kiln_batch *task) {
  return (int64_t)task->rows * kiln_max(task->rows, task->columns) <= WARP * WARP ? 2 * WARP
                                                                                  : THREADS;
}

} // namespace

cudaError_t kiln_launch_tiny_batch(const kiln_batch *task, cudaStream_t stream) {
  if (task->kind == KILN_BATCH_MULTIPLY) {
    const int together = (int)kiln_max(1, 4 * THREADS / ((int64_t)task->rows * task->columns));
    const auto kernel = task->type == KILN_FLOAT ? multiply_tiny<float> : multiply_tiny<double>;
    kernel<<<(unsigned)kiln_ceil_div(task->count, together), THREADS, 0, stream>>>(*task, together);
    return cudaGetLastError();
  }
  void (*const kernels[KILN_TINY_ORDER])(kiln_batch, int64_t) = {
      factor_tiny<1>, factor_tiny<2>, factor_tiny<3>, factor_tiny<4>,
      factor_tiny<5>, factor_tiny<6>, factor_tiny<7>, factor_tiny<8>};
  const int64_t groups = kiln_ceil_div(task->columns, KILN_TINY_COLUMNS);
  const unsigned blocks = (unsigned)kiln_ceil_div(task->count * groups, TINY_THREADS);
  kernels[task->rows - 1]<<<blocks, TINY_THREADS, 0, stream>>>(*task, groups);
  return cudaGetLastError();
}

cudaError_t kiln_launch_batch_setup(const kiln_batch *task, const kiln_batch_work *work,
                                    cudaStream_t stream) {
  const auto kernel = task->type == KILN_FLOAT ? set_up<float> : set_up<double>;
  kernel<<<(unsigned)task->count, threads_for(task), 0, stream>>>(*task, *work);
  return cudaGetLastError();
}

cudaError_t kiln_launch_batch_check(const kiln_batch *task, const kiln_batch_work *work,
                                    cudaStream_t stream) {
  const bool is_float = task->type == KILN_FLOAT;
  if (task->kind == KILN_BATCH_CHOLESKY) {
    const auto kernel = is_float ? check_cholesky<float> : check_cholesky<double>;
    kernel<<<(unsigned)task->count, threads_for(task), 0, stream>>>(*task, *work);
  } else {
    const auto kernel = is_float ? check_lu<float> : check_lu<double>;
    kernel<<<(unsigned)task->count, WARP, task->rows * sizeof(double), stream>>>(*task, *work);
  }
  return cudaGetLastError();
}
