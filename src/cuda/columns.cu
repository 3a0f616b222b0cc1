/* Copies, searches and sums over compressed columns. */
extern "C" {
#include "core/pool.h"
#include "core/process.h"
}
#include "core/column_tasks.h"
#include "cuda/gpu.h"
#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 256, IN_FLIGHT = 4;

unsigned blocks_for(int64_t count, int64_t size) { return (unsigned)kiln_ceil_div(count, size); }

template <class Word>
__global__ void __launch_bounds__(THREADS) copy_tile(const kiln_column_task task) {
  const int32_t *starts = task.x.starts;
  const int64_t first = (int64_t)blockIdx.x * KILN_ENTRY_TILE;
  const int64_t end = first + KILN_ENTRY_TILE < task.length ? first + KILN_ENTRY_TILE : task.length;
  __shared__ int32_t bounds[2];
  if (threadIdx.x < 2) {
    bounds[threadIdx.x] =
        kiln_column_of(starts, 0, task.x.columns - 1, threadIdx.x == 0 ? first : end - 1);
  }
  __syncthreads();
  int32_t column = bounds[0];
  for (int64_t base = first + threadIdx.x; base < end; base += IN_FLIGHT * THREADS) {
    Word words[IN_FLIGHT] = {};
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      const int64_t at = base + k * THREADS;
      if (at >= end) continue;
      if (starts[column + 1] <= at) column = kiln_column_of(starts, column + 1, bounds[1], at);
      const int64_t from =
          task.op == KILN_COLUMNS_SPREAD ? column : task.indices[column] + (at - starts[column]);
      words[k] = ((const Word *)task.x.values)[from];
    }
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      if (base + k * THREADS < end) ((Word *)task.out)[base + k * THREADS] = words[k];
    }
  }
}

__global__ void locate(const kiln_column_task task) {
  const int64_t k = thread_index();
  if (k >= task.length) return;
  ((int32_t *)task.out)[k] = kiln_locate(&task.x, task.y.rows[k], task.indices[k]);
}

/* Adds every `team`th entry from `at`. */
__device__ __forceinline__ kiln_running add_run(kiln_running sum, const kiln_column_task &task,
                                                int64_t at, int64_t end, int team) {
  for (; at < end; at += IN_FLIGHT * team) {
    double terms[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      const int64_t entry = at + k * team;
      terms[k] = entry < end ? kiln_entry_value(task.x.values, task.x.type, entry) : 0;
    }
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
      sum = kiln_running_add(KILN_SCAN_SUM, sum, kiln_term(terms[k], task.na_rm));
    }
  }
  return sum;
}

/* The first thread of each team gets its total. The whole warp must come here. */
__device__ __forceinline__ kiln_running join_team(kiln_running sum, int team) {
  for (int distance = team / 2; distance > 0; distance /= 2) {
    const kiln_running other = {__shfl_xor_sync(~0u, sum.high, distance),
                                __shfl_xor_sync(~0u, sum.low, distance),
                                __shfl_xor_sync(~0u, sum.extra, distance)};
    sum = kiln_running_join(KILN_SCAN_SUM, sum, other);
  }
  return sum;
}

__global__ void __launch_bounds__(THREADS)
    sum_tiles(const kiln_column_task task, kiln_running *sums) {
  const int64_t tile = thread_index() / WARP, first = tile * KILN_ENTRY_TILE;
  const int lane = (int)threadIdx.x % WARP;
  if (first + KILN_ENTRY_TILE > task.entries || !kiln_is_inner_tile(&task.x, tile)) return;
  const kiln_running sum = join_team(
      add_run(kiln_running_start(KILN_SCAN_SUM), task, first + lane, first + KILN_ENTRY_TILE, WARP),
      WARP);
  if (lane == 0) sums[tile] = sum;
}

__global__ void __launch_bounds__(THREADS)
    sum_columns(const kiln_column_task task, const kiln_running *sums, int team_shift) {
  const int64_t column = thread_index() >> team_shift;
  const int team = 1 << team_shift, lane = (int)threadIdx.x & (team - 1);
  kiln_running sum = kiln_running_start(KILN_SCAN_SUM);
  if (column < task.length) {
    const kiln_column_cut cut = kiln_cut_column(task.x.starts, column);
    sum = add_run(sum, task, cut.first + lane, cut.head_end, team);
    for (int64_t tile = cut.head_end / KILN_ENTRY_TILE + lane; tile < cut.tail / KILN_ENTRY_TILE;
         tile += team) {
      sum = kiln_running_join(KILN_SCAN_SUM, sum, sums[tile]);
    }
    sum = add_run(sum, task, cut.tail + lane, cut.end, team);
  }
  sum = join_team(sum, team);
  if (column < task.length && lane == 0) {
    ((double *)task.out)[column] = kiln_running_value(KILN_SCAN_SUM, sum);
  }
}

kiln_status sum_by_column(kiln_device *device, const kiln_column_task &task, cudaStream_t stream) {
  const int64_t tiles = task.entries / KILN_ENTRY_TILE;
  const size_t bytes = (size_t)tiles * sizeof(kiln_running);
  void *sums = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, &sums));
  if (tiles > 0) {
    sum_tiles<<<blocks_for(tiles * WARP, THREADS), THREADS, 0, stream>>>(task,
                                                                         (kiln_running *)sums);
  }
  int shift = 1;
  while ((1 << shift) < WARP && (task.length << shift) * 2 * IN_FLIGHT < task.entries) shift++;
  sum_columns<<<blocks_for(task.length << shift, THREADS), THREADS, 0, stream>>>(
      task, (kiln_running *)sums, shift);
  kiln_release(device, sums, bytes);
  return kiln_cuda_status(cudaGetLastError());
}

/* The entries of a row arrive in any order, so they are added as integers, whose sums do not depend
 * on it. A first pass finds each row's greatest exponent. The second cuts each term into two digits
 * of `bits` bits below that, which leaves room for all carries. */
struct row_tables {
  unsigned long long *digits; /* 2 x rows x copies */
  int32_t *exponents;
  uint32_t *oddities;
  int bits, copies; /* Copies keep the threads apart where rows are few. */
};

enum : uint32_t { HAS_NA = 1, HAS_NAN = 2, HAS_PLUS_INF = 4, HAS_MINUS_INF = 8 };

__device__ __forceinline__ double power_of_two(int exponent) {
  return kiln_from_bits((uint64_t)(exponent + 1023) << 52);
}

/* In two steps, as the whole factor may be no double. */
__device__ __forceinline__ double scaled(double value, int exponent) {
  return value * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

__device__ __forceinline__ void survey_term(const row_tables &tables, int32_t row, double term) {
  const int32_t exponent = (int32_t)(kiln_bits(term) >> 52) & 0x7FF;
  if (exponent < 0x7FF) {
    if (tables.exponents[row] < exponent) atomicMax(tables.exponents + row, exponent);
    return;
  }
  const uint32_t oddity = kiln_is_na(term) ? HAS_NA
                          : term > 0       ? HAS_PLUS_INF
                          : term < 0       ? HAS_MINUS_INF
                                           : HAS_NAN;
  if ((tables.oddities[row] & oddity) == 0) atomicOr(tables.oddities + row, oddity);
}

__device__ __forceinline__ void add_term(const row_tables &tables, int64_t rows, int32_t row,
                                         double term) {
  if (!(fabs(term) < KILN_INF)) return;
  const double whole = scaled(term, tables.bits + 1022 - __ldg(tables.exponents + row));
  const double high = rint(whole);
  const long long low = __double2ll_rn((whole - high) * power_of_two(tables.bits));
  const int64_t copy = thread_index() & (tables.copies - 1);
  unsigned long long *digits = tables.digits + 2 * (copy * rows + row);
  if (high != 0) atomicAdd(digits, (unsigned long long)(long long)high);
  if (low != 0) atomicAdd(digits + 1, (unsigned long long)low);
}

template <bool ADDS>
__global__ void __launch_bounds__(THREADS)
    visit_terms(const kiln_column_task task, const row_tables tables) {
  const int64_t first = (int64_t)blockIdx.x * IN_FLIGHT * THREADS + threadIdx.x;
  double terms[IN_FLIGHT];
  int32_t rows[IN_FLIGHT];
#pragma unroll
  for (int k = 0; k < IN_FLIGHT; k++) {
    const int64_t at = first + k * THREADS;
    rows[k] = at < task.entries ? task.x.rows[at] : 0;
    terms[k] = at < task.entries ? kiln_entry_value(task.x.values, task.x.type, at) : 0;
  }
#pragma unroll
  for (int k = 0; k < IN_FLIGHT; k++) {
    if (ADDS) {
      add_term(tables, task.height, rows[k], terms[k]);
    } else {
      survey_term(tables, rows[k], kiln_term(terms[k], task.na_rm));
    }
  }
}

__global__ void finish_rows(const kiln_column_task task, const row_tables tables) {
  const int64_t row = thread_index();
  if (row >= task.height) return;
  long long high = 0, low = 0;
  for (int64_t copy = 0; copy < tables.copies; copy++) {
    high += (long long)tables.digits[2 * (copy * task.height + row)];
    low += (long long)tables.digits[2 * (copy * task.height + row) + 1];
  }
  /* The carry goes up, and what the conversion of the high digit drops comes down. */
  const long long unit = 1LL << tables.bits, carry = low / unit;
  const double leading = (double)(high + carry);
  const double rest = (double)(high + carry - (long long)leading) +
                      (double)(low - carry * unit) * power_of_two(-tables.bits);
  double sum = scaled(leading + rest, tables.exponents[row] - 1022 - tables.bits);
  const uint32_t oddities = tables.oddities[row];
  if (oddities != 0) {
    sum = oddities == HAS_PLUS_INF ? KILN_INF : oddities == HAS_MINUS_INF ? -KILN_INF : KILN_NAN;
  }
  ((double *)task.out)[row] = oddities & HAS_NA ? KILN_NA : sum;
}

kiln_status sum_by_row(kiln_device *device, const kiln_column_task &task, cudaStream_t stream) {
  const int64_t rows = task.height;
  row_tables tables = {nullptr, nullptr, nullptr, 52, 1};
  while ((int64_t)task.x.columns >> (62 - tables.bits) > 0) tables.bits--;
  while (tables.copies < 512 && tables.copies * rows < kiln_min(1 << 17, task.entries / 64)) {
    tables.copies *= 2;
  }
  const size_t bytes = (size_t)rows * (2 * (size_t)tables.copies + 1) * sizeof(int64_t);
  void *memory = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  tables.digits = (unsigned long long *)memory;
  tables.exponents = (int32_t *)(tables.digits + 2 * rows * tables.copies);
  tables.oddities = (uint32_t *)(tables.exponents + rows);
  const cudaError_t error = cudaMemsetAsync(memory, 0, bytes, stream);
  if (task.entries > 0) {
    const unsigned blocks = blocks_for(task.entries, IN_FLIGHT * THREADS);
    visit_terms<false><<<blocks, THREADS, 0, stream>>>(task, tables);
    visit_terms<true><<<blocks, THREADS, 0, stream>>>(task, tables);
  }
  finish_rows<<<blocks_for(rows, THREADS), THREADS, 0, stream>>>(task, tables);
  kiln_release(device, memory, bytes);
  return kiln_cuda_status(error != cudaSuccess ? error : cudaGetLastError());
}

} // namespace

kiln_status kiln_cuda_on_columns(kiln_device *device, const kiln_column_task *task) {
  if (task->op >= KILN_COLUMNS_COUNT_PRODUCT) return kiln_cuda_multiply_columns(device, task);
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  if (task->op == KILN_COLUMNS_SUM) return sum_by_column(device, *task, stream);
  if (task->op == KILN_COLUMNS_SUM_ROWS) return sum_by_row(device, *task, stream);
  const unsigned tiles = blocks_for(task->length, KILN_ENTRY_TILE);
  if (task->op == KILN_COLUMNS_LOCATE) {
    locate<<<blocks_for(task->length, THREADS), THREADS, 0, stream>>>(*task);
  } else if (task->x.type == KILN_DOUBLE) {
    copy_tile<uint64_t><<<tiles, THREADS, 0, stream>>>(*task);
  } else {
    copy_tile<uint32_t><<<tiles, THREADS, 0, stream>>>(*task);
  }
  return kiln_cuda_status(cudaGetLastError());
}
