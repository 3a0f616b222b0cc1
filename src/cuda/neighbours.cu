/* Each query's nearest points, from the groups that their keys do not rule out. A warp takes a
 * query, and keeps its neighbours so far in shared memory. */
#include "cuda/distances.cuh"

namespace {

constexpr int WARPS = 2, THREADS = WARP * WARPS;

/* Nearest first. */
struct neighbour_list {
  double *distances;
  int32_t *indices;
  int last;

  __device__ __forceinline__ bool is_behind(int at, double distance, int32_t index) const {
    return kiln_is_nearer(distance, index, distances[at], indices[at]);
  }
};

/* All lanes offer the same point. */
__device__ __forceinline__ void offer(const neighbour_list &list, double distance, int32_t index) {
  const int lane = (int)threadIdx.x % WARP;
  if (!list.is_behind(list.last, distance, index)) return;
  int vacant = list.last;
  for (int moved = WARP; moved == WARP; vacant -= moved) {
    const int from = vacant - 1 - lane;
    const bool moves = from >= 0 && list.is_behind(from, distance, index);
    const double other = moves ? list.distances[from] : 0;
    const int32_t other_index = moves ? list.indices[from] : 0;
    moved = __popc(__ballot_sync(~0u, moves));
    __syncwarp();
    if (moves) list.distances[from + 1] = other, list.indices[from + 1] = other_index;
    __syncwarp();
  }
  if (lane == 0) list.distances[vacant] = distance, list.indices[vacant] = index;
  __syncwarp();
}

template <kiln_metric METRIC>
__device__ __forceinline__ void search_group(const kiln_neighbour_task &task, int64_t query,
                                             int64_t group, const neighbour_list &list) {
  const kiln_points &points = task.bounded.points, &queries = task.bounded.queries;
  const int64_t point = group * WARP + threadIdx.x % WARP, row = min(point, points.count - 1);
  double square = 0;
  with_number_of(points.type, [&](auto point_number) {
    with_number_of(queries.type, [&](auto query_number) {
      const auto *a = (const decltype(point_number) *)points.data + row;
      const auto *b = (const decltype(query_number) *)queries.data + query;
#pragma unroll 8
      for (int k = 0; k < (int)task.bounded.columns; k++, a += points.stride, b += queries.stride) {
        square = kiln_add_term(METRIC, false, 2, square, __ldg(a), __ldg(b));
      }
    });
  });
  const double distance = sqrt(square);
  const bool is_own = task.first_own >= 0 && point == task.first_own + query;
  const bool is_near = point == row && !is_own && list.is_behind(list.last, distance, (int32_t)row);
  for (unsigned near = __ballot_sync(~0u, is_near); near != 0; near &= near - 1) {
    const int lane = __ffs((int)near) - 1;
    offer(list, __shfl_sync(~0u, distance, lane), (int32_t)(group * WARP + lane));
  }
}

/* Searches the groups whose keys are above `least`, and at most `most`, in their order. */
template <kiln_metric METRIC>
__device__ __forceinline__ void search_groups(const kiln_neighbour_task &task, int64_t query,
                                              int32_t least, int32_t most,
                                              const neighbour_list &list) {
  constexpr int LOADS = 8; /* In flight at once. */
  const int lane = (int)threadIdx.x % WARP;
  const int32_t *keys =
      (const int32_t *)task.bounded.out + kiln_results_before(&task.bounded, query);
  const int groups = (int)kiln_point_groups(task.bounded.points.count);
  const auto limit_now = [&] { return min(most, kiln_displacing_key(list.distances[list.last])); };
  int32_t limit = limit_now();
  for (int first = 0; first < groups && limit > least; first += LOADS * WARP) {
    int32_t loaded[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const int group = first + i * WARP + lane;
      loaded[i] = group < groups ? __ldg(keys + group) : least;
    }
    unsigned hits = 0;
#pragma unroll
    for (int i = 0; i < LOADS; i++)
      hits |= (unsigned)(loaded[i] > least && loaded[i] <= limit) << i;
    if (!__any_sync(~0u, hits != 0)) continue;
#pragma unroll 1
    for (int i = 0; i < LOADS; i++) {
      for (unsigned rest = __ballot_sync(~0u, hits >> i & 1); rest != 0; rest &= rest - 1) {
        const int group = first + i * WARP + __ffs((int)rest) - 1;
        if (__ldg(keys + group) > limit) continue;
        search_group<METRIC>(task, query, group, list);
        limit = limit_now();
      }
    }
  }
}

template <kiln_metric METRIC>
__global__ void __launch_bounds__(THREADS) find_neighbours(const kiln_neighbour_task task) {
  extern __shared__ double shared[];
  const int64_t query = thread_index() / WARP, queries = task.bounded.queries.count;
  if (query >= queries) return;
  const int lane = (int)threadIdx.x % WARP, before = (int)threadIdx.x / WARP * task.count;
  const neighbour_list list = {shared + before, (int32_t *)(shared + WARPS * task.count) + before,
                               task.count - 1};
  for (int i = lane; i < task.count; i += WARP) list.distances[i] = KILN_INF, list.indices[i] = 0;
  __syncwarp();
  const int32_t likely = task.likely_keys[query];
#pragma unroll 1
  for (int pass = 0; pass < 2; pass++) {
    search_groups<METRIC>(task, query, pass == 0 ? -1 : likely, pass == 0 ? likely : INT32_MAX,
                          list);
  }
  for (int i = lane; i < task.count; i += WARP) {
    task.indices[query + i * queries] = list.indices[i] + 1;
    task.distances[query + i * queries] = list.distances[i];
  }
}

} // namespace

kiln_status kiln_cuda_neighbours(kiln_device *device, const kiln_neighbour_task *task) {
  const auto kernel = task->bounded.metric == KILN_EUCLIDEAN
                          ? find_neighbours<KILN_EUCLIDEAN>
                          : find_neighbours<KILN_FUSED_EUCLIDEAN>;
  const size_t bytes = (sizeof(double) + sizeof(int32_t)) * WARPS * task->count;
  const unsigned blocks = (unsigned)kiln_ceil_div(task->bounded.queries.count, WARPS);
  kernel<<<blocks, THREADS, bytes, kiln_use_gpu(device)->stream>>>(*task);
  return kiln_cuda_status(cudaGetLastError());
}
