/* Sums of points by cluster. Each tile of rows is ranked by cluster, once. A block then takes one
 * column through some tiles: it puts a tile's values in that order in shared memory, where each
 * cluster's are one run. */
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include "cuda/centres.cuh"

namespace {

constexpr int THREADS = 256, ITEMS = 16, TILE = THREADS * ITEMS;
constexpr int ENOUGH_BLOCKS = 2048;

struct cluster_run {
  int32_t start, cluster;
};

struct tally_launch {
  kiln_tally_task task;
  double *tables;    /* One like the task's for each part. */
  cluster_run *runs; /* `most_runs + 1` for each tile: the last run needs an end. */
  int32_t *run_counts;
  uint16_t *ranks;
  int64_t tiles, parts, table_length, most_runs;
};

struct differs {
  __device__ bool operator()(uint32_t a, uint32_t b) const { return a != b; }
};

__global__ void __launch_bounds__(THREADS) rank_tile(const tally_launch launch, int bits) {
  using sorter = cub::BlockRadixSort<uint32_t, THREADS, ITEMS, uint16_t>;
  using edges = cub::BlockDiscontinuity<uint32_t, THREADS>;
  using scanner = cub::BlockScan<int, THREADS>;
  __shared__ typename sorter::TempStorage sorting;
  __shared__ typename edges::TempStorage comparing;
  __shared__ typename scanner::TempStorage scanning;
  const kiln_cloud &points = launch.task.points;
  const int64_t first = (int64_t)blockIdx.x * TILE;
  const int rows = points.rows - first < TILE ? (int)(points.rows - first) : TILE;
  const int base = (int)threadIdx.x * ITEMS;
  uint32_t keys[ITEMS];
  uint16_t places[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    /* The sort is stable, so the padding stays at the end. */
    keys[i] = base + i < rows ? (uint32_t)points.clusters[first + base + i] - 1 : ~0u;
    places[i] = (uint16_t)(base + i);
  }
  sorter(sorting).Sort(keys, places, 0, bits);
  int starts_run[ITEMS], own_runs = 0, run = 0, runs = 0;
  edges(comparing).FlagHeads(starts_run, keys, differs());
#pragma unroll
  for (int i = 0; i < ITEMS; i++) own_runs += starts_run[i] && base + i < rows;
  scanner(scanning).ExclusiveSum(own_runs, run, runs);
  cluster_run *found = launch.runs + blockIdx.x * (launch.most_runs + 1);
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    launch.ranks[first + places[i]] = (uint16_t)(base + i);
    if (starts_run[i] && base + i < rows) found[run++] = {base + i, (int32_t)keys[i]};
  }
  if (threadIdx.x > 0) return;
  found[runs] = {rows, 0};
  launch.run_counts[blockIdx.x] = runs;
}

/* A team of lanes shares each run, unless that must be added in order. */
template <bool IS_CENTRED>
__device__ __forceinline__ void add_runs(const tally_launch &launch, int64_t tile, int64_t column,
                                         const double *sorted, double *table) {
  const kiln_tally_task &task = launch.task;
  const cluster_run *runs = launch.runs + tile * (launch.most_runs + 1);
  const int count = launch.run_counts[tile];
  int shift = 0;
  while (!task.in_order && (1 << shift) < WARP && count << (shift + 1) <= THREADS) shift++;
  const int team = 1 << shift, member = (int)threadIdx.x & (team - 1);
  for (int base = 0; base < count; base += THREADS >> shift) {
    const int run = base + ((int)threadIdx.x >> shift);
    const bool exists = run < count, leads = exists && member == 0;
    const int start = exists ? runs[run].start : 0, end = exists ? runs[run + 1].start : 0;
    const int cluster = exists ? runs[run].cluster : 0;
    double *sum_at = table + (1 + column) * task.count + cluster;
    double *square_at = sum_at + task.points.columns * task.count;
    const double centre = IS_CENTRED ? __ldg(task.centres + column * task.count + cluster) : 0;
    double sum = leads ? *sum_at : 0, square = IS_CENTRED && leads ? *square_at : 0;
    if (leads && column == 0) table[cluster] += end - start;
#pragma unroll 4
    for (int at = start + member; at < end; at += team) {
      const double term = IS_CENTRED ? sorted[at] - centre : sorted[at];
      sum += term;
      if (IS_CENTRED) square = fma(term, term, square);
    }
    for (int gap = team / 2; gap > 0; gap /= 2) {
      sum += __shfl_xor_sync(~0u, sum, gap);
      if (IS_CENTRED) square += __shfl_xor_sync(~0u, square, gap);
    }
    if (leads) *sum_at = sum;
    if (leads && IS_CENTRED) *square_at = square;
  }
}

template <bool IS_CENTRED>
__global__ void __launch_bounds__(THREADS, 4) tally_column(const tally_launch launch) {
  __shared__ double sorted[TILE];
  const kiln_cloud &points = launch.task.points;
  const int64_t column = blockIdx.x % points.columns, part = blockIdx.x / points.columns;
  const int64_t end = (part + 1) * launch.tiles / launch.parts;
  for (int64_t tile = part * launch.tiles / launch.parts; tile < end; tile++) {
    const int64_t first = tile * TILE + threadIdx.x;
    const double *from = points.values + column * points.stride + first;
    const int left = (int)(points.rows - first);
    double values[ITEMS];
    uint16_t ranks[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      values[i] = i * THREADS < left ? __ldcs(from + i * THREADS) : 0;
      ranks[i] = __ldg(launch.ranks + first + i * THREADS);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) sorted[ranks[i]] = values[i];
    __syncthreads();
    add_runs<IS_CENTRED>(launch, tile, column, sorted, launch.tables + part * launch.table_length);
  }
}

/* A warp adds up one entry of the parts' tables. */
__global__ void __launch_bounds__(THREADS) join_tables(const tally_launch launch) {
  const int64_t at = thread_index() / WARP;
  if (at >= launch.table_length) return;
  double sum = 0;
  for (int64_t part = threadIdx.x % WARP; part < launch.parts; part += WARP) {
    sum += launch.tables[part * launch.table_length + at];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % WARP == 0) launch.task.table[at] = sum;
}

kiln_status tally(const tally_launch &launch, cudaStream_t stream) {
  const size_t bytes = (size_t)(launch.parts * launch.table_length) * sizeof(double);
  KILN_TRY_CUDA(cudaMemsetAsync(launch.tables, 0, bytes, stream));
  int bits = 1;
  while ((launch.task.count - 1) >> bits > 0) bits++;
  rank_tile<<<(unsigned)launch.tiles, THREADS, 0, stream>>>(launch, bits);
  const auto kernel = launch.task.centres != nullptr ? tally_column<true> : tally_column<false>;
  kernel<<<(unsigned)(launch.parts * launch.task.points.columns), THREADS, 0, stream>>>(launch);
  if (launch.parts > 1) {
    join_tables<<<(unsigned)kiln_ceil_div(launch.table_length * WARP, THREADS), THREADS, 0,
                  stream>>>(launch);
  }
  return kiln_cuda_status(cudaGetLastError());
}

} // namespace

kiln_status kiln_cuda_tally_centres(kiln_device *device, const kiln_tally_task *task) {
  const int64_t rows = task->points.rows, tiles = kiln_ceil_div(rows, TILE);
  /* The parts' tables take a small share of what the points do. */
  const int64_t wanted =
      kiln_min(kiln_ceil_div(ENOUGH_BLOCKS, task->points.columns), rows / (32 * task->count));
  const int64_t parts = task->in_order ? 1 : kiln_max(1, kiln_min(wanted, tiles));
  tally_launch launch = {*task,
                         task->table,
                         nullptr,
                         nullptr,
                         nullptr,
                         tiles,
                         parts,
                         kiln_tally_length(task),
                         kiln_min(task->count, TILE)};
  const int64_t spare = parts > 1 ? parts * launch.table_length : 0;
  const int64_t runs = tiles * (launch.most_runs + 1);
  const size_t bytes = (size_t)spare * sizeof(double) + (size_t)runs * sizeof(cluster_run) +
                       (size_t)tiles * (sizeof(int32_t) + TILE * sizeof(uint16_t));
  void *memory = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  if (parts > 1) launch.tables = (double *)memory;
  launch.runs = (cluster_run *)((double *)memory + spare);
  launch.run_counts = (int32_t *)(launch.runs + runs);
  launch.ranks = (uint16_t *)(launch.run_counts + tiles);
  const kiln_status status = tally(launch, kiln_use_gpu(device)->stream);
  kiln_release(device, memory, bytes);
  return status;
}
