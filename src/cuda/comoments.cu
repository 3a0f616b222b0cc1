/* Pearson's sums for pairs of columns with gaps, and the last step of any covariance.
 *
 * With zeros in the gaps, a pair's six sums are products of the columns' deviations, their squares
 * and their marks of presence. A warp makes all three in registers as it reads, and has the tensor
 * cores multiply them. That is twelve products for eight loads, which the caches can feed. */
extern "C" {
#include "core/comoment_tasks.h"
#include "core/pool.h"
#include "core/process.h"
}
#include "cuda/products.h"
#include "cuda/tensor_cores.cuh"
#include "cuda/threads.cuh"

namespace {

constexpr int SQUARE = 32, SQUARE_STEP = 8;

/* Results cross the diagonal through shared memory, so that both sides coalesce. */
__global__ void __launch_bounds__(SQUARE *SQUARE_STEP)
    finish_square(const kiln_comoment_task task, const kiln_cells squares) {
  __shared__ double finished[SQUARE][SQUARE + 1];
  const kiln_cell square = kiln_cell_at(squares, blockIdx.x);
  const int64_t top = square.row * SQUARE, left = square.column * SQUARE, height = task.x.columns;
  const int x = (int)threadIdx.x, y = (int)threadIdx.y;
  const int64_t i = top + x;
  double sums[SQUARE / SQUARE_STEP];
#pragma unroll
  for (int step = 0; step < SQUARE; step += SQUARE_STEP) {
    const int64_t j = left + y + step;
    sums[step / SQUARE_STEP] = kiln_has_pair(&task, i, j) ? task.out[j * height + i] : 0;
  }
  const kiln_variable down = kiln_variable_at(&task.x, i < height ? i : 0);
#pragma unroll
  for (int step = 0; step < SQUARE; step += SQUARE_STEP) {
    const int64_t j = left + y + step;
    if (!kiln_has_pair(&task, i, j)) continue;
    const double result = kiln_finished_pair(&task, sums[step / SQUARE_STEP], down,
                                             kiln_variable_at(&task.y, j), i == j);
    task.out[j * height + i] = finished[y + step][x] = result;
  }
  if (!task.is_symmetric) return;
  __syncthreads();
#pragma unroll
  for (int step = 0; step < SQUARE; step += SQUARE_STEP) {
    const int64_t row = top + y + step, column = left + x;
    if (row < column && column < height) task.out[row * height + column] = finished[x][y + step];
  }
}

constexpr int THREADS = 128, TILE = KILN_COMOMENT_TILE;

/* A warp takes one unit, which is a pair or a tile of them, over one part of the rows. Parts take
 * short runs of rows in turn. */
struct sharing {
  kiln_cells units, pairs;
  int64_t parts;
  double *partials; /* For each pair, the sums of each part. Null if there is one part. */
};

__device__ __forceinline__ void deliver(const kiln_comoment_task &task, const sharing &s,
                                        kiln_cell pair, int64_t part,
                                        const double (&sums)[KILN_PAIR_SUMS]) {
  if (s.partials == nullptr) return kiln_put_pair(&task, pair, kiln_pearson(&task, pair, sums));
  const int64_t at = kiln_cell_number(s.pairs, pair.row, pair.column) * s.parts + part;
#pragma unroll
  for (int k = 0; k < KILN_PAIR_SUMS; k++) s.partials[at * KILN_PAIR_SUMS + k] = sums[k];
}

/* One column, which is missing past its end. */
template <bool ARE_DOUBLES> struct reader {
  const void *values;
  kiln_type type;
  double factor, centre;

  __device__ __forceinline__ reader(const kiln_variables &side, int64_t rows, int64_t column) {
    const kiln_variable own = kiln_variable_at(&side, column);
    type = ARE_DOUBLES ? KILN_DOUBLE : side.type;
    values = (const char *)side.values + column * rows * (type == KILN_DOUBLE ? 8 : 4);
    factor = own.factor;
    centre = own.centre;
  }
  __device__ __forceinline__ double value(int64_t row, int64_t rows) const {
    return row < rows ? kiln_element(values, ARE_DOUBLES ? KILN_DOUBLE : type, row) : KILN_NAN;
  }
  __device__ __forceinline__ double deviation(double value) const {
    return fma(value, factor, -centre);
  }
};

__device__ __forceinline__ bool has_gap(const kiln_variables &side, int64_t rows, int64_t row) {
  bool is_found = false;
  for (int64_t j = 0; j < side.columns && row < rows; j++) {
    is_found |= kiln_is_missing(kiln_element(side.values, side.type, j * rows + row));
  }
  return is_found;
}

/* For a few pairs, and for cards without the tensor cores. */
template <bool ARE_DOUBLES>
__global__ void __launch_bounds__(THREADS)
    sum_pair(const kiln_comoment_task task, const sharing s) {
  constexpr int BATCH = 4;
  const int64_t warp = thread_index() / WARP, part = warp / s.units.count, rows = task.rows;
  if (part >= s.parts) return;
  const kiln_cell pair = kiln_cell_at(s.units, warp % s.units.count);
  const reader<ARE_DOUBLES> x(task.x, rows, pair.row), y(task.y, rows, pair.column);
  double sums[KILN_PAIR_SUMS] = {};
  for (int64_t first = part * BATCH * WARP + threadIdx.x % WARP; first < rows;
       first += s.parts * BATCH * WARP) {
    double left[BATCH], right[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      left[k] = x.value(first + k * WARP, rows);
      right[k] = y.value(first + k * WARP, rows);
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const int64_t row = first + k * WARP;
      if (kiln_is_missing(left[k]) || kiln_is_missing(right[k])) continue;
      if (task.rule == KILN_COMPLETE_ROWS &&
          (has_gap(task.x, rows, row) || (!task.is_symmetric && has_gap(task.y, rows, row)))) {
        continue;
      }
      const double a = x.deviation(left[k]), b = y.deviation(right[k]);
      sums[KILN_SUM_ROWS] += 1;
      sums[KILN_SUM_LEFT] += a;
      sums[KILN_SUM_RIGHT] += b;
      sums[KILN_SUM_LEFT_SQUARES] = fma(a, a, sums[KILN_SUM_LEFT_SQUARES]);
      sums[KILN_SUM_RIGHT_SQUARES] = fma(b, b, sums[KILN_SUM_RIGHT_SQUARES]);
      sums[KILN_SUM_PRODUCTS] = fma(a, b, sums[KILN_SUM_PRODUCTS]);
    }
  }
#pragma unroll
  for (int k = 0; k < KILN_PAIR_SUMS; k++) sums[k] = warp_sum(sums[k]);
  if (threadIdx.x % WARP == 0) deliver(task, s, pair, part, sums);
}

constexpr int TILE_BLOCKS = 2; /* On a processor, as its registers allow. */

/* Values are fetched so many steps AHEAD of their use. */
template <bool ARE_DOUBLES, int AHEAD>
__global__ void __launch_bounds__(THREADS, TILE_BLOCKS)
    sum_tile([[maybe_unused]] const kiln_comoment_task task, [[maybe_unused]] const sharing s) {
#if __CUDA_ARCH__ >= 800
  const int64_t warp = thread_index() / WARP, part = warp / s.units.count, rows = task.rows;
  if (part >= s.parts) return;
  const kiln_cell tile = kiln_cell_at(s.units, warp % s.units.count);
  const int top = (int)tile.row * TILE, left = (int)tile.column * TILE;
  const int g = (int)threadIdx.x % WARP / 4, k = (int)threadIdx.x % 4;
  /* Past the edge, a cell reads the last column again, for sums that nobody keeps. */
  const int down = task.x.columns - 1 - top, across = task.end - 1 - left;
  const reader<ARE_DOUBLES> columns[4] = {{task.x, rows, top + min(g, down)},
                                          {task.x, rows, top + min(g + 8, down)},
                                          {task.y, rows, left + min(g, across)},
                                          {task.y, rows, left + min(g + 8, across)}};
  double fetched[AHEAD][2][4], sums[2][KILN_PAIR_SUMS][4] = {};
  const auto fetch = [&](double(&coming)[2][4], int64_t first) {
#pragma unroll
    for (int v = 0; v < 8; v++)
      coming[v / 4][v % 4] = columns[v % 4].value(first + k + v / 4 * 4, rows);
  };
  const auto add_step = [&](double(&coming)[2][4], int64_t refill_from) {
    double a[4], a_present[4], a_squares[4], b[2][2], b_present[2][2];
#pragma unroll
    for (int half = 0; half < 2; half++) {
      bool is_missing[4], is_dropped = false;
#pragma unroll
      for (int c = 0; c < 4; c++) is_missing[c] = kiln_is_missing(coming[half][c]);
      if (task.rule == KILN_COMPLETE_ROWS) { /* Every fourth lane holds this row. */
        const bool has_any = is_missing[0] || is_missing[1] || is_missing[2] || is_missing[3];
        is_dropped = (__ballot_sync(~0u, has_any) & 0x11111111u << k) != 0;
      }
#pragma unroll
      for (int c = 0; c < 2; c++) {
        const int v = 2 * half + c;
        a[v] = is_missing[c] || is_dropped ? 0 : columns[c].deviation(coming[half][c]);
        a_present[v] = is_missing[c] || is_dropped ? 0 : 1;
        a_squares[v] = a[v] * a[v];
        const bool is_left_out = is_missing[2 + c] || is_dropped;
        b[c][half] = is_left_out ? 0 : columns[2 + c].deviation(coming[half][2 + c]);
        b_present[c][half] = is_left_out ? 0 : 1;
      }
    }
    fetch(coming, refill_from);
#pragma unroll
    for (int c = 0; c < 2; c++) {
      if (c * CELL_COLUMNS > across) continue;
      const double b_squares[2] = {b[c][0] * b[c][0], b[c][1] * b[c][1]};
      add_cell(sums[c][KILN_SUM_ROWS], a_present, b_present[c]);
      add_cell(sums[c][KILN_SUM_LEFT], a, b_present[c]);
      add_cell(sums[c][KILN_SUM_RIGHT], a_present, b[c]);
      add_cell(sums[c][KILN_SUM_LEFT_SQUARES], a_squares, b_present[c]);
      add_cell(sums[c][KILN_SUM_RIGHT_SQUARES], a_present, b_squares);
      add_cell(sums[c][KILN_SUM_PRODUCTS], a, b[c]);
    }
  };
  constexpr int RUN = AHEAD * CELL_DEPTH;
#pragma unroll
  for (int step = 0; step < AHEAD; step++) fetch(fetched[step], part * RUN + step * CELL_DEPTH);
  for (int64_t first = part * RUN; first < rows; first += s.parts * RUN) {
#pragma unroll
    for (int step = 0; step < AHEAD; step++) {
      add_step(fetched[step], first + s.parts * RUN + step * CELL_DEPTH);
    }
  }
#pragma unroll
  for (int v = 0; v < 8; v++) {
    const kiln_cell pair = {(int64_t)top + v / 2 % 2 * 8 + g,
                            (int64_t)left + v / 4 * 8 + 2 * k + v % 2};
    double own[KILN_PAIR_SUMS];
#pragma unroll
    for (int sum = 0; sum < KILN_PAIR_SUMS; sum++) own[sum] = sums[v / 4][sum][v % 4];
    if (kiln_has_pair(&task, pair.row, pair.column)) deliver(task, s, pair, part, own);
  }
#endif
}

__global__ void __launch_bounds__(THREADS)
    join_parts(const kiln_comoment_task task, const sharing s) {
  const int64_t number = thread_index() / WARP;
  if (number >= s.pairs.count) return;
  const double *partials = s.partials + number * s.parts * KILN_PAIR_SUMS;
  double sums[KILN_PAIR_SUMS] = {};
#pragma unroll 4
  for (int64_t part = threadIdx.x % WARP; part < s.parts; part += WARP) {
#pragma unroll
    for (int k = 0; k < KILN_PAIR_SUMS; k++) sums[k] += partials[part * KILN_PAIR_SUMS + k];
  }
#pragma unroll
  for (int k = 0; k < KILN_PAIR_SUMS; k++) sums[k] = warp_sum(sums[k]);
  const kiln_cell pair = kiln_cell_at(s.pairs, number);
  if (threadIdx.x % WARP == 0) kiln_put_pair(&task, pair, kiln_pearson(&task, pair, sums));
}

unsigned blocks_for(int64_t warps) { return (unsigned)kiln_ceil_div(warps, THREADS / WARP); }

kiln_status pearson(kiln_device *device, const kiln_comoment_task &task) {
  constexpr int FEW_PAIRS = 6, PAIR_BLOCKS = 7, LEAST_ROWS = 256;
  sharing s = {};
  s.pairs = kiln_squares_of(&task, 1);
  const bool is_tiled = s.pairs.count > FEW_PAIRS && kiln_cuda_can_tile(device);
  s.units = is_tiled ? kiln_squares_of(&task, TILE) : s.pairs;
  const int64_t warps_at_once = (int64_t)attribute_of(device, cudaDevAttrMultiProcessorCount) *
                                (is_tiled ? TILE_BLOCKS : PAIR_BLOCKS) * (THREADS / WARP);
  s.parts = kiln_max(1, kiln_min(warps_at_once / s.units.count, task.rows / LEAST_ROWS));
  const size_t bytes = s.parts > 1 ? sizeof(double) * KILN_PAIR_SUMS * s.pairs.count * s.parts : 0;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&s.partials));
  const bool are_doubles = task.x.type == KILN_DOUBLE && task.y.type == KILN_DOUBLE;
  const auto kernel = is_tiled ? (are_doubles ? sum_tile<true, 3> : sum_tile<false, 1>)
                               : (are_doubles ? sum_pair<true> : sum_pair<false>);
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  kernel<<<blocks_for(s.units.count * s.parts), THREADS, 0, stream>>>(task, s);
  if (s.parts > 1) join_parts<<<blocks_for(s.pairs.count), THREADS, 0, stream>>>(task, s);
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, s.partials, bytes);
  return kiln_cuda_status(error);
}

} // namespace

kiln_status kiln_cuda_comoments(kiln_device *device, const kiln_comoment_task *task) {
  if (task->op == KILN_COMOMENTS_PEARSON) return pearson(device, *task);
  if (task->op != KILN_COMOMENTS_FINISH) return kiln_cuda_compare_ranks(device, task);
  const kiln_cells squares = kiln_squares_of(task, SQUARE);
  finish_square<<<(unsigned)squares.count, dim3(SQUARE, SQUARE_STEP), 0,
                  kiln_use_gpu(device)->stream>>>(*task, squares);
  return kiln_cuda_status(cudaGetLastError());
}
