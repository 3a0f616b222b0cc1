/* hclust() on a GPU. One cooperative grid makes a whole batch of merges, in rounds that each end
 * with one barrier.
 *
 * A block owns a run of rows, and a thread updates the distances of its own rows to the union. The
 * block then posts its best row, and the nearest to the union among its rows. After the barrier
 * every block reads all the posts, and so all agree on the next round: a merge, or, if the best row
 * has only a bound, a search by each block of its own best row.
 *
 * The distance to an absorbed cluster is made infinite, so a search needs no list of those. */
#include <cooperative_groups.h>

extern "C" {
#include "core/process.h"
}
#include "core/merge_tasks.h"
#include "cuda/threads.cuh"

namespace {

constexpr int THREADS = 512, WARPS = THREADS / WARP;
constexpr int LOADS = 16;      /* That a thread has in flight during a search. */
constexpr int LEAST_ROWS = 64; /* Of a block. More blocks search more rows at once. */

/* Ordered by distance, and then by `at`. */
struct alignas(16) Choice {
  double distance;
  int32_t at, partner;
};

struct Post {
  Choice best_row, nearest_to_union;
};

__device__ __forceinline__ Choice no_choice() {
  return {KILN_INF, KILN_NO_CLUSTER, KILN_NO_CLUSTER};
}

__device__ __forceinline__ Choice lesser(Choice a, Choice b) {
  return b.distance < a.distance || (b.distance == a.distance && b.at < a.at) ? b : a;
}

__device__ __forceinline__ Post lesser(Post a, Post b) {
  return {lesser(a.best_row, b.best_row), lesser(a.nearest_to_union, b.nearest_to_union)};
}

__device__ __forceinline__ Choice swapped(Choice own, int gap) {
  return {__shfl_xor_sync(~0u, own.distance, gap), __shfl_xor_sync(~0u, own.at, gap),
          __shfl_xor_sync(~0u, own.partner, gap)};
}

__device__ __forceinline__ Post swapped(Post own, int gap) {
  return {swapped(own.best_row, gap), swapped(own.nearest_to_union, gap)};
}

/* Every thread gets it. No distance may be NaN. */
template <class Item> __device__ __forceinline__ Item block_least(Item own) {
  __shared__ Item of_warps[WARPS];
#pragma unroll
  for (int gap = WARP / 2; gap > 0; gap /= 2) own = lesser(own, swapped(own, gap));
  __syncthreads();
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = own;
  __syncthreads();
  own = of_warps[threadIdx.x % WARPS];
#pragma unroll
  for (int gap = WARPS / 2; gap > 0; gap /= 2) own = lesser(own, swapped(own, gap));
  return own;
}

__device__ __forceinline__ Choice choice_of(kiln_neighbour entry) {
  return {entry.distance, entry.at, KILN_NO_CLUSTER};
}

/* The block searches row `k` of `triangle`, taking prepare(place, value) for each entry. */
template <class Prepare>
__device__ __forceinline__ kiln_merge_row search(const double *triangle, int32_t count, int32_t k,
                                                 Prepare prepare) {
  const int64_t origin = kiln_row_origin(count, k);
  kiln_merge_row own = kiln_empty_row();
  for (int32_t first = k + 1 + (int32_t)threadIdx.x; first < count; first += LOADS * THREADS) {
    double values[LOADS];
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const int32_t at = first + i * THREADS;
      values[i] = at < count ? __ldcg(triangle + (origin + at)) : 0;
    }
#pragma unroll
    for (int i = 0; i < LOADS; i++) {
      const int32_t at = first + i * THREADS;
      const double value = at < count ? prepare(origin + at, values[i]) : KILN_INF;
      if (value < own.second.distance) kiln_add_entry(&own, value, at);
    }
  }
  const Choice first = block_least(choice_of(own.first));
  const Choice second = block_least(choice_of(own.first.at == first.at ? own.second : own.first));
  return {{first.distance, first.at, false}, {second.distance, second.at, false}, first.at, false};
}

__device__ __forceinline__ kiln_merge_row search(const kiln_merge_task &task, int32_t k) {
  return search(task.distances, task.count, k, [](int64_t, double value) { return value; });
}

__global__ void __launch_bounds__(THREADS) start_rows(const kiln_merge_task task) {
  const int32_t k = (int32_t)blockIdx.x;
  bool is_finite = true;
  const kiln_merge_row row = search(task.given, task.count, k, [&](int64_t place, double value) {
    is_finite &= fabs(value) < KILN_INF;
    return task.distances[place] = task.linkage == KILN_LINK_SQUARED_WARD ? value * value : value;
  });
  if (!is_finite) *task.fault = KILN_MERGES_NOT_FINITE;
  if (threadIdx.x == 0) task.rows[k] = row;
}

/* The rows of a block. Thread t has rows first + t, first + t + THREADS, and so on. */
struct Share {
  int32_t first, end;

  __device__ __forceinline__ bool is_mine(int32_t k) const {
    return k >= first && k < end && (k - first) % THREADS == (int32_t)threadIdx.x;
  }
};

/* The size of the last union. It is stored only after the barrier, when other blocks may already
 * want it. */
struct NewSize {
  int32_t cluster;
  double size;

  __device__ __forceinline__ double of(const kiln_merge_task &task, int32_t k) const {
    return k == cluster ? size : __ldcg(task.sizes + k);
  }
};

__device__ __forceinline__ Choice offer_of(const kiln_merge_row &row, int32_t k) {
  return {row.first.distance, k, row.partner};
}

__device__ __forceinline__ bool needs_search(Choice row) {
  return row.partner == KILN_NO_CLUSTER && row.distance < KILN_INF;
}

__device__ __forceinline__ Post search_round(const kiln_merge_task &task, Share share,
                                             Choice best_row) {
  if (needs_search(best_row)) {
    const kiln_merge_row row = search(task, best_row.at);
    if (share.is_mine(best_row.at)) task.rows[best_row.at] = row;
  }
  Post own = {no_choice(), no_choice()};
  for (int32_t k = share.first + (int32_t)threadIdx.x; k < share.end; k += THREADS) {
    own.best_row = lesser(own.best_row, offer_of(task.rows[k], k));
  }
  return own;
}

__device__ __forceinline__ double *between(const kiln_merge_task &task, int32_t a, int32_t b) {
  return task.distances + (kiln_row_origin(task.count, min(a, b)) + max(a, b));
}

/* Searches row `k` for each thread that `asks`. */
__device__ __forceinline__ void search_asked(const kiln_merge_task &task, int32_t k, bool asks,
                                             kiln_merge_row *row) {
  while (__syncthreads_or(asks)) {
    const int32_t next = block_least(asks ? Choice{0, k, 0} : no_choice()).at;
    const kiln_merge_row found = search(task, next);
    if (k == next) {
      *row = found;
      asks = false;
    }
  }
}

/* Leaves the union's own row for after the barrier. */
__device__ __forceinline__ Post merge_round(const kiln_merge_task &task, Share share,
                                            const kiln_union &joined, NewSize last) {
  const kiln_merge_step merge = joined.merge;
  Post own = {no_choice(), no_choice()};
  for (int32_t first = share.first; first < share.end; first += THREADS) {
    const int32_t k = first + (int32_t)threadIdx.x;
    const bool is_other = k < share.end && k != merge.lower && k != merge.upper;
    kiln_merge_row row = is_other ? task.rows[k] : kiln_empty_row();
    const bool is_live = is_other && !row.is_absorbed;
    double *to_lower = NULL, *to_upper = NULL, linked = 0;
    bool asks = false;
    if (is_live) {
      to_lower = between(task, k, merge.lower);
      to_upper = between(task, k, merge.upper);
      const double a = __ldcg(to_lower), b = __ldcg(to_upper);
      linked = kiln_linked(task.linkage, &joined, a, b, last.of(task, k));
      asks = k < merge.lower && kiln_may_hide_partner(&row, a, b, linked);
    }
    search_asked(task, k, asks, &row);
    if (!is_live) continue;
    *to_lower = linked;
    if (k < merge.lower) {
      kiln_replace_entries(&row, merge, linked);
    } else {
      own.nearest_to_union = lesser(own.nearest_to_union, Choice{linked, k, KILN_NO_CLUSTER});
      kiln_lose_entry(&row, merge);
    }
    if (k < merge.upper) {
      *to_upper = KILN_INF;
      task.rows[k] = row;
    }
    own.best_row = lesser(own.best_row, offer_of(row, k));
  }
  if (share.is_mine(merge.upper)) {
    kiln_merge_row absorbed = kiln_empty_row();
    absorbed.is_absorbed = true;
    task.rows[merge.upper] = absorbed;
    *between(task, merge.lower, merge.upper) = KILN_INF;
  }
  return own;
}

/* The least of the blocks' posts. */
__device__ __forceinline__ Post exchange(Post *posts, Post of_block) {
  if (gridDim.x == 1) return of_block;
  if (threadIdx.x == 0) posts[blockIdx.x] = of_block;
  cooperative_groups::this_grid().sync();
  return block_least(threadIdx.x < gridDim.x ? posts[threadIdx.x] : Post{no_choice(), no_choice()});
}

/* `posts` has two sets, used in turn, since a block may be a round ahead of another. */
__global__ void __launch_bounds__(THREADS, 1)
    merge_batch(const kiln_merge_task task, int32_t rows_per_block, Post *posts) {
  const int32_t first = (int32_t)blockIdx.x * rows_per_block;
  const Share share = {first, min(first + rows_per_block, task.count)};
  const bool records = blockIdx.x == 0 && threadIdx.x == 0;
  NewSize last = {KILN_NO_CLUSTER, 0};
  Choice best = no_choice(), best_of_block = no_choice();
  for (int32_t step = task.from, set = 0; step < task.to; set ^= 1) {
    const bool merges = best.partner != KILN_NO_CLUSTER;
    kiln_union joined = {{best.distance, best.at, best.partner}, 0, 0};
    if (merges) {
      joined.lower_size = last.of(task, best.at);
      joined.upper_size = last.of(task, best.partner);
    }
    const Post of_block = block_least(merges ? merge_round(task, share, joined, last)
                                             : search_round(task, share, best_of_block));
    const Post of_grid = exchange(posts + set * THREADS, of_block);
    best_of_block = of_block.best_row;
    best = of_grid.best_row;
    if (merges) {
      const int32_t lower = joined.merge.lower;
      const Choice nearest = of_grid.nearest_to_union;
      const kiln_merge_row row = {{nearest.distance, nearest.at, false},
                                  {nearest.distance, nearest.at, true},
                                  nearest.at,
                                  false};
      if (share.is_mine(lower)) task.rows[lower] = row;
      best = lesser(best, offer_of(row, lower));
      last = {lower, joined.lower_size + joined.upper_size};
      if (records) {
        task.sizes[lower] = last.size;
        task.merges[step] = joined.merge;
      }
      step++;
    }
    if (step < task.to && best.distance == KILN_INF) {
      if (records) *task.fault = KILN_MERGES_STUCK;
      return;
    }
  }
}

} // namespace

kiln_status kiln_cuda_agglomerate(kiln_device *device, const kiln_merge_task *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  if (task->given != NULL) {
    start_rows<<<(unsigned)task->count, THREADS, 0, stream>>>(*task);
    return kiln_cuda_status(cudaGetLastError());
  }
  const int64_t most_blocks =
      kiln_min(attribute_of(device, cudaDevAttrMultiProcessorCount), THREADS);
  /* A lone block needs no barrier across the grid. */
  const int least_rows = task->count <= THREADS ? THREADS : LEAST_ROWS;
  int32_t rows_per_block = (int32_t)kiln_max(least_rows, kiln_ceil_div(task->count, most_blocks));
  const unsigned blocks = (unsigned)kiln_ceil_div(task->count, rows_per_block);
  static_assert(2 * THREADS * sizeof(Post) <= KILN_SCRATCH_BYTES, "The posts must fit.");
  void *arguments[] = {(void *)task, &rows_per_block, &device->scratch};
  return kiln_cuda_status(cudaLaunchCooperativeKernel((const void *)merge_batch, blocks, THREADS,
                                                      arguments, 0, stream));
}
