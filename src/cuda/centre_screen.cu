/* Decides most points' best centres from products of 16-bit numbers on the tensor cores.
 *
 * Points x and centres c are moved to the task's origin and unit. Each value is split into two
 * bfloat16, and three products give -2 x.c. With N = |x|^2 + |c|^2, a squared distance is then
 * within error * N of the true one. Taking that much off gives a lower bound; a point is decided if
 * the upper bound for its best centre is below the lower bound for every other. */
#include <cuda_bf16.h>

#include "cuda/centres.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int CELL = 8, STEP = 16; /* The centres and the columns that one instruction covers. */
constexpr int QUAD = 4;            /* So many lanes share a row, and each lane has so many rows. */
constexpr int MOST_COLUMNS = 8192; /* With more, the bound leaves little decided. */

/* The lower bound for a centre that is missing, or too far for float32. */
constexpr float FAR = 0x1p60f;

struct screen {
  kiln_centre_task task;
  uint4 *pieces; /* lanes x steps x cells: the two high words of -2c, and the two low ones. */
  float *squares, *joining, *leaving; /* The first is (1 - error) |c|^2. */
  open_rows open;
  int cells, steps; /* Padded to whole tiles. */
  float error;
};

/* Both splits and the dropped product of low parts lose 3 * 2^-16, and an index in a score's last
 * bits 2^-17. The tensor cores truncate: each of a step's three instructions adds 17 terms, and may
 * lose 2^-23 of their sizes on each. What is left over covers the roundings in float32. */
float error_of(int steps) { return 0x1p-14f + (float)steps * 0x1p-17f; }

__device__ __forceinline__ void split(float first, float second, uint32_t &high, uint32_t &low) {
  const __nv_bfloat162 leading = __floats2bfloat162_rn(first, second);
  const __nv_bfloat162 rest =
      __floats2bfloat162_rn(first - __low2float(leading), second - __high2float(leading));
  memcpy(&high, &leading, sizeof high);
  memcpy(&low, &rest, sizeof low);
}

/* A warp takes one centre. */
__global__ void __launch_bounds__(THREADS) split_centres(const screen s) {
  const kiln_centre_task &task = s.task;
  const int64_t centre = thread_index() / WARP;
  const int lane = (int)threadIdx.x % WARP;
  const bool exists = centre < task.count;
  const auto value = [&](int k) {
    if (!exists || k >= task.points.columns) return 0.0;
    return (task.centres[centre + k * task.count] - task.origin[k]) * task.unit;
  };
  double square = 0;
  for (int k = lane; k < task.points.columns; k += WARP) square += value(k) * value(k);
  square = warp_sum(square);
  const bool is_near = exists && square < 4.0 * FAR;
  for (int quad = lane; quad < s.steps * QUAD; quad += WARP) {
    float values[QUAD];
#pragma unroll
    for (int i = 0; i < QUAD; i++) values[i] = is_near ? (float)(-2 * value(quad * QUAD + i)) : 0;
    uint4 piece;
    split(values[0], values[1], piece.x, piece.z);
    split(values[2], values[3], piece.y, piece.w);
    s.pieces[(centre / CELL * s.steps + quad / QUAD) * WARP + centre % CELL * QUAD + quad % QUAD] =
        piece;
  }
  if (lane > 0) return;
  const bool weighs = is_near && task.joining != nullptr;
  s.squares[centre] = is_near ? (float)(square * (1 - s.error)) : FAR;
  s.joining[centre] = weighs ? (float)task.joining[centre] : 1;
  s.leaving[centre] = weighs ? (float)task.leaving[centre] : 0;
}

#if __CUDA_ARCH__ >= 800

/* FAR holds for points with a lesser square, and only a lesser score can be trusted to win. */
constexpr float NEAR = 0x1p56f;
constexpr float UNDERFLOW_ERROR = 0x1p-50f;

/* With g = lane / 4 and t = lane % 4, a thread holds rows g and g + 8 of `a` for two columns, and
 * then for two more; centre g of `b` for those four; and centres 2t and 2t + 1 of `sum` in those
 * two rows. */
__device__ __forceinline__ void add_products(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0,
                                             uint32_t b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/* One step of a warp's 32 points, in two halves. */
struct point_pieces {
  uint32_t high[2][4], low[2][4];
};

__device__ __forceinline__ void split_points(const kiln_centre_task &task, const int (&rows)[QUAD],
                                             int step, point_pieces &pieces,
                                             float (&squares)[QUAD]) {
  float values[QUAD][QUAD];
#pragma unroll
  for (int k = 0; k < QUAD; k++) {
    const int wanted = step * STEP + (int)threadIdx.x % QUAD * QUAD + k;
    const int column = min(wanted, (int)task.points.columns - 1);
    const double origin = __ldg(task.origin + column), unit = wanted == column ? task.unit : 0;
    const double *from = task.points.values + column * task.points.stride;
#pragma unroll
    for (int i = 0; i < QUAD; i++) values[i][k] = (float)((__ldg(from + rows[i]) - origin) * unit);
  }
#pragma unroll
  for (int i = 0; i < QUAD; i++) {
#pragma unroll
    for (int k = 0; k < QUAD; k++) squares[i] = fmaf(values[i][k], values[i][k], squares[i]);
#pragma unroll
    for (int k = 0; k < QUAD; k += 2) {
      split(values[i][k], values[i][k + 1], pieces.high[i / 2][i % 2 + k],
            pieces.low[i / 2][i % 2 + k]);
    }
  }
}

template <int CELLS>
__device__ __forceinline__ void add_step(float (&sums)[CELLS][2][4], const point_pieces &points,
                                         const uint4 *centres, int steps) {
#pragma unroll
  for (int cell = 0; cell < CELLS; cell++) {
    const uint4 piece = __ldg(centres + cell * steps * WARP);
#pragma unroll
    for (int half = 0; half < 2; half++) {
      add_products(sums[cell][half], points.low[half], piece.x, piece.y);
      add_products(sums[cell][half], points.high[half], piece.z, piece.w);
      add_products(sums[cell][half], points.high[half], piece.x, piece.y);
    }
  }
}

/* While a tile's scores are taken, each carries its place in the tile in its last bits, and the
 * lead holds only the first centre of the tile that each of its two came from. Scores that are not
 * weighed still lack the points' squares. */
template <int CELLS, bool WEIGHS>
__device__ __forceinline__ void take_tile(const screen &s, const float (&sums)[CELLS][2][4],
                                          int first, const float (&squares)[QUAD],
                                          const int (&own)[QUAD], const float (&leaving)[QUAD],
                                          centre_lead<float> (&leads)[QUAD]) {
  centre_lead<float> before[QUAD];
#pragma unroll
  for (int i = 0; i < QUAD; i++) before[i] = leads[i];
#pragma unroll
  for (int cell = 0; cell < CELLS; cell++) {
    const float2 lengths = __ldg((const float2 *)(s.squares + first + cell * CELL));
    const float2 joining =
        WEIGHS ? __ldg((const float2 *)(s.joining + first + cell * CELL)) : lengths;
#pragma unroll
    for (int n = 0; n < 2 * QUAD; n++) {
      const int i = n / 2, j = n % 2;
      float score = sums[cell][i / 2][i % 2 * 2 + j] + (j == 0 ? lengths.x : lengths.y);
      if (WEIGHS) {
        score += squares[i];
        score *= own[i] - first == cell * CELL + j ? leaving[i] : j == 0 ? joining.x : joining.y;
      }
      score = __int_as_float((__float_as_int(score) & -(2 * CELLS)) | (2 * cell + j));
      leads[i].second = fminf(leads[i].second, fmaxf(leads[i].best, score));
      leads[i].best = fminf(leads[i].best, score);
    }
  }
#pragma unroll
  for (int i = 0; i < QUAD; i++) {
    const bool is_overtaken = leads[i].best != before[i].best;
    if (leads[i].second != before[i].second) leads[i].second_at = first;
    if (is_overtaken && leads[i].second == before[i].best) leads[i].second_at = before[i].best_at;
    if (is_overtaken) leads[i].best_at = first;
  }
}

template <int CELLS> __device__ __forceinline__ int place_in_tile(float score) {
  const int place = __float_as_int(score) & (2 * CELLS - 1);
  return place / 2 * CELL + place % 2;
}

__device__ __forceinline__ void decide(const screen &s, int64_t row, const centre_lead<float> &lead,
                                       float square, bool weighs) {
  bool is_decided = square < NEAR && lead.best < NEAR;
  if (is_decided) {
    /* Twice the error, times a factor of at most 2. The squares have had the error taken off. */
    const float width = (weighs ? 4.04f : 2.02f) * s.error * (square + s.squares[lead.best_at]);
    const float upper = fmaxf(lead.best + width, 0) + UNDERFLOW_ERROR;
    const float reach = sqrtf(upper) + (float)(s.task.slack * s.task.unit);
    is_decided = lead.second > reach * reach && (!weighs || lead.second < NEAR);
  }
  if (is_decided) {
    lead.put(s.task, row, lead.second - lead.best);
  } else {
    s.open.rows[atomicAdd(s.open.count, 1)] = (int32_t)row;
  }
}

#endif

/* A warp takes 32 points past all centres, a tile of CELLS at a time. The points stay in its
 * registers if they have at most HELD steps; for a HELD of 0 each tile reads them again. */
template <int HELD, int CELLS, bool WEIGHS, int BLOCKS>
__global__ void __launch_bounds__(THREADS, BLOCKS) screen_points(const screen s) {
#if __CUDA_ARCH__ >= 800
  const kiln_cloud &points = s.task.points;
  const int lane = (int)threadIdx.x % WARP, member = lane % QUAD;
  const int64_t first_row = thread_index() - lane + lane / QUAD;
  if (thread_index() - lane >= points.rows) return;
  int rows[QUAD], own[QUAD] = {};
  float squares[QUAD] = {}, leaving[QUAD] = {};
  centre_lead<float> leads[QUAD];
#pragma unroll
  for (int i = 0; i < QUAD; i++) {
    rows[i] = (int)min((long long)(first_row + i * CELL), (long long)points.rows - 1);
    leads[i] = {4 * FAR, 4 * FAR, 0, 0};
    if (WEIGHS) own[i] = points.clusters[rows[i]] - 1;
    if (WEIGHS) leaving[i] = s.leaving[own[i]];
  }
  const auto finish_squares = [&] {
#pragma unroll
    for (int i = 0; i < QUAD; i++) {
      squares[i] += __shfl_xor_sync(~0u, squares[i], 1);
      squares[i] = (squares[i] + __shfl_xor_sync(~0u, squares[i], 2)) * (1 - s.error);
    }
  };
  point_pieces held[HELD > 0 ? HELD : 1];
#pragma unroll
  for (int step = 0; step < HELD; step++) split_points(s.task, rows, step, held[step], squares);
  if (HELD > 0) finish_squares();

  const int steps = HELD > 0 ? HELD : s.steps;
  for (int cell = 0; cell < s.cells; cell += CELLS) {
    const uint4 *centres = s.pieces + (int64_t)cell * steps * WARP + lane;
    float sums[CELLS][2][4] = {};
    if constexpr (HELD > 0) {
#pragma unroll
      for (int step = 0; step < HELD; step++)
        add_step(sums, held[step], centres + step * WARP, steps);
    } else {
#pragma unroll
      for (int i = 0; i < QUAD; i++) squares[i] = 0;
      for (int step = 0; step < steps; step++) {
        split_points(s.task, rows, step, held[0], squares);
        add_step(sums, held[0], centres + step * WARP, steps);
      }
      finish_squares();
    }
    take_tile<CELLS, WEIGHS>(s, sums, cell * CELL + 2 * member, squares, own, leaving, leads);
  }

  centre_lead<float> mine = {};
  float square = 0;
#pragma unroll
  for (int i = 0; i < QUAD; i++) {
    leads[i].best_at += place_in_tile<CELLS>(leads[i].best);
    leads[i].second_at += place_in_tile<CELLS>(leads[i].second);
    leads[i].join(QUAD);
    if (!WEIGHS) leads[i].best += squares[i], leads[i].second += squares[i];
    if (i == member) mine = leads[i], square = squares[i];
  }
  const int64_t row = first_row + member * CELL;
  if (row < points.rows) decide(s, row, mine, square, WEIGHS);
#else
  (void)s;
#endif
}

struct screen_shape {
  void (*kernel)(screen);
  int cells, steps;
};

template <int HELD, int CELLS, int BLOCKS> screen_shape shape_for(const kiln_centre_task &task) {
  return {task.points.clusters != nullptr ? screen_points<HELD, CELLS, true, BLOCKS>
                                          : screen_points<HELD, CELLS, false, BLOCKS>,
          (int)kiln_ceil_div(task.count, CELLS * CELL) * CELLS,
          HELD > 0 ? HELD : (int)kiln_ceil_div(task.points.columns, STEP)};
}

screen_shape shape_of(const kiln_centre_task &task) {
  const int64_t columns = task.points.columns;
  if (columns <= STEP) return shape_for<1, 4, 4>(task);
  if (columns <= 2 * STEP) return shape_for<2, 4, 4>(task);
  if (columns <= 4 * STEP) return shape_for<4, 4, 3>(task);
  if (columns <= 8 * STEP) return shape_for<8, 4, 2>(task);
  return task.count <= 8 * CELL ? shape_for<0, 8, 3>(task) : shape_for<0, 16, 2>(task);
}

} // namespace

size_t kiln_cuda_screen_bytes(kiln_device *device, const kiln_centre_task &task) {
  const int64_t columns = task.points.columns;
  if (columns < 3 || columns > MOST_COLUMNS || task.count < 8 || task.count * columns < 128)
    return 0;
  const screen_shape shape = shape_of(task);
  cudaFuncAttributes built = {};
  kiln_use_gpu(device);
  if (cudaFuncGetAttributes(&built, (const void *)shape.kernel) != cudaSuccess ||
      built.ptxVersion < 80) {
    return 0;
  }
  return (size_t)shape.cells *
         ((size_t)shape.steps * WARP * sizeof(uint4) + 3 * CELL * sizeof(float));
}

void kiln_cuda_screen_centres(const kiln_centre_task &task, void *memory, open_rows open,
                              cudaStream_t stream) {
  const screen_shape shape = shape_of(task);
  const int64_t padded = (int64_t)shape.cells * CELL;
  float *squares = (float *)((uint4 *)memory + (int64_t)shape.cells * shape.steps * WARP);
  const screen s = {task, (uint4 *)memory, squares,     squares + padded,     squares + 2 * padded,
                    open, shape.cells,     shape.steps, error_of(shape.steps)};
  split_centres<<<(unsigned)(padded * WARP / THREADS), THREADS, 0, stream>>>(s);
  shape.kernel<<<(unsigned)kiln_ceil_div(task.points.rows, THREADS), THREADS, 0, stream>>>(s);
}
