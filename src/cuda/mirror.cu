/* Moves a triangle of a square matrix across the diagonal. */
#include "cuda/kernels.h"

namespace {

constexpr int TILE = 32, TILE_STEP = 8;

/* A block moves one tile, through shared memory so that both sides coalesce. */
template <class Number, bool RAISES>
__global__ void reflect_triangle(const Number *from, Number *to, int64_t order) {
  if (RAISES ? blockIdx.x < blockIdx.y : blockIdx.x > blockIdx.y) return;
  __shared__ Number tile[TILE][TILE + 1];
  const int64_t top = (int64_t)blockIdx.x * TILE, left = (int64_t)blockIdx.y * TILE;
  const auto is_moved = [=](int64_t row, int64_t column) {
    return RAISES ? column <= row && row < order : row <= column && column < order;
  };
  const int x = (int)threadIdx.x;
#pragma unroll
  for (int step = 0; step < TILE; step += TILE_STEP) {
    const int y = step + (int)threadIdx.y;
    if (is_moved(top + x, left + y)) tile[y][x] = from[(left + y) * order + top + x];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < TILE; step += TILE_STEP) {
    const int y = step + (int)threadIdx.y;
    if (is_moved(top + y, left + x)) to[(top + y) * order + left + x] = tile[x][y];
    if (RAISES && left + y < top + x && top + x < order) to[(left + y) * order + top + x] = 0;
  }
}

template <bool RAISES> cudaError_t launch(const void *from, kiln_matrix to, cudaStream_t stream) {
  int64_t order = to.rows;
  const unsigned tiles = (unsigned)((order + TILE - 1) / TILE);
  void *arguments[] = {&from, &to.data, &order};
  const void *kernel = to.type == KILN_FLOAT ? (const void *)reflect_triangle<float, RAISES>
                                             : (const void *)reflect_triangle<double, RAISES>;
  return cudaLaunchKernel(kernel, dim3(tiles, tiles), dim3(TILE, TILE_STEP), arguments, 0, stream);
}

} // namespace

cudaError_t kiln_launch_mirror(const void *from, kiln_matrix to, cudaStream_t stream) {
  return launch<false>(from, to, stream);
}

cudaError_t kiln_launch_raise(kiln_matrix matrix, cudaStream_t stream) {
  return launch<true>(matrix.data, matrix, stream);
}
