/* Distances from differences, for every metric.
 *
 * A block takes a square tile of points by queries, through slabs of columns in shared memory.
 * Lanes run along the points, so that a warp writes one stretch of the result at a time. */
#include "cuda/distances.cuh"

namespace {

constexpr int TILE = 64, DEPTH = 16, WARPS = 8, THREADS = WARP * WARPS;
constexpr int DOWN = TILE / WARP, ACROSS = TILE / WARPS; /* A thread's pairs. */
constexpr int FETCHED = TILE * DEPTH / THREADS;
constexpr int FEW_ROWS = 20; /* Up to here a tile would be mostly empty. */

struct parting {
  int64_t parts, columns, pairs;
  double2 *partials; /* A total and a tally for each pair of each part. Null for one part. */
};

struct slab {
  double points[DEPTH][TILE], queries[DEPTH][TILE];
};

/* A thread's share of one side of a slab: zeros past the last row or column. */
__device__ __forceinline__ void fetch(const kiln_points &side, int64_t top, int64_t from,
                                      int64_t end, double (&values)[FETCHED]) {
  const int64_t row = top + threadIdx.x % TILE;
#pragma unroll
  for (int i = 0; i < FETCHED; i++) {
    const int64_t column = from + threadIdx.x / TILE + i * (THREADS / TILE);
    values[i] = row < side.count && column < end ? kiln_coordinate(&side, row, column) : 0;
  }
}

/* Says whether all are finite. */
template <kiln_metric METRIC>
__device__ __forceinline__ bool share(const double (&values)[FETCHED], double (&to)[DEPTH][TILE]) {
  bool is_finite = true;
#pragma unroll
  for (int i = 0; i < FETCHED; i++) {
    is_finite &= kiln_is_finite(values[i]);
    to[threadIdx.x / TILE + i * (THREADS / TILE)][threadIdx.x % TILE] =
        METRIC == KILN_BINARY ? kiln_as_bit(values[i]) : values[i];
  }
  return is_finite;
}

template <kiln_metric METRIC, bool GUARD>
__device__ __forceinline__ void add_slab(const slab &values, int depth, double power,
                                         double (&totals)[ACROSS][DOWN],
                                         double (&tallies)[ACROSS][DOWN]) {
  const int lane = (int)threadIdx.x % WARP, left = (int)threadIdx.x / WARP * ACROSS;
#pragma unroll 1
  for (int k = 0; k < depth; k++) {
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
#pragma unroll
      for (int i = 0; i < DOWN; i++) {
        const double a = values.points[k][lane + i * WARP], b = values.queries[k][left + j];
        totals[j][i] = kiln_add_term(METRIC, GUARD, power, totals[j][i], a, b);
        tallies[j][i] = kiln_add_tally(METRIC, GUARD, tallies[j][i], a, b);
      }
    }
  }
}

/* A whole warp calls this. */
__device__ __forceinline__ void write_key(const kiln_distance_task &task, int64_t point,
                                          int64_t query, double square) {
  int32_t key = point < task.points.count ? kiln_square_key(square) : INT32_MAX;
  for (int gap = WARP / 2; gap > 0; gap /= 2) key = min(key, __shfl_xor_sync(~0u, key, gap));
  if (point % WARP == 0 && point < task.points.count) {
    ((int32_t *)task.out)[kiln_results_before(&task, query) + point / WARP] = key;
  }
}

template <kiln_metric METRIC>
__global__ void __launch_bounds__(THREADS, 2)
    measure_tile(const kiln_distance_task task, const parting cut) {
  __shared__ __align__(16) slab values;
  const int64_t left = (int64_t)blockIdx.y * TILE;
  const int64_t top = (int64_t)blockIdx.x * TILE + (task.form == KILN_TRIANGLE ? left : 0);
  if (top >= task.points.count) return;
  const int64_t first_query = left + threadIdx.x / WARP * ACROSS;
  const int64_t start = blockIdx.z * cut.columns, end = min(start + cut.columns, task.columns);
  double totals[ACROSS][DOWN] = {}, tallies[ACROSS][DOWN], points[FETCHED], queries[FETCHED];
#pragma unroll
  for (int v = 0; v < ACROSS * DOWN; v++) tallies[v / DOWN][v % DOWN] = KILN_EMPTY_TALLY;
  bool is_tallied = kiln_always_tallies(METRIC);
  fetch(task.points, top, start, end, points);
  fetch(task.queries, left, start, end, queries);
  for (int64_t from = start; from < end; from += DEPTH) {
    const bool has_finite_points = share<METRIC>(points, values.points);
    const bool has_finite_queries = share<METRIC>(queries, values.queries);
    const bool is_finite = __syncthreads_and(has_finite_points && has_finite_queries);
    if (from + DEPTH < end) {
      fetch(task.points, top, from + DEPTH, end, points);
      fetch(task.queries, left, from + DEPTH, end, queries);
    }
    const int depth = first_query < task.queries.count ? (int)min(end - from, (int64_t)DEPTH) : 0;
    if (is_finite || METRIC == KILN_CANBERRA) {
      add_slab<METRIC, false>(values, depth, task.power, totals, tallies);
    } else {
      add_slab<METRIC, true>(values, depth, task.power, totals, tallies);
      is_tallied = true;
    }
    __syncthreads();
  }

  constexpr bool MAY_KEY = METRIC == KILN_EUCLIDEAN || METRIC == KILN_FUSED_EUCLIDEAN;
  const int64_t first_point = top + threadIdx.x % WARP;
  int64_t at = kiln_pair_position(&task, first_point, first_query);
#pragma unroll
  for (int j = 0; j < ACROSS; j++) {
    const int64_t query = first_query + j;
    if (query >= task.queries.count) return;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
      const int64_t point = first_point + i * WARP;
      if (MAY_KEY && task.form == KILN_GROUP_KEYS) {
        write_key(task, point, query, totals[j][i]);
      } else if (point >= task.points.count || point < kiln_first_point(&task, query)) {
        continue;
      } else if (cut.partials != nullptr) {
        cut.partials[blockIdx.z * cut.pairs + at + i * WARP] = {totals[j][i], tallies[j][i]};
      } else {
        ((double *)task.out)[at + i * WARP] = kiln_distance_from(
            METRIC, is_tallied, task.power, (double)task.columns, totals[j][i], tallies[j][i]);
      }
    }
    at += task.points.count - kiln_first_point(&task, query + 1);
  }
}

/* A thread takes one part of one pair of a triangle. */
__global__ void __launch_bounds__(THREADS)
    total_few_rows(const kiln_distance_task task, const parting cut) {
  const int64_t at = thread_index(), start = at / cut.pairs * cut.columns;
  if (start >= task.columns) return;
  int64_t query = 0;
  while (kiln_results_before(&task, query + 1) <= at % cut.pairs) query++;
  const int64_t point = at % cut.pairs - kiln_pair_position(&task, 0, query);
  double total = 0, tally = KILN_EMPTY_TALLY;
  for (int64_t k = start; k < min(start + cut.columns, task.columns); k++) {
    double a = kiln_coordinate(&task.points, point, k), b = kiln_coordinate(&task.points, query, k);
    if (task.metric == KILN_BINARY) a = kiln_as_bit(a), b = kiln_as_bit(b);
    total = kiln_add_term(task.metric, true, task.power, total, a, b);
    tally = kiln_add_tally(task.metric, true, tally, a, b);
  }
  cut.partials[at] = {total, tally};
}

/* A warp takes a pair. */
__global__ void __launch_bounds__(THREADS)
    join_parts(const kiln_distance_task task, const parting cut) {
  const int64_t pair = thread_index() / WARP;
  if (pair >= cut.pairs) return;
  double total = 0, tally = KILN_EMPTY_TALLY;
#pragma unroll 8
  for (int64_t part = threadIdx.x % WARP; part < cut.parts; part += WARP) {
    const double2 more = cut.partials[part * cut.pairs + pair];
    total = kiln_join_totals(task.metric, total, more.x);
    tally += more.y;
  }
  for (int gap = WARP / 2; gap > 0; gap /= 2) {
    total = kiln_join_totals(task.metric, total, __shfl_xor_sync(~0u, total, gap));
  }
  tally = warp_sum(tally);
  if (threadIdx.x % WARP != 0) return;
  ((double *)task.out)[pair] =
      kiln_distance_from(task.metric, true, task.power, (double)task.columns, total, tally);
}

} // namespace

kiln_status kiln_cuda_distances(kiln_device *device, const kiln_distance_task *task) {
  bool is_done = false;
  KILN_TRY(kiln_cuda_distances_by_products(device, task, &is_done));
  if (is_done) return KILN_OK;

  constexpr int64_t AMPLE_BLOCKS = 2048;
  dim3 grid((unsigned)kiln_ceil_div(task->points.count, TILE),
            (unsigned)kiln_ceil_div(task->queries.count, TILE));
  const bool has_few_rows = task->form == KILN_TRIANGLE && task->points.count <= FEW_ROWS;
  parting cut = {};
  cut.pairs = kiln_results_before(task, task->queries.count);
  const int64_t most_parts = has_few_rows ? AMPLE_BLOCKS * THREADS / cut.pairs
                                          : kiln_max(1, AMPLE_BLOCKS / ((int64_t)grid.x * grid.y));
  cut.columns = kiln_part_columns(task, most_parts);
  cut.parts = kiln_ceil_div(task->columns, cut.columns);
  const size_t bytes = cut.parts > 1 ? sizeof(double2) * cut.parts * cut.pairs : 0;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&cut.partials));
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  if (has_few_rows && cut.parts > 1) {
    const unsigned blocks = (unsigned)kiln_ceil_div(cut.parts * cut.pairs, THREADS);
    total_few_rows<<<blocks, THREADS, 0, stream>>>(*task, cut);
  } else {
#define KILN_KERNEL(metric) measure_tile<metric>,
    void (*const kernels[])(kiln_distance_task, parting) = {KILN_METRICS(KILN_KERNEL)};
    grid.z = (unsigned)cut.parts;
    kernels[task->metric]<<<grid, THREADS, 0, stream>>>(*task, cut);
  }
  if (cut.parts > 1) {
    join_parts<<<(unsigned)kiln_ceil_div(cut.pairs, WARPS), THREADS, 0, stream>>>(*task, cut);
  }
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, cut.partials, bytes);
  return kiln_cuda_status(error);
}
