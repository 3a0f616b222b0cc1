/* A tall, narrow matrix times a small square, on the tensor cores.
 *
 * The product is taken transposed: a warp keeps a band of the square's columns in registers, and
 * the rows of the slabs pass by. A slab is read whole before any of it is written. */
#include "cuda/slabs.cuh"

namespace {

constexpr int WARPS = 8, THREADS = WARPS * WARP, STAGES = 3;

/* STEPS cells cover the columns of x. Three stages fit in the 128 KB that kiln_cuda_can_tile()
 * finds. */
template <int STEPS> struct layout {
  static constexpr int DEPTH = 512 / STEPS;
  static constexpr int PITCH = DEPTH + 4; /* Spreads a cell over all banks. */
  static constexpr int SCALES = STEPS * CELL_DEPTH * PITCH, STAGE = SCALES + PITCH;
  static constexpr int SHARED_BYTES = STAGES * STAGE * sizeof(double);
};

#if __CUDA_ARCH__ >= 800

constexpr int RUN = 4, RUN_ROWS = RUN * CELL_COLUMNS; /* The cells that a warp computes together. */

__device__ __forceinline__ void store_pair(double *column, int64_t row, int64_t rows, double first,
                                           double second) {
  if (column == nullptr || row >= rows) return;
  if (rows % 2 == 0) {
    *(double2 *)(column + row) = double2{first, second};
    return;
  }
  column[row] = first;
  if (row + 1 < rows) column[row + 1] = second;
}

#endif

template <int STEPS>
__global__ void __launch_bounds__(THREADS, STEPS <= 4 ? 2 : 1)
    multiply_slabs([[maybe_unused]] const kiln_slab_product t) {
#if __CUDA_ARCH__ >= 800
  using L = layout<STEPS>;
  extern __shared__ __align__(16) double shared[];
  const int columns = t.x.columns, outputs = columns + t.side_count;
  const int64_t rows = t.x.rows, stride = (int64_t)gridDim.x * L::DEPTH;
  const int warp = __shfl_sync(~0u, (int)threadIdx.x / WARP, 0), lane = (int)threadIdx.x % WARP;
  const int g = lane / 4, k = lane % 4;
  /* The warps that are left over form further layers on the bands, and layers take other rows. */
  const int bands = (outputs + CELL_ROWS - 1) / CELL_ROWS, band = warp % bands;
  const int layers = (WARPS - 1 - band) / bands + 1, layer = warp / bands;

  double square[STEPS][4];
#pragma unroll
  for (int v = 0; v < 4 * STEPS; v++) {
    const int column = band * CELL_ROWS + v % 2 * 8 + g, inner = v / 2 * 4 + k;
    square[v / 4][v % 4] =
        column < outputs && inner < columns ? t.square[column * columns + inner] : 0;
  }
  double *targets[2];
#pragma unroll
  for (int half = 0; half < 2; half++) {
    const int column = band * CELL_ROWS + half * 8 + g;
    targets[half] = column < columns    ? t.out + column * rows
                    : column >= outputs ? nullptr
                    : column == columns ? t.sides[0]
                                        : t.sides[1];
  }
  /* The lines past the last column meet zeros in the square, so they must be finite. */
  for (int at = columns * L::PITCH + (int)threadIdx.x; at < L::SCALES; at += THREADS) {
#pragma unroll
    for (int stage = 0; stage < STAGES; stage++) shared[stage * L::STAGE + at] = 0;
  }

  const auto fetch = [&](int64_t first, int turn) {
    double *stage = shared + turn * L::STAGE;
    if (first < rows) {
      copy_lines<THREADS, L::DEPTH, L::PITCH>(stage, t.x.values, rows, columns, first);
      copy_lines<THREADS, L::DEPTH, L::PITCH>(stage + L::SCALES, t.scales.values, rows, 1, first);
    }
    commit_copies();
  };
  int64_t first = (int64_t)blockIdx.x * L::DEPTH;
#pragma unroll 1
  for (int turn = 0; turn < STAGES - 1; turn++) fetch(first + turn * stride, turn);
  for (int turn = 0; first < rows; first += stride, turn = (turn + 1) % STAGES) {
    wait_for_copies<STAGES - 2>();
    __syncthreads();
    fetch(first + (STAGES - 1) * stride, (turn + STAGES - 1) % STAGES);
    const double *stage = shared + turn * L::STAGE;
#pragma unroll 1
    for (int top = layer * RUN_ROWS; top < L::DEPTH; top += layers * RUN_ROWS) {
      double sums[RUN][4] = {};
      const double *own = stage + k * L::PITCH + top + g;
#pragma unroll
      for (int step = 0; step < STEPS; step++) {
        if (step * CELL_DEPTH >= columns) break;
#pragma unroll
        for (int cell = 0; cell < RUN; cell++) {
          const double *from = own + step * CELL_DEPTH * L::PITCH + cell * CELL_COLUMNS;
          const double values[2] = {from[0], from[4 * L::PITCH]};
          add_cell(sums[cell], square[step], values);
        }
      }
#pragma unroll
      for (int v = 0; v < 2 * RUN; v++) {
        const int half = v / RUN, cell = v % RUN, row = top + cell * CELL_COLUMNS + 2 * k;
        const bool is_side = band * CELL_ROWS + half * 8 + g >= columns;
        const auto scaled = [&](int i) {
          return sums[cell][2 * half + i] *
                 (is_side ? 1 : value_at(t.scales, stage + L::SCALES, row + i));
        };
        store_pair(targets[half], first + row, rows, scaled(0), scaled(1));
      }
    }
  }
#endif
}

template <int STEPS> kiln_status run_product(kiln_device *device, const kiln_slab_product &t) {
  if constexpr (STEPS * CELL_DEPTH < KILN_MOST_SLAB_COLUMNS) {
    if (t.x.columns > STEPS * CELL_DEPTH) return run_product<2 * STEPS>(device, t);
  }
  using L = layout<STEPS>;
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  int blocks = 0;
  KILN_TRY(count_resident_blocks(device, (const void *)multiply_slabs<STEPS>, THREADS,
                                 L::SHARED_BYTES, &blocks));
  blocks = (int)kiln_min(blocks, kiln_ceil_div(t.x.rows, L::DEPTH));
  multiply_slabs<STEPS><<<blocks, THREADS, L::SHARED_BYTES, stream>>>(t);
  return kiln_cuda_status(cudaGetLastError());
}

} // namespace

kiln_status kiln_cuda_multiply_slabs(kiln_device *device, const kiln_slab_product *task) {
  return run_product<1>(device, *task);
}
