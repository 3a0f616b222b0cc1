/* QR with column pivoting, which cuSOLVER lacks; QR of narrow matrices, where it is slow; and
 * conversions of the compact form.
 *
 * A pivoted step is one block that chooses a column and makes its reflector, and then a warp for
 * each other column, which reflects it and finds the norm that it has left. The host waits for none
 * of it. */
#include "cuda/householder.h"

#include <float.h>

#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 256, CHOOSERS = 1024;
constexpr int64_t MOST_IN_ONE_BLOCK = 1 << 15, MOST_BLOCKS = 1 << 16;
constexpr int BATCH =
    4; /* Values that are loaded before any is stored, so that the loads overlap. */
constexpr unsigned ALL_LANES = 0xffffffffU;

struct progress {
  double lead, inverse_divisor; /* Of the latest reflector. */
  int64_t moved;
};

template <class Number> struct factoring {
  Number *a;
  int64_t rows, columns, steps;
  bool is_linpack;
  double tolerance;
  double *qraux, *pivot, *rank;
  double *norms, *first_norms; /* By original column. */
  /* The columns that are still to come are queue[step + moved] to queue[columns + moved - 1]. */
  int32_t *queue;
  progress *state;
};

__device__ __forceinline__ int64_t thread_count() { return (int64_t)gridDim.x * blockDim.x; }
__device__ __forceinline__ int lane() { return (int)threadIdx.x % WARP; }

/* Of a lane's share of the values. */
template <class Number>
__device__ double squares_of(const Number *values, int64_t count, double scale) {
  double squares = 0;
#pragma unroll 4
  for (int64_t i = lane(); i < count; i += WARP)
    squares += (values[i] * scale) * (values[i] * scale);
  return squares;
}

/* Completes a norm from each lane's `squares`, unless they left the range. */
template <class Number>
__device__ double norm_of(const Number *values, int64_t count, double squares) {
  squares = warp_sum(squares);
  if (squares > 1e-280 && squares < 1e280) return sqrt(squares);
  const double scale = squares < 1 ? 0x1p600 : 0x1p-600;
  return sqrt(warp_sum(squares_of(values, count, scale))) / scale;
}

template <class Number> __device__ void start(const factoring<Number> &job) {
  if (thread_index() == 0) job.state->moved = 0;
  for (int64_t j = thread_index() / WARP; j < job.columns; j += thread_count() / WARP) {
    const Number *values = job.a + j * job.rows;
    const double norm = norm_of(values, job.rows, squares_of(values, job.rows, 1));
    if (lane() > 0) continue;
    job.norms[j] = job.first_norms[j] = norm;
    job.queue[j] = (int32_t)j;
  }
}

/* Norms that differ only by rounding count as tied, and the first wins, as for exact ties in
 * LAPACK. */
template <class Number>
__device__ double nearly_largest_norm(const factoring<Number> &job, int64_t step) {
  __shared__ double largest[WARP];
  double norm = 0;
  for (int64_t i = step + threadIdx.x; i < job.columns; i += CHOOSERS) {
    norm = fmax(norm, job.norms[job.queue[i]]);
  }
  for (int gap = WARP / 2; gap > 0; gap /= 2)
    norm = fmax(norm, __shfl_xor_sync(ALL_LANES, norm, gap));
  if (lane() == 0) largest[threadIdx.x / WARP] = norm;
  __syncthreads();
  for (int i = 0; i < CHOOSERS / WARP; i++) norm = fmax(norm, largest[i]);
  return norm * (1 - (sizeof(Number) == sizeof(float) ? 4 * FLT_EPSILON : 16 * DBL_EPSILON));
}

/* Rearranges the queue so that this step's column is at its head, and returns that column. */
template <class Number> __device__ int64_t choose(const factoring<Number> &job, int64_t step) {
  __shared__ int found;
  const int64_t moved = job.state->moved, head = step + moved;
  if (head >= job.columns) return job.queue[head];
  if (threadIdx.x == 0) found = (int)job.columns;
  const double enough = job.is_linpack ? 0 : nearly_largest_norm(job, step);
  __syncthreads();
  for (int64_t i = head + threadIdx.x; i < job.columns; i += CHOOSERS) {
    const double first = job.first_norms[job.queue[i]];
    const double least = job.is_linpack ? job.tolerance * (first == 0 ? 1 : first) : enough;
    if (job.norms[job.queue[i]] < least) continue;
    atomicMin(&found, (int)i);
    break;
  }
  __syncthreads();
  if (job.is_linpack) {
    for (int64_t i = head + threadIdx.x; i < found; i += CHOOSERS) {
      job.queue[job.columns + i - step] = job.queue[i];
    }
    if (threadIdx.x == 0) job.state->moved = found - step;
  } else if (threadIdx.x == 0 && found < job.columns) {
    const int32_t column = job.queue[found];
    job.queue[found] = job.queue[head];
    job.queue[head] = column;
  }
  __syncthreads();
  return job.queue[job.is_linpack ? found : head];
}

template <class Number> __device__ void make_reflector(const factoring<Number> &job, int64_t step) {
  const int64_t column = choose(job, step), count = job.rows - step;
  Number *values = job.a + column * job.rows + step;
  /* A subnormal norm has too few digits for the reflector to be orthogonal. */
  const double lift = job.norms[column] < 1e-290 ? 0x1p600 : 1, first = values[0] * lift;
  const double norm =
      lift == 1 ? job.norms[column] : sqrt(warp_sum(squares_of(values, count, lift)));
  bool is_needed = count > 1 && norm != 0;
  if (!job.is_linpack) {
    is_needed = false;
    for (int64_t i = 1 + threadIdx.x; i < count; i += CHOOSERS) is_needed |= values[i] != 0;
  }
  is_needed = __syncthreads_or(is_needed) != 0;
  const double signed_norm = first < 0 ? -norm : norm, tau = 1 + first / signed_norm;
  const double shrink = job.is_linpack ? 1 : 1 / tau;
  for (int64_t i = 1 + threadIdx.x; is_needed && i < count; i += CHOOSERS) {
    values[i] = (Number)(values[i] * lift / signed_norm * shrink);
  }
  if (threadIdx.x > 0) return;
  if (is_needed) values[0] = (Number)(-signed_norm / lift);
  job.pivot[step] = (double)column + 1;
  job.qraux[step] = is_needed ? tau : job.is_linpack ? norm / lift : 0;
  job.state->lead = is_needed && job.is_linpack ? tau : 1;
  job.state->inverse_divisor = !is_needed ? 0 : job.is_linpack ? 1 / tau : tau;
}

template <class Number> __device__ void reflect_rest(const factoring<Number> &job, int64_t step) {
  const progress state = *job.state;
  const int32_t *queue = job.queue + state.moved;
  const int64_t count = job.rows - step - 1;
  const Number *below = job.a + queue[step] * job.rows + step + 1;
  for (int64_t j = step + 1 + thread_index() / WARP; j < job.columns; j += thread_count() / WARP) {
    Number *values = job.a + queue[j] * job.rows + step + 1;
    double dot = lane() == 0 ? state.lead * values[-1] : 0, squares = 0;
#pragma unroll 8
    for (int64_t i = lane(); i < count; i += WARP) dot += (double)below[i] * values[i];
    const double weight = warp_sum(dot) * state.inverse_divisor;
    for (int64_t from = lane(); from < count; from += BATCH * WARP) {
      Number batch[BATCH];
      for (int k = 0; k < BATCH; k++) {
        const int64_t i = from + k * WARP;
        batch[k] = i < count ? (Number)(values[i] - weight * below[i]) : 0;
      }
      for (int k = 0; k < BATCH; k++) {
        if (from + k * WARP < count) values[from + k * WARP] = batch[k];
        squares += (double)batch[k] * batch[k];
      }
    }
    const double norm = norm_of(values, count, squares);
    if (lane() > 0) continue;
    values[-1] = (Number)(values[-1] - weight * state.lead);
    job.norms[queue[j]] = norm;
  }
}

template <class Number> __device__ void finish(const factoring<Number> &job) {
  const int64_t moved = job.state->moved, kept = job.columns - moved;
  bool is_finite = true;
  for (int64_t j = threadIdx.x; j < job.columns; j += CHOOSERS) {
    is_finite &= job.first_norms[j] <= (sizeof(Number) == sizeof(float) ? FLT_MAX : DBL_MAX);
    if (j < job.steps) continue;
    job.pivot[j] = job.queue[j + moved] + 1;
    job.qraux[j] = job.norms[job.queue[j + moved]];
  }
  is_finite = __syncthreads_and(is_finite) != 0;
  if (threadIdx.x == 0) *job.rank = is_finite ? (double)(kept < job.rows ? kept : job.rows) : -1;
}

template <class Number> __global__ void start_kernel(factoring<Number> job) { start(job); }

template <class Number>
__global__ void __launch_bounds__(CHOOSERS) reflector_kernel(factoring<Number> job, int64_t step) {
  make_reflector(job, step);
  __syncthreads();
  if (step + 1 == job.steps) finish(job);
}

template <class Number> __global__ void rest_kernel(factoring<Number> job, int64_t step) {
  reflect_rest(job, step);
}

template <class Number>
__global__ void __launch_bounds__(CHOOSERS) one_block_kernel(factoring<Number> job) {
  start(job);
  for (int64_t step = 0; step < job.steps; step++) {
    __syncthreads();
    make_reflector(job, step);
    __syncthreads();
    if (step + 1 < job.steps) reflect_rest(job, step);
  }
  finish(job);
}

/* Kernels stride over what so many blocks do not cover. */
cudaError_t launch(const void *kernel, int64_t threads, int block, void **arguments,
                   cudaStream_t stream) {
  const int64_t blocks = (threads + block - 1) / block;
  const dim3 grid((unsigned)(blocks < MOST_BLOCKS ? blocks : MOST_BLOCKS));
  return cudaLaunchKernel(kernel, grid, dim3((unsigned)block), arguments, 0, stream);
}

template <class Number> factoring<Number> factoring_of(const kiln_qr *task, double *work) {
  const int64_t rows = task->matrix.rows, columns = task->matrix.columns;
  return {(Number *)task->matrix.data,
          rows,
          columns,
          rows < columns ? rows : columns,
          task->is_linpack,
          task->tolerance,
          work,
          work + columns,
          work + 2 * columns,
          work + 2 * columns + 1,
          work + 3 * columns + 1,
          (int32_t *)(work + 4 * columns + 1),
          (progress *)(work + 5 * columns + 1)};
}

template <class Number> cudaError_t factor(factoring<Number> job, cudaStream_t stream) {
  int64_t step = 0;
  void *arguments[] = {&job, &step};
  if (job.rows * job.columns <= MOST_IN_ONE_BLOCK) {
    return launch((const void *)one_block_kernel<Number>, 1, CHOOSERS, arguments, stream);
  }
  cudaError_t error =
      launch((const void *)start_kernel<Number>, job.columns * WARP, THREADS, arguments, stream);
  for (; step < job.steps && error == cudaSuccess; step++) {
    error = launch((const void *)reflector_kernel<Number>, 1, CHOOSERS, arguments, stream);
    if (error != cudaSuccess || step + 1 == job.steps) break;
    const int64_t threads = (job.columns - step - 1) * WARP;
    error = launch((const void *)rest_kernel<Number>, threads, THREADS / 2, arguments, stream);
  }
  return error;
}

/* A narrow matrix needs the whole device on each column. A step multiplies its column, below the
 * diagonal, with itself and with the later ones; finds how much of the reflector's vector each of
 * those loses; and subtracts that. */
template <class Number> struct sweep {
  Number *a, *tau;
  int64_t rows, columns, step;
  double *parts, *weights; /* For each column. This step's own weight scales it to the vector. */
};

template <class Number> __global__ void sweep_dots(sweep<Number> job) {
  __shared__ double sums[THREADS / WARP];
  const int64_t left = job.columns - job.step;
  const int64_t j = job.step + blockIdx.x % left, part = blockIdx.x / left;
  const Number *own = job.a + job.step * job.rows, *other = job.a + j * job.rows;
  double dot = 0;
#pragma unroll 4
  for (int64_t i = part * THREADS + threadIdx.x; i < job.rows; i += KILN_SWEEP_PARTS * THREADS) {
    dot += i > job.step ? (double)own[i] * other[i] : 0;
  }
  dot = warp_sum(dot);
  if (lane() == 0) sums[threadIdx.x / WARP] = dot;
  __syncthreads();
  dot = warp_sum(lane() < THREADS / WARP ? sums[lane()] : 0);
  if (threadIdx.x == 0) job.parts[j * KILN_SWEEP_PARTS + part] = dot;
}

__device__ __forceinline__ double sum_of_parts(const double *parts, int64_t column) {
  double sum = 0;
  for (int i = lane(); i < KILN_SWEEP_PARTS; i += WARP) sum += parts[column * KILN_SWEEP_PARTS + i];
  return warp_sum(sum);
}

/* Columns start near to 1, so squares that have sunk to the end of the range count for nothing. */
template <class Number>
__global__ void __launch_bounds__(CHOOSERS) sweep_weights(sweep<Number> job) {
  Number *row = job.a + job.step;
  const double first = row[job.step * job.rows], squares = sum_of_parts(job.parts, job.step);
  const double norm = sqrt(first * first + squares), signed_norm = first < 0 ? -norm : norm;
  const bool is_needed = squares > 1e-280;
  const double tau = is_needed ? 1 + first / signed_norm : 0;
  const double scale = is_needed ? 1 / (first + signed_norm) : 0;
  for (int64_t j = job.step + 1 + threadIdx.x / WARP; j < job.columns; j += CHOOSERS / WARP) {
    const double dot = sum_of_parts(job.parts, j);
    if (lane() > 0) continue;
    job.weights[j] = tau * (row[j * job.rows] + scale * dot);
    row[j * job.rows] = (Number)(row[j * job.rows] - job.weights[j]);
  }
  __syncthreads();
  if (threadIdx.x > 0) return;
  if (is_needed) row[job.step * job.rows] = (Number)-signed_norm;
  job.tau[job.step] = (Number)tau;
  job.weights[job.step] = scale;
}

template <class Number> __global__ void sweep_rows(sweep<Number> job) {
  for (int64_t i = thread_index(); i < job.rows; i += thread_count()) {
    if (i <= job.step) continue;
    Number *row = job.a + i;
    const double share = row[job.step * job.rows] * job.weights[job.step];
    row[job.step * job.rows] = (Number)share;
    for (int64_t from = job.step + 1; from < job.columns; from += BATCH) {
      Number batch[BATCH];
      for (int k = 0; k < BATCH; k++) {
        const int64_t j = from + k;
        batch[k] = j < job.columns ? (Number)(row[j * job.rows] - share * job.weights[j]) : 0;
      }
      for (int k = 0; k < BATCH; k++) {
        if (from + k < job.columns) row[(from + k) * job.rows] = batch[k];
      }
    }
  }
}

template <class Number>
cudaError_t sweep_columns(kiln_matrix a, void *tau, double *parts, cudaStream_t stream) {
  double *weights = parts + (int64_t)a.columns * KILN_SWEEP_PARTS;
  sweep<Number> job = {(Number *)a.data, (Number *)tau, a.rows, a.columns, 0, parts, weights};
  void *arguments[] = {&job};
  cudaError_t error = cudaSuccess;
  for (; job.step < job.columns && error == cudaSuccess; job.step++) {
    const dim3 blocks((unsigned)((job.columns - job.step) * KILN_SWEEP_PARTS));
    error = cudaLaunchKernel((const void *)sweep_dots<Number>, blocks, dim3(THREADS), arguments, 0,
                             stream);
    if (error != cudaSuccess) break;
    error = launch((const void *)sweep_weights<Number>, 1, CHOOSERS, arguments, stream);
    if (error != cudaSuccess) break;
    error = launch((const void *)sweep_rows<Number>, job.rows, THREADS, arguments, stream);
  }
  return error;
}

template <class Number>
__global__ void pivot_columns(const Number *from, kiln_matrix to, const double *pivot) {
  for (int64_t i = thread_index(); i < (int64_t)to.rows * to.columns; i += thread_count()) {
    ((Number *)to.data)[i] = from[((int64_t)pivot[i / to.rows] - 1) * to.rows + i % to.rows];
  }
}

/* LAPACK leaves a column alone that is zero below the diagonal. LINPACK negates its row of R. */
template <class Number> __global__ void summarise(factoring<Number> job, const Number *tau) {
  if (thread_index() == 0) *job.rank = (double)job.steps;
  for (int64_t j = thread_index(); j < job.columns; j += thread_count()) {
    double qraux = j < job.steps ? tau[j] : 0;
    if (job.is_linpack && j >= job.rows - 1) {
      qraux = fabs((double)job.a[j * job.rows + job.rows - 1]);
    } else if (job.is_linpack && qraux == 0 && job.a[j * job.rows + j] != 0) {
      qraux = 2;
    }
    job.qraux[j] = qraux;
    job.pivot[j] = (double)j + 1;
  }
}

template <class Number> __global__ void to_linpack(factoring<Number> job, const Number *tau) {
  for (int64_t i = thread_index(); i < job.rows * job.columns; i += thread_count()) {
    const int64_t row = i % job.rows, column = i / job.rows;
    if (row > column) {
      job.a[i] *= tau[column];
    } else if (row < job.rows - 1 && tau[row] == 0 && job.qraux[row] != 0) {
      job.a[i] = -job.a[i];
    }
  }
}

template <class Number>
cudaError_t finish_geqrf(factoring<Number> job, const void *tau, cudaStream_t stream) {
  void *arguments[] = {&job, &tau};
  const cudaError_t error =
      launch((const void *)summarise<Number>, job.columns, THREADS, arguments, stream);
  if (error != cudaSuccess || !job.is_linpack) return error;
  return launch((const void *)to_linpack<Number>, job.rows * job.columns, THREADS, arguments,
                stream);
}

template <class Number>
__global__ void unpack(kiln_reflection task, kiln_block top, kiln_block gram) {
  const int64_t at = thread_index(), i = at % top.rows, j = at / top.rows;
  if (j >= top.columns) return;
  const double qraux = task.qraux[j];
  Number value = i > j ? ((const Number *)task.vectors.data)[j * task.vectors.stride + i] : 0;
  if (i == j) {
    value = (Number)(task.is_linpack || qraux == 0 ? qraux : 1);
    ((Number *)gram.data)[at] = (Number)(qraux == 0 ? 1 : task.is_linpack ? qraux : 1 / qraux);
  }
  ((Number *)top.data)[at] = value;
}

} // namespace

cudaError_t kiln_launch_pivoted_qr(const kiln_qr *task, double *work, cudaStream_t stream) {
  return task->matrix.type == KILN_FLOAT ? factor(factoring_of<float>(task, work), stream)
                                         : factor(factoring_of<double>(task, work), stream);
}

cudaError_t kiln_launch_narrow_qr(kiln_matrix a, void *tau, double *parts, cudaStream_t stream) {
  return a.type == KILN_FLOAT ? sweep_columns<float>(a, tau, parts, stream)
                              : sweep_columns<double>(a, tau, parts, stream);
}

cudaError_t kiln_launch_pivot_columns(const void *from, kiln_matrix to, const double *work,
                                      cudaStream_t stream) {
  const double *pivot = work + to.columns;
  void *arguments[] = {&from, &to, &pivot};
  const void *kernel = to.type == KILN_FLOAT ? (const void *)pivot_columns<float>
                                             : (const void *)pivot_columns<double>;
  return launch(kernel, (int64_t)to.rows * to.columns, THREADS, arguments, stream);
}

cudaError_t kiln_launch_finish_qr(const kiln_qr *task, const void *tau, double *work,
                                  cudaStream_t stream) {
  return task->matrix.type == KILN_FLOAT
             ? finish_geqrf(factoring_of<float>(task, work), tau, stream)
             : finish_geqrf(factoring_of<double>(task, work), tau, stream);
}

cudaError_t kiln_launch_unpack(const kiln_reflection *task, kiln_block top, kiln_block gram,
                               cudaStream_t stream) {
  kiln_reflection copy = *task;
  void *arguments[] = {&copy, &top, &gram};
  const void *kernel =
      top.type == KILN_FLOAT ? (const void *)unpack<float> : (const void *)unpack<double>;
  return launch(kernel, (int64_t)top.rows * top.columns, THREADS, arguments, stream);
}
