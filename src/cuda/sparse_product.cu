/* t(x) %*% dense, for a sparse x. Each entry of x gathers a row of `dense`, so that is first packed
 * by rows, a panel of columns at a time. The order of every sum is fixed. */
#include "cuda/sparse.cuh"

namespace {

/* A row of the widest panel fills each bank of shared memory once. */
constexpr int ROW_BYTES = 128, CHUNKS = ROW_BYTES / 16;

template <class Real> struct panel {
  const Real *dense;
  Real *sums;
  int width_shift; /* Both are stored by rows of 2^width_shift. */
};

/* Four neighbouring threads go down a column, so that both layouts move whole sectors. */
struct cell {
  int64_t row;
  int column;
  __device__ explicit cell(int width_shift)
      : row((thread_index() >> (2 + width_shift)) * 4 + threadIdx.x % 4),
        column((int)(threadIdx.x / 4) & ((1 << width_shift) - 1)) {}
};

template <class Real>
__global__ void pack(const Real *dense, int64_t rows, int count, int width_shift, Real *packed) {
  const cell at(width_shift);
  if (at.row >= rows) return;
  packed[(at.row << width_shift) + at.column] =
      at.column < count ? dense[at.column * rows + at.row] : 0;
}

template <class Real>
__global__ void unpack(const panel<Real> work, int parts, int64_t rows, int count, Real *out) {
  const cell at(work.width_shift);
  if (at.row >= rows || at.column >= count) return;
  Real sum = 0;
  for (int part = 0; part < parts; part++) {
    sum += work.sums[((part * rows + at.row) << work.width_shift) + at.column];
  }
  out[at.column * rows + at.row] = sum;
}

/* Gathering through the caches. A team of threads takes a column up to the next multiple of
 * 2^piece_shift entries. What lies beyond is left to the teams of an earlier launch, which each
 * take one such piece, so a long column holds nothing up. */
struct team_shape {
  int team_shift, piece_shift;
};

template <class Real, bool TAKES_PIECES>
__global__ void __launch_bounds__(THREADS)
    gather(const kiln_compressed matrix, const panel<Real> work, const team_shape shape,
           Real *pieces) {
  const int64_t team = thread_index() >> shape.team_shift;
  const int width = 1 << work.width_shift, slots = 1 << (shape.team_shift - work.width_shift);
  const int member = (int)threadIdx.x & ((1 << shape.team_shift) - 1);
  const int slot = member >> work.width_shift, part = member & (width - 1);
  const bool has_work =
      TAKES_PIECES ? team << shape.piece_shift < matrix.entries : team < matrix.columns;
  int64_t first = 0, end = 0;
  if (has_work) {
    const int64_t column = TAKES_PIECES ? column_of(matrix, team << shape.piece_shift) : team;
    first = TAKES_PIECES ? team << shape.piece_shift : matrix.starts[column];
    end = TAKES_PIECES && matrix.starts[column] == first ? first : matrix.starts[column + 1];
  }
  const int64_t next_piece = (first >> shape.piece_shift) + 1;
  const int64_t cut = next_piece << shape.piece_shift;
  const int count = (int)((end < cut ? end : cut) - first);
  const int32_t *rows = matrix.entry_rows + first;
  const Real *values = (const Real *)matrix.values + first, *dense = work.dense + part;
  constexpr int AHEAD = 4;
  Real sum = 0;
  for (int i = slot; i < count; i += AHEAD * slots) {
    int64_t row[AHEAD];
    Real value[AHEAD], factor[AHEAD];
#pragma unroll
    for (int j = 0; j < AHEAD; j++) {
      const bool is_entry = i + j * slots < count;
      row[j] = is_entry ? __ldg(rows + i + j * slots) : -1;
      value[j] = is_entry ? __ldg(values + i + j * slots) : 0;
    }
#pragma unroll
    for (int j = 0; j < AHEAD; j++) factor[j] = row[j] >= 0 ? __ldg(dense + row[j] * width) : 0;
#pragma unroll
    for (int j = 0; j < AHEAD; j++) sum = fma(value[j], factor[j], sum);
  }
  if (!TAKES_PIECES) {
    const int end_piece = (int)(((end - 1) >> shape.piece_shift) + 1);
#pragma unroll 8
    for (int piece = (int)next_piece + slot; piece < end_piece; piece += slots) {
      sum += pieces[(int64_t)piece * width + part];
    }
  }
  for (int distance = width; distance < width * slots; distance *= 2) {
    sum += __shfl_xor_sync(~0u, sum, distance);
  }
  if (has_work && slot == 0) (TAKES_PIECES ? pieces : work.sums)[team * width + part] = sum;
}

template <class Real>
kiln_status gather_panel(kiln_device *device, const kiln_compressed &matrix,
                         const panel<Real> &work) {
  int slot_shift = 0;
  while (1 << (slot_shift + work.width_shift) < WARP &&
         4 << slot_shift < matrix.entries / matrix.columns) {
    slot_shift++;
  }
  const team_shape shape = {slot_shift + work.width_shift, slot_shift + 7};
  const int64_t count = kiln_ceil_div(matrix.entries, (int64_t)1 << shape.piece_shift);
  kiln_temporary pieces(device);
  KILN_TRY(pieces.allocate((size_t)(count << work.width_shift) * sizeof(Real)));
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  gather<Real, true><<<blocks_for(count << shape.team_shift), THREADS, 0, stream>>>(
      matrix, work, shape, pieces.as<Real>());
  gather<Real, false>
      <<<blocks_for((int64_t)matrix.columns << shape.team_shift), THREADS, 0, stream>>>(
          matrix, work, shape, pieces.as<Real>());
  return kiln_cuda_status(cudaGetLastError());
}

/* Gathering from shared memory, which holds a tile of the panel's rows. A block takes some columns
 * through some tiles, and a team of CHUNKS threads takes one column's entries in one tile. Each
 * thread reads whole rows, but in step s thread t reads chunk s ^ t, so no two meet in a bank. */
constexpr int TILE_THREADS = 768, TEAMS = WARP / CHUNKS;

template <class Real> struct alignas(16) chunk {
  static constexpr int SIZE = 16 / sizeof(Real);
  Real at[SIZE];
};

/* Returns chunk `member` of the team's sum. */
template <class Real>
__device__ __forceinline__ chunk<Real> gather_run(const int32_t *rows, const Real *values,
                                                  int count, const chunk<Real> *tile,
                                                  int32_t first_row) {
  const int member = (int)threadIdx.x % CHUNKS;
  constexpr int AHEAD = 6;
  chunk<Real> sums[CHUNKS] = {};
  for (int i = member; i < count; i += AHEAD * CHUNKS) {
    int32_t row[AHEAD];
    Real value[AHEAD];
#pragma unroll
    for (int j = 0; j < AHEAD; j++) {
      const bool is_entry = i + j * CHUNKS < count;
      row[j] = is_entry ? __ldg(rows + i + j * CHUNKS) : 0;
      value[j] = is_entry ? __ldg(values + i + j * CHUNKS) : 0;
    }
#pragma unroll
    for (int j = 0; j < AHEAD; j++) {
      if (i + j * CHUNKS >= count) break;
      const int offset = (row[j] - first_row) * ROW_BYTES + member * 16;
#pragma unroll
      for (int step = 0; step < CHUNKS; step++) {
        const chunk<Real> factors =
            *(const chunk<Real> *)((const char *)tile + (offset ^ (step * 16)));
#pragma unroll
        for (int k = 0; k < chunk<Real>::SIZE; k++) {
          sums[step].at[k] = fma(value[j], factors.at[k], sums[step].at[k]);
        }
      }
    }
  }
#pragma unroll
  for (int step = 1; step < CHUNKS; step++) {
#pragma unroll
    for (int k = 0; k < chunk<Real>::SIZE; k++) {
      sums[0].at[k] += __shfl_xor_sync(~0u, sums[step].at[k], step);
    }
  }
  return sums[0];
}

/* Columns and tiles are dealt to the blocks in turn, since full ones often lie together. Each row
 * of the grid has its own part of the sums. */
template <class Real>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    gather_tiles(const kiln_compressed matrix, const kiln_row_tiles tiles, const panel<Real> work) {
  extern __shared__ uint4 shared[];
  __shared__ int claimed;
  const int lane = (int)threadIdx.x % WARP, first_tile = (int)blockIdx.y;
  chunk<Real> *sums =
      (chunk<Real> *)work.sums + (int64_t)blockIdx.y * matrix.columns * CHUNKS + lane % CHUNKS;
  for (int tile = first_tile; tile < tiles.count; tile += (int)gridDim.y) {
    const int32_t first_row = tile * tiles.rows;
    const int size = min(tiles.rows, matrix.rows - first_row) * CHUNKS;
    const uint4 *source = (const uint4 *)work.dense + (int64_t)first_row * CHUNKS;
    __syncthreads();
#pragma unroll 8
    for (int i = (int)threadIdx.x; i < size; i += TILE_THREADS) shared[i] = __ldg(source + i);
    if (threadIdx.x == 0) claimed = 0;
    __syncthreads();
    const int32_t *bounds = tiles.bounds + (int64_t)tile * matrix.columns;
    for (;;) { /* Warps claim columns as they go, since their lengths may differ. */
      const int64_t claim = __shfl_sync(~0u, lane == 0 ? atomicAdd(&claimed, 1) : 0, 0);
      const int64_t first_column = (claim * gridDim.x + blockIdx.x) * TEAMS;
      if (first_column >= matrix.columns) break;
      const int64_t column = first_column + lane / CHUNKS;
      const bool has_work = column < matrix.columns;
      const int32_t first = has_work ? __ldg(bounds + column) : 0;
      const int32_t end = has_work ? __ldg(bounds + matrix.columns + column) : 0;
      chunk<Real> total = {};
      if (has_work && tile > first_tile) total = sums[column * CHUNKS];
      const chunk<Real> sum =
          gather_run<Real>(matrix.entry_rows + first, (const Real *)matrix.values + first,
                           end - first, (const chunk<Real> *)shared, first_row);
#pragma unroll
      for (int k = 0; k < chunk<Real>::SIZE; k++) total.at[k] += sum.at[k];
      if (has_work) sums[column * CHUNKS] = total;
    }
  }
}

/* A block should have enough columns to repay loading a tile, and the blocks should fill the
 * device a whole number of times. */
dim3 tile_grid(const kiln_device *device, const kiln_sparse_product &task) {
  constexpr int64_t AMPLE_COLUMNS = 2048, AMPLE_BLOCKS = 384;
  const int64_t columns = task.matrix.columns, groups = kiln_ceil_div(columns, AMPLE_COLUMNS);
  const int64_t part_tiles = kiln_ceil_div(task.tiles.count, kiln_max(1, AMPLE_BLOCKS / groups));
  const int64_t parts = kiln_ceil_div(task.tiles.count, part_tiles);
  const int64_t processors = attribute_of(device, cudaDevAttrMultiProcessorCount);
  const int64_t blocks = kiln_ceil_div(groups * parts, processors) * processors;
  return dim3((unsigned)(blocks / parts), (unsigned)parts);
}

template <class Real>
kiln_status gather_tiled_panel(kiln_device *device, const kiln_sparse_product &task,
                               const panel<Real> &work, dim3 grid) {
  const int bytes = task.tiles.rows * ROW_BYTES;
  KILN_TRY_CUDA(
      cudaFuncSetAttribute(gather_tiles<Real>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  gather_tiles<Real>
      <<<grid, TILE_THREADS, bytes, kiln_use_gpu(device)->stream>>>(task.matrix, task.tiles, work);
  return kiln_cuda_status(cudaGetLastError());
}

/* `count` columns, from `first` on. */
template <class Real>
kiln_status multiply_panel(kiln_device *device, const kiln_sparse_product &task, int64_t first,
                           int count) {
  const int64_t inner = task.matrix.rows, outer = task.matrix.columns;
  const Real *dense = (const Real *)task.dense + first * inner;
  Real *out = (Real *)task.out + first * outer;
  if (count == 1) return gather_panel<Real>(device, task.matrix, {dense, out, 0});
  const bool is_tiled = task.tiles.count > 0;
  int shift = 1;
  while (1 << shift < (is_tiled ? ROW_BYTES / (int)sizeof(Real) : count)) shift++;
  const dim3 grid = is_tiled ? tile_grid(device, task) : dim3();
  const int parts = (int)grid.y;
  kiln_temporary room(device);
  KILN_TRY(room.allocate((size_t)((inner + parts * outer) << shift) * sizeof(Real)));
  const panel<Real> work = {room.as<Real>(), room.as<Real>() + (inner << shift), shift};
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  pack<<<blocks_for((inner + 3) << shift), THREADS, 0, stream>>>(dense, inner, count, shift,
                                                                 room.as<Real>());
  KILN_TRY(is_tiled ? gather_tiled_panel(device, task, work, grid)
                    : gather_panel(device, task.matrix, work));
  unpack<<<blocks_for((outer + 3) << shift), THREADS, 0, stream>>>(work, parts, outer, count, out);
  return kiln_cuda_status(cudaGetLastError());
}

template <class Real> kiln_status multiply(kiln_device *device, const kiln_sparse_product &task) {
  constexpr int64_t WIDTH = ROW_BYTES / sizeof(Real);
  for (int64_t first = 0; first < task.width; first += WIDTH) {
    KILN_TRY(multiply_panel<Real>(device, task, first, (int)kiln_min(WIDTH, task.width - first)));
  }
  return KILN_OK;
}

/* Neighbouring threads search one column. */
__global__ void find_bounds(const kiln_compressed matrix, const kiln_row_tiles tiles) {
  const int64_t column = thread_index() / (tiles.count + 1),
                tile = thread_index() % (tiles.count + 1);
  if (column >= matrix.columns) return;
  tiles.bounds[tile * matrix.columns + column] = first_above(
      matrix.entry_rows, matrix.starts[column], matrix.starts[column + 1], tile * tiles.rows - 1);
}

} // namespace

int32_t kiln_cuda_tile_rows(kiln_device *device, const kiln_compressed *matrix) {
  /* With fewer entries in a column's tile, or fewer in all, the caches do better. */
  constexpr int64_t LEAST_RUN = 12, LEAST_COLUMNS = 128, LEAST_ENTRIES = 1 << 18;
  constexpr int LEFT_FOR_CACHE = 33 << 10; /* Loads in flight need room there. */
  const int shared = attribute_of(device, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const int64_t most = kiln_max(shared - LEFT_FOR_CACHE, 48 << 10) / ROW_BYTES;
  const int64_t tiles = kiln_ceil_div(matrix->rows, most);
  const bool pays =
      matrix->entries >= kiln_max(LEAST_ENTRIES, LEAST_RUN * tiles * matrix->columns) &&
      matrix->columns >= LEAST_COLUMNS;
  return pays ? (int32_t)kiln_ceil_div(matrix->rows, tiles) : 0;
}

kiln_status kiln_cuda_bound_tiles(kiln_device *device, const kiln_compressed *matrix,
                                  const kiln_row_tiles *tiles) {
  const unsigned blocks = blocks_for(((int64_t)tiles->count + 1) * matrix->columns);
  find_bounds<<<blocks, THREADS, 0, kiln_use_gpu(device)->stream>>>(*matrix, *tiles);
  return kiln_cuda_status(cudaGetLastError());
}

kiln_status kiln_cuda_multiply_sparse(kiln_device *device, const kiln_sparse_product *task) {
  if (!task->transpose) return kiln_cuda_scatter_product(device, task);
  return task->matrix.type == KILN_FLOAT ? multiply<float>(device, *task)
                                         : multiply<double>(device, *task);
}
