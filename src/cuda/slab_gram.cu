/* The weighted cross-product of a tall, narrow matrix, on the tensor cores.
 *
 * A block takes slabs in turn. It finds a slab's weights from the slab itself, and then adds its
 * triangle of cells, which the warps keep in registers. Blocks are small, so that on one processor
 * some multiply while others weigh. */
#include "cuda/products.h"
#include "cuda/slabs.cuh"

namespace {

constexpr int WARPS = 4, THREADS = WARPS * WARP, STAGES = 2, CELL = CELL_ROWS * CELL_COLUMNS;
constexpr int MOST_ACROSS = (KILN_MOST_SLAB_COLUMNS + CELL_COLUMNS) / CELL_COLUMNS;
constexpr int LEAST_BLOCK_SLABS = 24; /* Keeps the blocks' sums small beside the matrix. */

/* The cells that reach the upper triangle are numbered band by band, where a band is a row of
 * cells. Band i starts at cell 2i, of `across`. */
__host__ __device__ constexpr int cells_before(int band, int across) {
  return band * (across - band + 1);
}

/* A team of warps shares the cells. If there are few, each warp has them all, and other rows. */
template <int ACROSS> struct layout {
  static constexpr int BANDS = (ACROSS + 1) / 2, CELLS = cells_before(BANDS, ACROSS);
  static constexpr int TEAM = CELLS <= 12 ? 1 : WARPS, TEAMS = WARPS / TEAM;
  static constexpr int OWN_CELLS = (CELLS + TEAM - 1) / TEAM;
  static constexpr int DEPTH = ACROSS > 8 ? 32 : ACROSS > 4 ? 64 : ACROSS > 1 ? 128 : 256;
  static constexpr int PITCH = DEPTH + 8; /* Spreads a cell's 16-byte reads over all banks. */
  static constexpr int LINES = ACROSS * CELL_COLUMNS;
  static constexpr int WEIGHTS = LINES * PITCH, OFFSETS = WEIGHTS + PITCH, STAGE = OFFSETS + PITCH;
  static constexpr int SHARED_BYTES = (STAGES * STAGE + LINES) * sizeof(double);
};

#if __CUDA_ARCH__ >= 800

/* Replaces the slab's prior weights and y by the working weights and the last column. */
template <class L>
__device__ __forceinline__ void weigh_slab(const kiln_gram_task &t, const double *coefficients,
                                           double *stage, int64_t first) {
  constexpr int PARTS = L::DEPTH < THREADS ? THREADS / L::DEPTH : 1, WARP_ROWS = WARP / PARTS;
  const int lane = (int)threadIdx.x % WARP, part = lane / WARP_ROWS, columns = t.x.columns;
#pragma unroll 1
  for (int skipped = 0; skipped < L::DEPTH; skipped += WARPS * WARP_ROWS) {
    const int row = skipped + (int)threadIdx.x / WARP * WARP_ROWS + lane % WARP_ROWS;
    double eta = 0;
    if (t.link != KILN_NO_LINK) {
      double sums[2] = {};
#pragma unroll
      for (int step = 0; step < L::LINES / PARTS; step++) {
        const int line = step * PARTS + part;
        if ((step + 1) * PARTS > L::LINES - CELL_COLUMNS && line >= columns) continue;
        sums[step % 2] = fma(stage[line * L::PITCH + row], coefficients[line], sums[step % 2]);
      }
      eta = sums[0] + sums[1];
#pragma unroll
      for (int gap = WARP_ROWS; gap < WARP; gap *= 2) eta += __shfl_xor_sync(~0u, eta, gap);
    }
    if (part > 0) continue;
    double *side = stage + columns * L::PITCH, *weights = stage + L::WEIGHTS;
    const bool is_present = first + row < t.x.rows;
    eta += value_at(t.offset, stage + L::OFFSETS, row);
    if (is_present && t.eta != nullptr) t.eta[first + row] = eta;
    const kiln_working_case found =
        kiln_work_case(t.link, t.variance, eta, value_at(t.y, side, row),
                       is_present ? value_at(t.weights, weights, row) : 0);
    side[row] = found.side;
    weights[row] = found.weight;
  }
}

/* A cell may take its rows in any order, so a thread reads two neighbours at once. The lines past
 * the last column hold anything, and reach only sums that nobody keeps. */
template <int ACROSS, int MEMBER, class L = layout<ACROSS>>
__device__ __forceinline__ void add_slab(double (&sums)[L::OWN_CELLS][4], const double *stage,
                                         int team) {
  const int lane = (int)threadIdx.x % WARP;
#pragma unroll 1
  for (int at = team * CELL_DEPTH; at < L::DEPTH; at += L::TEAMS * CELL_DEPTH) {
    const double *pair = stage + at + lane % 4 * 2, *own = pair + lane / 4 * L::PITCH;
    const auto read = [&](int cell) {
      return cell < ACROSS ? *(const double2 *)(own + cell * CELL_COLUMNS * L::PITCH) : double2{};
    };
    const double2 weight = *(const double2 *)(pair + L::WEIGHTS);
#pragma unroll
    for (int band = 0; band < L::BANDS; band++) {
      const int start = cells_before(band, ACROSS) - MEMBER * L::OWN_CELLS - 2 * band;
      if (start + ACROSS <= 0 || start + 2 * band >= L::OWN_CELLS) continue;
      const double2 upper = read(2 * band), lower = read(2 * band + 1);
      const double rows[4] = {upper.x * weight.x, lower.x * weight.x, upper.y * weight.y,
                              lower.y * weight.y};
#pragma unroll
      for (int cell = 0; cell < ACROSS; cell++) {
        if (cell < 2 * band || start + cell < 0 || start + cell >= L::OWN_CELLS) continue;
        const double2 values = read(cell);
        const double column[2] = {values.x, values.y};
        add_cell(sums[start + cell], rows, column);
      }
    }
  }
}

#endif

/* Each team leaves its cells in `partials`, as its threads hold them. */
template <int ACROSS>
__global__ void __launch_bounds__(THREADS, ACROSS <= 13 ? 3 : 2)
    gram_of_slabs([[maybe_unused]] const kiln_gram_task t, [[maybe_unused]] double *partials) {
#if __CUDA_ARCH__ >= 800
  using L = layout<ACROSS>;
  extern __shared__ __align__(16) double shared[];
  double *coefficients = shared + STAGES * L::STAGE;
  if (t.link != KILN_NO_LINK && (int)threadIdx.x < t.x.columns) {
    coefficients[threadIdx.x] = t.coefficients[threadIdx.x];
  }
  const int64_t rows = t.x.rows, stride = (int64_t)gridDim.x * L::DEPTH;
  const auto fetch = [&](int64_t first, double *stage) {
    const auto copy = [&](int at, const double *from, int lines) {
      copy_lines<THREADS, L::DEPTH, L::PITCH>(stage + at, from, rows, lines, first);
    };
    if (first >= rows) return;
    copy(0, t.x.values, t.x.columns);
    copy(t.x.columns * L::PITCH, t.y.values, 1);
    copy(L::WEIGHTS, t.weights.values, 1);
    copy(L::OFFSETS, t.offset.values, 1);
    commit_copies();
  };
  const int warp = __shfl_sync(~0u, (int)threadIdx.x / WARP, 0);
  /* The last member has the fewest cells, so it changes tensor cores from block to block. */
  const int team = warp / L::TEAM, member = (warp + (int)blockIdx.x) % L::TEAM;
  double sums[L::OWN_CELLS][4] = {};
  int64_t first = (int64_t)blockIdx.x * L::DEPTH;
  fetch(first, shared);
  for (int turn = 0; first < rows; first += stride, turn ^= 1) {
    double *stage = shared + turn * L::STAGE;
    wait_for_copies<0>();
    __syncthreads();
    fetch(first + stride, shared + (turn ^ 1) * L::STAGE);
    weigh_slab<L>(t, coefficients, stage, first);
    __syncthreads();
    if (member == 0) add_slab<ACROSS, 0>(sums, stage, team);
    if (member == 1) add_slab<ACROSS, 1>(sums, stage, team);
    if (member == 2) add_slab<ACROSS, 2>(sums, stage, team);
    if (member == 3) add_slab<ACROSS, 3>(sums, stage, team);
  }
  double *out = partials + ((int64_t)blockIdx.x * L::TEAMS + team) * L::CELLS * CELL;
#pragma unroll
  for (int v = 0; v < L::OWN_CELLS * 4; v++) {
    const int at = (member * L::OWN_CELLS * 4 + v) * WARP + (int)threadIdx.x % WARP;
    if (at < L::CELLS * CELL) out[at] = sums[v / 4][v % 4];
  }
#endif
}

/* A block adds up a quarter of a cell, and its warps take the teams in turn. */
constexpr int ADDERS = 16;
__global__ void __launch_bounds__(ADDERS *WARP)
    add_teams(const double *partials, int teams, int across, int order, double *gram) {
  __shared__ double sums[ADDERS][WARP];
  const int lane = (int)threadIdx.x, quarter = (int)blockIdx.x % 4, cell = (int)blockIdx.x / 4;
  double sum = 0;
#pragma unroll 8
  for (int team = (int)threadIdx.y; team < teams; team += ADDERS) {
    sum += __ldg(partials + ((int64_t)team * gridDim.x + blockIdx.x) * WARP + lane);
  }
  sums[threadIdx.y][lane] = sum;
  __syncthreads();
  if (threadIdx.y > 0) return;
  for (int adder = 1; adder < ADDERS; adder++) sum += sums[adder][lane];
  int band = 0;
  while (2 * (band + 1) < across && cells_before(band + 1, across) <= cell) band++;
  const int row = band * CELL_ROWS + quarter / 2 * 8 + lane / 4;
  const int column =
      (cell - cells_before(band, across) + 2 * band) * CELL_COLUMNS + lane % 4 * 2 + quarter % 2;
  if (row <= column && column < order)
    gram[column * order + row] = gram[row * order + column] = sum;
}

template <int ACROSS> kiln_status run_gram(kiln_device *device, const kiln_gram_task &t) {
  if constexpr (ACROSS < MOST_ACROSS) {
    if (t.x.columns >= ACROSS * CELL_COLUMNS) return run_gram<ACROSS + 1>(device, t);
  }
  using L = layout<ACROSS>;
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  int blocks = 0;
  KILN_TRY(count_resident_blocks(device, (const void *)gram_of_slabs<ACROSS>, THREADS,
                                 L::SHARED_BYTES, &blocks));
  blocks = (int)kiln_min(blocks, kiln_ceil_div(t.x.rows, L::DEPTH * LEAST_BLOCK_SLABS));
  const size_t bytes = sizeof(double) * CELL * L::CELLS * L::TEAMS * blocks;
  double *partials = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&partials));
  gram_of_slabs<ACROSS><<<blocks, THREADS, L::SHARED_BYTES, stream>>>(t, partials);
  add_teams<<<4 * L::CELLS, dim3(WARP, ADDERS), 0, stream>>>(partials, blocks * L::TEAMS, ACROSS,
                                                             t.x.columns + 1, t.gram);
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, partials, bytes);
  return kiln_cuda_status(error);
}

} // namespace

bool kiln_cuda_has_slabs(kiln_device *device) { return kiln_cuda_can_tile(device); }

kiln_status kiln_cuda_weighted_gram(kiln_device *device, const kiln_gram_task *task) {
  return run_gram<1>(device, *task);
}
