/* Products with a small result and a long inner extent, on the tensor cores for doubles. float32 is
 * widened as it is read, and rounded once.
 *
 * A block computes one tile of the result over one part of the inner extent. It copies slabs of the
 * two operands to shared memory, two stages ahead of their use. Parts take slabs in turn, and the
 * blocks of a launch have equal work, so all sweep the operands together and share them in the
 * cache. That is why the diagonal tiles, which have about half the work, get their own launch. */
extern "C" {
#include "core/pool.h"
#include "core/process.h"
}
#include "cuda/products.h"
#include "cuda/tensor_cores.cuh"
#include "cuda/threads.cuh"

namespace {

constexpr int WARPS = 16, THREADS = WARP * WARPS, TILE = KILN_PRODUCT_TILE, PATCH = 32;
constexpr int STAGES = 3;
constexpr int LEAST_SHARED_BYTES = TILE * TILE * sizeof(double); /* For the sums, at the end. */
constexpr int MOST_SHARED_BYTES = STAGES * 72 << 10;             /* For slabs 32 deep. */

/* An operand, as lines along the inner extent: the rows of op(a), or the columns of op(b). */
struct operand {
  const void *data;
  int64_t leading;
  int lines, tile_lines, tiles;
  bool has_whole_lines;      /* Each line lies together in memory. */
  int line_step, inner_step; /* In shared memory, which keeps the order of the original. */
  bool is_aligned;           /* For copies of 16 bytes, which are much the faster. */
  int lane_shift;            /* 2^this threads copy one contiguous run. */
};

enum tile_set { ONLY_TILE, ABOVE_DIAGONAL, ON_DIAGONAL };

struct tiling {
  operand a, b;
  tile_set set;
  int inner, depth;         /* In all, and in a slab. */
  int stage_size, b_offset; /* In values. */
  int parts;
  void *out;
  double *partials; /* Tile by tile, for each part. Null if there is one part. */
};

struct tile {
  int top, left, rows, columns; /* No rows if it is not in the set. */
  int64_t partial_at, part_size;
};

__device__ __forceinline__ tile tile_of_block(const tiling &t) {
  const int row = (int)blockIdx.x, column = t.set == ON_DIAGONAL ? row : (int)blockIdx.y;
  const bool is_wanted = t.set != ABOVE_DIAGONAL || row < column;
  const int top = row * t.a.tile_lines, left = column * t.b.tile_lines;
  const int64_t area = t.a.tile_lines * t.b.tile_lines;
  return {top,
          left,
          is_wanted ? min(t.a.tile_lines, t.a.lines - top) : 0,
          min(t.b.tile_lines, t.b.lines - left),
          ((int64_t)blockIdx.y * gridDim.x + row) * area,
          (int64_t)gridDim.y * gridDim.x * area};
}

#if __CUDA_ARCH__ >= 800

/* Past the end of the inner extent it writes zeros. */
template <int BYTES, class Number>
__device__ __forceinline__ void start_copy(const operand &x, int first_line, int lines, int from,
                                           const tiling &t, const Number *stage, int copier,
                                           int copiers) {
  constexpr int WIDTH = BYTES / sizeof(Number);
  const bool whole = x.has_whole_lines;
  const int left = t.inner - from, run = whole ? t.depth : lines, runs = whole ? lines : t.depth;
  const int pitch = whole ? x.line_step : x.inner_step, together = copiers >> x.lane_shift;
  const int first_run = copier >> x.lane_shift, lanes = 1 << x.lane_shift;
  const Number *corner = (const Number *)x.data +
                         ((int64_t)(whole ? first_line : from) + first_run) * x.leading +
                         (whole ? from : first_line);
#pragma unroll 1
  for (int at = (copier & (lanes - 1)) * WIDTH; at < run; at += lanes * WIDTH) {
    const int real_runs = whole ? (at < left ? runs : 0) : left;
    const Number *source = corner + at;
    unsigned target = shared_address(stage + first_run * pitch + at);
#pragma unroll 4
    for (int r = first_run; r < runs; r += together) {
      copy_to_shared<BYTES>(target, source, r < real_runs ? BYTES : 0);
      source += together * x.leading;
      target += together * pitch * (int)sizeof(Number);
    }
  }
}

#endif

/* Tall patches take twice the registers. */
template <int DOWN> constexpr int THREADS_FOR = DOWN == 4 ? THREADS / 2 : THREADS;

/* A warp computes a patch of DOWN x ACROSS cells. The warps that are left over form further layers
 * on the patches, and layers take turns along the inner extent. */
template <class Number, int DOWN, int ACROSS>
__global__ void __launch_bounds__(THREADS_FOR<DOWN>, 1)
    multiply_tile([[maybe_unused]] const tiling t) {
#if __CUDA_ARCH__ >= 800
  constexpr int OWN_THREADS = THREADS_FOR<DOWN>, OWN_WARPS = OWN_THREADS / WARP;
  extern __shared__ __align__(16) double shared[];
  const tile own = tile_of_block(t);
  if (own.rows == 0) return;
  const int warp = __shfl_sync(~0u, (int)threadIdx.x / WARP, 0), lane = (int)threadIdx.x % WARP;
  const auto each_patch = [&](auto visit) {
    for (int column = 0; column < own.columns; column += ACROSS * CELL_COLUMNS) {
      const int rows = t.set == ON_DIAGONAL ? min(own.rows, column + 1) : own.rows;
      for (int row = 0; row < rows; row += DOWN * CELL_ROWS) visit(row, column);
    }
  };
  int patches = 0, seen = 0, top = 0, left = 0;
  each_patch([&](int, int) { patches++; });
  each_patch([&](int row, int column) {
    if (seen++ == warp % patches) top = row, left = column;
  });
  const int layers = (OWN_WARPS - 1 - warp % patches) / patches + 1, layer = warp / patches;
  const int g = lane / 4, k = lane % 4;

  /* Past the edge, a cell reads the last line again, for sums that nobody keeps. */
  int a_at[2 * DOWN], b_at[ACROSS];
#pragma unroll
  for (int i = 0; i < 2 * DOWN; i++) {
    a_at[i] = min(top + 8 * i + g, own.rows - 1) * t.a.line_step + k * t.a.inner_step;
  }
#pragma unroll
  for (int j = 0; j < ACROSS; j++) {
    b_at[j] = min(left + 8 * j + g, own.columns - 1) * t.b.line_step + k * t.b.inner_step;
  }
  double sums[ACROSS][DOWN][4] = {};
  const auto add_cells = [&](const Number *a, const Number *b) {
    double rows[DOWN][4];
#pragma unroll
    for (int v = 0; v < 4 * DOWN; v++) {
      rows[v / 4][v % 4] = a[a_at[v / 4 * 2 + v % 2] + v % 4 / 2 * 4 * t.a.inner_step];
    }
#pragma unroll
    for (int j = 0; j < ACROSS; j++) {
      const double column[2] = {b[b_at[j]], b[b_at[j] + 4 * t.b.inner_step]};
#pragma unroll
      for (int i = 0; i < DOWN; i++) add_cell(sums[j][i], rows[i], column);
    }
  };

  const int part = (int)blockIdx.z, slabs = ((t.inner - 1) / t.depth - part) / t.parts + 1;
  const auto stage_of = [&](int slab) {
    return (const Number *)shared + (unsigned)slab % STAGES * t.stage_size;
  };
  /* Where warps have unequal shares, the first and the last four have the least, and do the
   * copying. */
  const int copiers =
      DOWN < 4 && OWN_WARPS % patches != 0 && t.a.is_aligned ? OWN_THREADS / 2 : OWN_THREADS;
  const int copier = ((int)threadIdx.x + 4 * WARP) % OWN_THREADS;
  const auto fetch = [&](int slab) {
    const auto copy = [&](const operand &x, int first_line, int lines, const Number *stage) {
      const int from = (slab * t.parts + part) * t.depth;
      if (x.is_aligned)
        return start_copy<16>(x, first_line, lines, from, t, stage, copier, copiers);
      start_copy<sizeof(Number)>(x, first_line, lines, from, t, stage, copier, copiers);
    };
    if (slab < slabs && copier < copiers) {
      copy(t.a, own.top, own.rows, stage_of(slab));
      if (t.set != ON_DIAGONAL) copy(t.b, own.left, own.columns, stage_of(slab) + t.b_offset);
    }
    commit_copies();
  };
#pragma unroll 1
  for (int slab = 0; slab < STAGES - 1; slab++) fetch(slab);
  /* Every fourth warp runs on one tensor core. Half of those copy while the others multiply. */
  const bool copies_first = warp / 4 % 2 == 1;
  for (int slab = 0; slab < slabs; slab++) {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    if (copies_first) fetch(slab + STAGES - 1);
    const Number *a = stage_of(slab), *b = a + t.b_offset;
#pragma unroll 1
    for (int at = layer * CELL_DEPTH; at < t.depth; at += layers * CELL_DEPTH) {
      add_cells(a + at * t.a.inner_step, b + at * t.b.inner_step);
    }
    if (!copies_first) fetch(slab + STAGES - 1);
  }

  constexpr int SUMS = ACROSS * DOWN * 4;
  __syncthreads();
#pragma unroll
  for (int v = 0; v < SUMS; v++) {
    shared[v * OWN_THREADS + threadIdx.x] = sums[v / (4 * DOWN)][v / 4 % DOWN][v % 4];
  }
  __syncthreads();
  for (int v = 0; layer == 0 && v < SUMS; v++) {
    const int row = top + v / 2 % (2 * DOWN) * 8 + g,
              column = left + v / (4 * DOWN) * 8 + 2 * k + v % 2;
    if (row >= own.rows || column >= own.columns) continue;
    double sum = 0;
    for (int l = 0; l < layers; l++)
      sum += shared[v * OWN_THREADS + l * patches * WARP + threadIdx.x];
    if (t.partials != nullptr) {
      t.partials[part * own.part_size + own.partial_at + column * own.rows + row] = sum;
    } else {
      ((Number *)t.out)[(int64_t)(own.left + column) * t.a.lines + own.top + row] = (Number)sum;
    }
  }
#endif
}

template <class Number> __global__ void __launch_bounds__(THREADS) add_parts(const tiling t) {
  const tile own = tile_of_block(t);
  const int at = (int)(blockIdx.z * THREADS + threadIdx.x);
  if (at >= own.rows * own.columns) return;
  if (t.set == ON_DIAGONAL && at % own.rows > at / own.rows) return;
  double sum = 0;
#pragma unroll 16
  for (int part = 0; part < t.parts; part++) {
    sum += __ldg(t.partials + part * own.part_size + own.partial_at + at);
  }
  const int64_t column = own.left + at / own.rows;
  ((Number *)t.out)[column * t.a.lines + own.top + at % own.rows] = (Number)sum;
}

int shift_for(int64_t count) {
  int shift = 0;
  while (1 << shift < count) shift++;
  return shift;
}

operand operand_of(const void *data, int lines, int inner, bool has_whole_lines, kiln_type type) {
  operand x = {};
  x.data = data;
  x.leading = has_whole_lines ? inner : lines;
  x.lines = lines;
  x.has_whole_lines = has_whole_lines;
  x.is_aligned = ((uintptr_t)data | x.leading * kiln_type_size(type)) % 16 == 0;
  x.tiles = (int)kiln_ceil_div(lines, TILE);
  x.tile_lines = (int)kiln_min(lines, kiln_ceil_div(lines, x.tiles * PATCH) * PATCH);
  return x;
}

/* Gives the size of a slab. A pitch that is an odd multiple of 4 spreads a cell over all banks. */
template <class Number> int lay_out(operand &x, int depth) {
  const int run = x.has_whole_lines ? depth : x.tile_lines;
  const int pitch = run < 8 ? run : (run + 3) / 8 * 8 + 4;
  x.line_step = x.has_whole_lines ? pitch : 1;
  x.inner_step = x.has_whole_lines ? 1 : pitch;
  x.lane_shift =
      shift_for(kiln_min(run / (x.is_aligned ? 16 / (int)sizeof(Number) : 1), THREADS / 2));
  return pitch * (x.has_whole_lines ? x.tile_lines : depth);
}

/* The number that fills the last wave of blocks best. Time is counted in slabs. */
int parts_for(int64_t tiles, int64_t slabs, int processors) {
  constexpr int MOST_WAVES = 8, BLOCK_COST = 4, PARTIAL_COST = 4;
  int best = 1;
  int64_t least = INT64_MAX;
  for (int parts = 1; parts <= kiln_min(slabs, MOST_WAVES * processors / tiles); parts++) {
    const int64_t time = kiln_ceil_div(tiles * parts, processors) *
                         (kiln_ceil_div(slabs, parts) + BLOCK_COST + (parts > 1) * PARTIAL_COST);
    if (time < least) best = parts;
    least = kiln_min(least, time);
  }
  return best;
}

template <class Number> kiln_status run_tiles(kiln_device *device, tiling t) {
  const unsigned side = (unsigned)t.a.tiles;
  const int64_t tiles = t.set == ABOVE_DIAGONAL ? side * (side - 1) / 2 : side;
  if (tiles == 0) return KILN_OK;
  const int shared_bytes = (int)kiln_min(
      attribute_of(device, cudaDevAttrMaxSharedMemoryPerBlockOptin), MOST_SHARED_BYTES);
  t.stage_size = shared_bytes / (STAGES * 128) * 128 / (int)sizeof(Number);
  const bool is_small =
      kiln_ceil_div(t.a.tile_lines, CELL_ROWS) * kiln_ceil_div(t.b.tile_lines, CELL_COLUMNS) <=
      WARPS;
  for (t.depth = 1 << shift_for(kiln_max(CELL_DEPTH, kiln_min(t.inner, 4096)));; t.depth /= 2) {
    const int a_size = lay_out<Number>(t.a, t.depth);
    t.b_offset = t.set == ON_DIAGONAL ? 0 : a_size;
    if (t.b_offset + lay_out<Number>(t.b, t.depth) <= t.stage_size) break;
  }

  t.parts = parts_for(tiles, kiln_ceil_div(t.inner, t.depth),
                      attribute_of(device, cudaDevAttrMultiProcessorCount));
  dim3 grid(side, t.set == ABOVE_DIAGONAL ? side : 1, (unsigned)t.parts);

  /* Tall patches read shared memory less, but do not fit a triangle. */
  const bool is_tall = t.set == ABOVE_DIAGONAL && t.a.tile_lines == TILE;
  const auto kernel = is_tall    ? multiply_tile<Number, 4, 4>
                      : is_small ? multiply_tile<Number, 1, 1>
                                 : multiply_tile<Number, 2, 4>;
  KILN_TRY_CUDA(cudaFuncSetAttribute((const void *)kernel,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  const int area = t.a.tile_lines * t.b.tile_lines;
  const size_t bytes = t.parts > 1 ? sizeof(double) * area * grid.x * grid.y * grid.z : 0;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&t.partials));
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  kernel<<<grid, is_tall ? THREADS_FOR<4> : THREADS, shared_bytes, stream>>>(t);
  grid.z = (unsigned)kiln_ceil_div(area, THREADS);
  if (t.parts > 1) add_parts<Number><<<grid, THREADS, 0, stream>>>(t);
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, t.partials, bytes);
  return kiln_cuda_status(error);
}

} // namespace

/* The cards that have this much shared memory are also the ones that are fast with doubles. */
bool kiln_cuda_can_tile(kiln_device *device) {
  kiln_use_gpu(device);
  cudaFuncAttributes built = {};
  return attribute_of(device, cudaDevAttrMaxSharedMemoryPerBlockOptin) >= LEAST_SHARED_BYTES &&
         cudaFuncGetAttributes(&built, (const void *)add_parts<double>) == cudaSuccess &&
         built.ptxVersion >= 80;
}

kiln_status kiln_cuda_multiply_tiles(kiln_device *device, const kiln_product *product) {
  tiling t = {};
  t.inner = product->inner;
  t.a = operand_of(product->a, product->rows, t.inner, product->transpose_a, product->type);
  t.b = operand_of(product->b, product->columns, t.inner, !product->transpose_b, product->type);
  t.out = product->out;
  const auto run = product->type == KILN_FLOAT ? run_tiles<float> : run_tiles<double>;
  if (!product->is_symmetric) return run(device, t);
  t.set = ABOVE_DIAGONAL;
  KILN_TRY(run(device, t));
  t.set = ON_DIAGONAL;
  return run(device, t);
}
