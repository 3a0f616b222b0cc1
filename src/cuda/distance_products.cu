/* Euclidean distances on the tensor cores: |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, of centred rows.
 * Pairs that this would cost digits are redone from the differences of the original rows.
 *
 * The rows are first copied into the order in which lanes hold them. A warp then takes a patch of
 * 32 points by 32 queries straight through the level 1 cache. Warps never wait for each other, so
 * some multiply while others take roots and write. */
#include "cuda/distances.cuh"
#include "cuda/products.h"
#include "cuda/tensor_cores.cuh"

namespace {

constexpr int PATCH = KILN_POINT_GROUP, OCTET = 8;
constexpr int WARPS = 16, THREADS = WARP * WARPS;
constexpr int ACROSS = 2, DOWN = WARPS / ACROSS; /* How a block's warps lie. */

constexpr int STEP_SIZE = PATCH * CELL_DEPTH / 2;

/* Centred rows in whole patches. A patch has one step of CELL_DEPTH columns after another, and a
 * step has two cells, as the lanes hold the first operand of add_cell(). */
struct packed_rows {
  double2 *cells;
  double *norms; /* Squared. Infinite past the last row. */
};

struct tiling {
  kiln_distance_task task;
  packed_rows points, queries;
  int steps;
  int trips; /* The patches that a warp takes, one below another. */
  int band;  /* The strips of queries whose blocks run together, and share points in the cache. */
  double doubt_share, key_share;
};

/* A warp finds a column's centre: the low median of a few rows. Unlike a mean it leaves whole
 * numbers whole, and an outlier does not move it. */
__global__ void __launch_bounds__(THREADS)
    find_centres(const kiln_points rows, int64_t columns, double *centres, int *is_unfit) {
  const int64_t column = thread_index() / WARP;
  if (thread_index() == 0) *is_unfit = 0;
  if (column >= columns) return;
  const int lane = (int)threadIdx.x % WARP;
  const double value = kiln_coordinate(&rows, rows.count * (2 * lane + 1) / (2 * WARP), column);
  int rank = 0;
  for (int other = 0; other < WARP; other++) {
    rank += kiln_is_nearer(__shfl_sync(~0u, value, other), other, value, lane);
  }
  /* Missing values have no rank, and their rows will be found unfit whatever the centre. */
  const unsigned middle = __ballot_sync(~0u, rank == WARP / 2 - 1);
  const double centre = __shfl_sync(~0u, value, max(__ffs((int)middle) - 1, 0));
  if (lane == 0) centres[column] = centre;
}

/* A block takes the rows of one cell. A row that is not finite, or could overflow, is unfit. */
__global__ void __launch_bounds__(THREADS)
    pack_rows(const kiln_points rows, int64_t columns, int steps, const double *centres,
              const packed_rows to, int *is_unfit) {
  __shared__ double sums[WARPS][CELL_ROWS];
  const int lane = (int)threadIdx.x % WARP, warp = (int)threadIdx.x / WARP;
  const int warps = (int)blockDim.x / WARP;
  const int64_t top = (int64_t)blockIdx.x * CELL_ROWS;
  const auto centred = [&](int64_t row, int64_t column) {
    const bool is_real = row < rows.count && column < columns;
    return is_real ? kiln_coordinate(&rows, row, column) - centres[column] : 0.0;
  };
  double2 *cells = to.cells + top / PATCH * steps * STEP_SIZE + top % PATCH / OCTET * WARP + lane;
  double upper = 0, lower = 0;
  for (int64_t step = warp; step < steps; step += warps) {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int64_t row = top + lane / 4, column = step * CELL_DEPTH + half * 4 + lane % 4;
      const double2 pair = {centred(row, column), centred(row + OCTET, column)};
      cells[step * STEP_SIZE + half * WARP] = pair;
      upper = fma(pair.x, pair.x, upper), lower = fma(pair.y, pair.y, lower);
    }
  }
  for (int gap = 1; gap < 4; gap *= 2) {
    upper += __shfl_xor_sync(~0u, upper, gap), lower += __shfl_xor_sync(~0u, lower, gap);
  }
  if (lane % 4 == 0) sums[warp][lane / 4] = upper, sums[warp][lane / 4 + OCTET] = lower;
  __syncthreads();
  if (threadIdx.x >= CELL_ROWS) return;
  double norm = 0;
  for (int other = 0; other < warps; other++) norm += sums[other][lane];
  to.norms[top + lane] = top + lane < rows.count ? norm : KILN_INF;
  if (!(norm < 0x1p1020)) atomicOr(is_unfit, 1);
}

#if __CUDA_ARCH__ >= 800

/* A lane holds 32 pairs of a patch, numbered as add_cell() gives them: 4 points by 8 queries. */
constexpr int OCTETS = PATCH / OCTET, HELD = 32, HELD_POINTS = 4, HELD_QUERIES = 8;
__device__ __forceinline__ int held_pair(int i, int j) { return j / 2 * 8 + i * 2 + j % 2; }
__device__ __forceinline__ int held_point(int lane, int i) { return i * OCTET + lane / 4; }
__device__ __forceinline__ int held_query(int lane, int j) {
  return j / 2 * OCTET + lane % 4 * 2 + j % 2;
}

struct patch {
  int64_t top, left;
  int lane;
};

/* Or the compiler would keep a hundred addresses from patch to patch, and spill them. */
__device__ __forceinline__ void forget_derived(patch &at) {
  asm volatile("" : "+l"(at.left), "+r"(at.lane));
}

/* Where a warp passes values between the order of memory and that in which its lanes hold them. The
 * padding spreads both over all banks. */
using stage = double[OCTET][PATCH + 2];
__device__ __forceinline__ stage &own_stage() {
  __shared__ __align__(16) stage stages[WARPS];
  return stages[threadIdx.x / WARP];
}

__device__ __forceinline__ void multiply(const tiling &t, const patch &at, double (&sums)[HELD]) {
  const double2 *a = t.points.cells + at.top / PATCH * t.steps * STEP_SIZE + at.lane;
  const double2 *b = t.queries.cells + at.left / PATCH * t.steps * STEP_SIZE + at.lane;
  double cells[HELD / 4][4] = {};
#pragma unroll 1
  for (int step = 0; step < t.steps; step++, a += STEP_SIZE, b += STEP_SIZE) {
    double2 points[OCTETS], queries[OCTETS];
#pragma unroll
    for (int i = 0; i < OCTETS; i++)
      points[i] = __ldg(a + i * WARP), queries[i] = __ldg(b + i * WARP);
#pragma unroll
    for (int i = 0; i < 2; i++) {
      const double2 first = points[2 * i], second = points[2 * i + 1];
#pragma unroll
      for (int j = 0; j < OCTETS; j++) {
        const double2 early = queries[j / 2 * 2], late = queries[j / 2 * 2 + 1];
        add_cell(cells[2 * j + i], {first.x, first.y, second.x, second.y},
                 {j % 2 == 0 ? early.x : early.y, j % 2 == 0 ? late.x : late.y});
      }
    }
  }
#pragma unroll
  for (int v = 0; v < HELD; v++) sums[v] = cells[v / 4][v % 4];
}

/* All squares of a patch, from differences. Past an edge it reads the last row again. */
__device__ __forceinline__ void subtract(const tiling &t, const patch &at,
                                         double (&squares)[HELD]) {
  constexpr int DEPTH = OCTET / 2;
  const kiln_distance_task &task = t.task;
  const int64_t point = min(at.top + at.lane, task.points.count - 1);
  const int64_t query = min(at.left + at.lane, task.queries.count - 1);
  stage &staged = own_stage();
  double fetched[OCTET];
  const auto fetch = [&](int64_t from) {
    with_number_of(task.points.type, [&](auto number) {
      const auto *a = (const decltype(number) *)task.points.data + point;
      const auto *b = (const decltype(number) *)task.queries.data + query;
#pragma unroll
      for (int k = 0; k < DEPTH; k++) {
        const bool is_real = from + k < task.columns;
        fetched[k] = is_real ? __ldg(a + (from + k) * task.points.stride) : 0;
        fetched[DEPTH + k] = is_real ? __ldg(b + (from + k) * task.queries.stride) : 0;
      }
    });
  };
#pragma unroll
  for (int v = 0; v < HELD; v++) squares[v] = 0;
  fetch(0);
  for (int64_t from = 0; from < task.columns; from += DEPTH) {
#pragma unroll
    for (int k = 0; k < OCTET; k++) staged[k][at.lane] = fetched[k];
    __syncwarp();
    fetch(from + DEPTH);
#pragma unroll 1
    for (int k = 0; k < DEPTH; k++) {
#pragma unroll
      for (int v = 0; v < HELD; v++) {
        const int i = v % HELD_POINTS, j = v / HELD_POINTS;
        double &square = squares[held_pair(i, j)];
        square =
            kiln_add_term(KILN_FUSED_EUCLIDEAN, false, 2, square, staged[k][held_point(at.lane, i)],
                          staged[DEPTH + k][held_query(at.lane, j)]);
      }
    }
    __syncwarp();
  }
}

/* Redoes the pairs whose bits are set in the lanes' `doubts`, dealt out one to a lane. */
__device__ __forceinline__ void redo_few(const tiling &t, const patch &at, unsigned doubts) {
  const kiln_distance_task &task = t.task;
  int end = __popc(doubts);
  for (int gap = 1; gap < WARP; gap *= 2) {
    const int before = __shfl_up_sync(~0u, end, gap);
    if (at.lane >= gap) end += before;
  }
  const int total = __shfl_sync(~0u, end, WARP - 1);
  for (int first = 0; first < total; first += WARP) {
    const int slot = min(first + at.lane, total - 1);
    int owner = 0;
    for (int gap = WARP / 2; gap > 0; gap /= 2) {
      if (__shfl_sync(~0u, end, owner + gap - 1) <= slot) owner += gap;
    }
    unsigned rest = __shfl_sync(~0u, doubts, owner);
    for (int after = __shfl_sync(~0u, end, owner) - slot; __popc(rest) > after;) rest &= rest - 1;
    const int v = __ffs((int)rest) - 1;
    const int64_t point = at.top + held_point(owner, v % 8 / 2);
    const int64_t query = at.left + held_query(owner, v / 8 * 2 + v % 2);
    double square = 0;
    with_number_of(task.points.type, [&](auto number) {
      const auto *a = (const decltype(number) *)task.points.data + point;
      const auto *b = (const decltype(number) *)task.queries.data + query;
#pragma unroll 16
      for (int k = 0; k < (int)task.columns; k++) {
        square = kiln_add_term(KILN_FUSED_EUCLIDEAN, false, 2, square, __ldg(a), __ldg(b));
        a += task.points.stride, b += task.queries.stride;
      }
    });
    if (first + at.lane < total) {
      ((double *)task.out)[kiln_pair_position(&task, point, query)] = kiln_square_root(square);
    }
  }
}

__device__ __forceinline__ unsigned pairs_in_triangle(const tiling &t, const patch &at) {
  const int64_t points = t.task.points.count, queries = t.task.queries.count;
  if (at.top > at.left && at.top + PATCH <= points && at.left + PATCH <= queries) return ~0u;
  unsigned wanted = 0;
#pragma unroll 1
  for (int v = 0; v < HELD; v++) {
    const int64_t point = at.top + held_point(at.lane, v % 4);
    const int64_t query = at.left + held_query(at.lane, v / 4);
    wanted |= (unsigned)(point < points && query < queries && query < point)
              << held_pair(v % 4, v / 4);
  }
  return wanted;
}

/* The error of a square is about sqrt(columns) roundings of the norms, and what underflow takes.
 * Above this key for both rows, that is below 1e-13 of the distance. */
__device__ __forceinline__ int32_t doubtful_key(const tiling &t, double norm) {
  return kiln_square_key(fma(norm, t.doubt_share, 0x1p-960));
}

/* Turns products into distances, and gives the bits of those that are in doubt. */
__device__ __forceinline__ unsigned take_roots(const tiling &t, const patch &at,
                                               double (&sums)[HELD]) {
  unsigned doubts = 0;
  double norms[HELD_POINTS];
  int32_t keys[HELD_POINTS];
#pragma unroll
  for (int i = 0; i < HELD_POINTS; i++) {
    norms[i] = __ldg(t.points.norms + at.top + held_point(at.lane, i));
    keys[i] = doubtful_key(t, norms[i]);
  }
#pragma unroll
  for (int j = 0; j < HELD_QUERIES; j++) {
    const double norm = __ldg(t.queries.norms + at.left + held_query(at.lane, j));
    const int32_t key = doubtful_key(t, norm);
#pragma unroll
    for (int i = 0; i < HELD_POINTS; i++) {
      const int v = held_pair(i, j);
      const double square = fma(-2.0, sums[v], norms[i] + norm);
      if (kiln_square_key(square) <= max(keys[i], key)) doubts |= 1u << v;
      sums[v] = moderate_root(square);
    }
  }
  return doubts & pairs_in_triangle(t, at);
}

/* The result must not push the rows out of the cache. */
__device__ __forceinline__ void store_streaming(double *place, double value) {
  asm volatile("st.global.cs.f64 [%0], %1;" ::"l"(place), "d"(value) : "memory");
}

/* Writes a whole stretch of a column at a time. */
__device__ __forceinline__ void write_patch(const tiling &t, const patch &at,
                                            const double (&distances)[HELD]) {
  const kiln_distance_task &task = t.task;
  stage &staged = own_stage();
  const int64_t point = at.top + at.lane;
  const int count = point < task.points.count ? (int)(min(point, task.queries.count) - at.left) : 0;
  double *place = (double *)task.out + kiln_pair_position(&task, point, at.left);
  int to_next = (int)(task.points.count - at.left - 2);
#pragma unroll
  for (int octet = 0; octet < OCTETS; octet++) {
#pragma unroll
    for (int v = 0; v < OCTET; v++) {
      staged[held_query(at.lane, v % 2)][held_point(at.lane, v / 2)] = distances[octet * OCTET + v];
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < OCTET; j++, place += to_next--) {
      const double distance = staged[j][at.lane];
      if (octet * OCTET + j < count) store_streaming(place, distance);
    }
    __syncwarp();
  }
}

/* Only those in doubt are replaced, so that no distance depends on the pairs around it. */
__device__ __forceinline__ void redo_many(const tiling &t, const patch &at, unsigned doubts) {
  double squares[HELD];
  subtract(t, at, squares);
#pragma unroll
  for (int j = 0; j < HELD_QUERIES; j++) {
    const int64_t query = at.left + held_query(at.lane, j);
    double *column = (double *)t.task.out + kiln_pair_position(&t.task, at.top, query);
#pragma unroll
    for (int i = 0; i < HELD_POINTS; i++) {
      const int v = held_pair(i, j);
      if (doubts >> v & 1) column[held_point(at.lane, i)] = kiln_square_root(squares[v]);
    }
  }
}

__device__ __forceinline__ void write_distances(const tiling &t, const patch &at,
                                                double (&sums)[HELD]) {
  const unsigned doubts = take_roots(t, at, sums);
  write_patch(t, at, sums);
  const int total = __reduce_add_sync(~0u, __popc(doubts));
  if (total > PATCH * PATCH / 4) {
    redo_many(t, at, doubts);
  } else if (total > 0) {
    redo_few(t, at, doubts);
  }
}

/* The least key of the query held_query(lane, lane / 4). At each exchange a lane keeps half of its
 * queries, and hands the others to the lane that keeps those. */
__device__ __forceinline__ int32_t least_key(int lane, const double (&squares)[HELD]) {
  int32_t keys[HELD_QUERIES];
#pragma unroll
  for (int j = 0; j < HELD_QUERIES; j++) {
    keys[j] = INT32_MAX;
#pragma unroll
    for (int i = 0; i < HELD_POINTS; i++) {
      keys[j] = min(keys[j], kiln_square_key(squares[held_pair(i, j)]));
    }
  }
#pragma unroll
  for (int half = HELD_QUERIES / 2; half > 0; half /= 2) {
    const bool keeps_later = (lane & 4 * half) != 0;
#pragma unroll
    for (int j = 0; j < half; j++) {
      const int32_t kept = keeps_later ? keys[j + half] : keys[j];
      keys[j] = min(kept, __shfl_xor_sync(~0u, keeps_later ? keys[j] : keys[j + half], 4 * half));
    }
  }
  return keys[0];
}

__device__ __forceinline__ void write_keys(const tiling &t, const patch &at, double (&sums)[HELD]) {
  double norms[HELD_POINTS];
#pragma unroll
  for (int i = 0; i < HELD_POINTS; i++) {
    norms[i] = t.key_share * __ldg(t.points.norms + at.top + held_point(at.lane, i));
  }
#pragma unroll
  for (int j = 0; j < HELD_QUERIES; j++) {
    const double norm = __ldg(t.queries.norms + at.left + held_query(at.lane, j));
#pragma unroll
    for (int i = 0; i < HELD_POINTS; i++) {
      sums[held_pair(i, j)] = fma(-2.0, sums[held_pair(i, j)], fma(t.key_share, norm, norms[i]));
    }
  }
  const int64_t query = at.left + held_query(at.lane, at.lane / 4);
  const bool is_real = query < t.task.queries.count;
  int32_t key = least_key(at.lane, sums);
  /* A few keys that rule nothing out cost less to search than the patch does to redo. */
  const bool is_vague = is_real && key <= doubtful_key(t, __ldg(t.queries.norms + query));
  if (__popc(__ballot_sync(~0u, is_vague)) > 2) {
    subtract(t, at, sums);
    key = least_key(at.lane, sums);
  }
  /* One less covers underflow, and a search that does not fuse its products. */
  const int64_t place = kiln_results_before(&t.task, query) + at.top / PATCH;
  if (is_real) ((int32_t *)t.task.out)[place] = max(key, 1) - 1;
}

#endif

template <kiln_distance_form FORM>
__global__ void __launch_bounds__(THREADS, 1) measure_patches([[maybe_unused]] const tiling t) {
#if __CUDA_ARCH__ >= 800
  const int warp = (int)threadIdx.x / WARP;
  const int64_t band_left = (int64_t)blockIdx.y * t.band * ACROSS * PATCH;
  patch at;
  at.lane = (int)threadIdx.x % WARP;
  at.left = band_left + (blockIdx.x % t.band * ACROSS + warp % ACROSS) * PATCH;
  at.top = ((int64_t)(blockIdx.x / t.band) * t.trips * DOWN + warp / ACROSS) * PATCH;
  if (FORM == KILN_TRIANGLE) at.top += band_left;
  if (at.left >= t.task.queries.count) return;
#pragma unroll 1
  for (int trip = 0; trip < t.trips && at.top < t.task.points.count;
       trip++, at.top += DOWN * PATCH) {
    if (FORM == KILN_TRIANGLE && at.top < at.left) continue;
    double sums[HELD];
    forget_derived(at);
    multiply(t, at, sums);
    forget_derived(at);
    if constexpr (FORM == KILN_TRIANGLE) {
      write_distances(t, at, sums);
    } else {
      write_keys(t, at, sums);
    }
  }
#endif
}

int64_t patches_of(const kiln_points &rows) { return kiln_ceil_div(rows.count, PATCH); }

size_t packed_bytes(const kiln_points &rows, int steps) {
  return sizeof(double) * patches_of(rows) * PATCH * ((int64_t)steps * CELL_DEPTH + 1);
}

bool suits_products(const kiln_distance_task &task) {
  /* Fewer patches leave most of the card idle, while long rows can be cut up for differences. */
  const bool may_cut = task.form == KILN_TRIANGLE && task.columns > 8 * task.points.count;
  if (patches_of(task.points) * patches_of(task.queries) < (may_cut ? 1024 : 576)) return false;
  if (task.form == KILN_GROUP_KEYS) {
    return task.queries.count >= PATCH && task.points.type == task.queries.type;
  }
  /* The copy of narrower values is twice their size, which must be little beside the result. */
  const bool has_room = task.points.type == KILN_DOUBLE || task.columns <= task.points.count / 8;
  return task.form == KILN_TRIANGLE && task.metric == KILN_FUSED_EUCLIDEAN && has_room;
}

kiln_status run_patches(kiln_device *device, tiling &t) {
  const kiln_distance_task &task = t.task;
  const double columns = (double)task.columns;
  /* A product takes up to `columns` roundings in any order of addition. The rest covers the
   * centring, the norms and the differences. */
  const double error = (2 * columns + 64) * 0x1p-52;
  t.key_share = 1 - error;
  t.doubt_share = task.form == KILN_TRIANGLE ? fmin(0.5, sqrt(columns) / 256) : 256 * error;
  const int64_t patches = patches_of(task.points) * patches_of(task.queries);
  t.trips = (int)kiln_max(1, kiln_min(8, patches / (WARPS * 2048)));
  const int64_t strips = kiln_ceil_div(patches_of(task.queries), ACROSS);
  t.band = (int)kiln_min(strips, 64);
  const int64_t chunks = kiln_ceil_div(patches_of(task.points), (int64_t)t.trips * DOWN);
  const dim3 grid((unsigned)(chunks * t.band), (unsigned)kiln_ceil_div(strips, t.band));
  const auto kernel = task.form == KILN_TRIANGLE ? measure_patches<KILN_TRIANGLE>
                                                 : measure_patches<KILN_GROUP_KEYS>;
  kernel<<<grid, THREADS, 0, kiln_use_gpu(device)->stream>>>(t);
  return kiln_cuda_status(cudaGetLastError());
}

/* `memory` has room for the packed rows, the centres and one flag. */
kiln_status pack_and_run(kiln_device *device, tiling &t, char *memory, size_t rows_bytes,
                         bool *is_done) {
  const kiln_distance_task &task = t.task;
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  double *centres = (double *)(memory + rows_bytes);
  int *is_unfit = (int *)(centres + task.columns);
  const auto pack = [&](const kiln_points &rows) {
    double *norms = (double *)memory;
    const packed_rows packed = {(double2 *)(norms + patches_of(rows) * PATCH), norms};
    const unsigned threads = WARP * (unsigned)kiln_min(WARPS, t.steps);
    pack_rows<<<(unsigned)patches_of(rows) * (PATCH / CELL_ROWS), threads, 0, stream>>>(
        rows, task.columns, t.steps, centres, packed, is_unfit);
    memory += packed_bytes(rows, t.steps);
    return packed;
  };
  find_centres<<<(unsigned)kiln_ceil_div(task.columns, WARPS), THREADS, 0, stream>>>(
      task.points, task.columns, centres, is_unfit);
  t.points = pack(task.points);
  t.queries = task.form == KILN_TRIANGLE ? t.points : pack(task.queries);
  KILN_TRY_CUDA(cudaGetLastError());
  int found = 0;
  KILN_TRY(kiln_cuda_download(device, &found, is_unfit, sizeof found));
  *is_done = found == 0;
  return *is_done ? run_patches(device, t) : KILN_OK;
}

} // namespace

kiln_status kiln_cuda_distances_by_products(kiln_device *device, const kiln_distance_task *task,
                                            bool *is_done) {
  *is_done = false;
  if (!suits_products(*task) || !kiln_cuda_can_tile(device)) return KILN_OK;
  tiling t = {};
  t.task = *task;
  t.steps = (int)kiln_ceil_div(task->columns, CELL_DEPTH);
  const size_t rows_bytes =
      packed_bytes(task->points, t.steps) +
      (task->form == KILN_TRIANGLE ? 0 : packed_bytes(task->queries, t.steps));
  const size_t bytes = rows_bytes + sizeof(double) * (task->columns + 1);
  void *memory = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  const kiln_status status = pack_and_run(device, t, (char *)memory, rows_bytes, is_done);
  kiln_release(device, memory, bytes);
  return status;
}
