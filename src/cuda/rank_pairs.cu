/* Spearman's and Kendall's sums for pairs of columns, over the rows that both have.
 *
 * A row's two ranks make one key. The keys of a pair are sorted by the left rank, turned round, and
 * sorted by the right one. Each order shows the ties of its column, and so its ranks among the
 * common rows. The inversions that the second sort undoes are Kendall's discordant pairs.
 *
 * Both are merge sorts. A block owns one tile of one pair in every launch, and adds to that tile's
 * tally, so no sum depends on timing. */
extern "C" {
#include "core/comoment_tasks.h"
#include "core/pool.h"
#include "core/process.h"
}
#include "cuda/block_sum.cuh"

namespace {

using key = unsigned long long;
constexpr key GAP = ~0ull; /* A row that either column lacks, or none at all. It sorts last. */
constexpr int MOST_THREADS = 512;
constexpr int ITEMS = 9; /* For a thread. An odd number spreads a warp over all banks. */

struct tally {
  double products, left, right;
};

struct batch {
  kiln_cells pairs;
  int64_t first_pair, pair_count, rows;
  int tiles; /* Of a pair. */
  const key *from;
  key *to;
  tally *tallies;
};

struct place {
  int64_t pair, start; /* In the batch, and in the pair. */
  int count;
};

__device__ __forceinline__ place place_of_block(const batch &b) {
  const int64_t size = blockDim.x * ITEMS, start = blockIdx.x % b.tiles * size;
  return {blockIdx.x / b.tiles, start, (int)min(size, b.rows - start)};
}

/* How many of the first `taken` keys of a merge come from the left. */
template <class Index>
__device__ __forceinline__ Index taken_from_left(const key *left, Index left_count,
                                                 const key *right, Index right_count, Index taken) {
  Index low = max((Index)0, taken - right_count), high = min(taken, left_count);
  while (low < high) {
    const Index middle = (low + high) / 2;
    const bool is_taken = left[middle] <= right[taken - 1 - middle];
    low = is_taken ? middle + 1 : low;
    high = is_taken ? high : middle;
  }
  return low;
}

/* Merges two runs that lie one after the other, from place `taken` on. Gives the number of keys
 * that its keys from the right have overtaken. */
__device__ __forceinline__ int merge(const key *runs, int left_count, int end, int taken,
                                     key (&own)[ITEMS]) {
  int i = taken_from_left(runs, left_count, runs + left_count, end - left_count, taken);
  int j = left_count + taken - i, overtaken = 0;
  key a = i < left_count ? runs[i] : GAP, b = j < end ? runs[j] : GAP;
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const bool is_left = a <= b;
    own[k] = is_left ? a : b;
    overtaken += is_left ? 0 : left_count - i;
    const int next = is_left ? ++i : ++j;
    const key coming = next < (is_left ? left_count : end) ? runs[next] : GAP;
    a = is_left ? coming : a;
    b = is_left ? b : coming;
  }
  return overtaken;
}

__device__ __forceinline__ void share(const key (&own)[ITEMS], key *tile) {
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; k++) tile[threadIdx.x * ITEMS + k] = own[k];
  __syncthreads();
}

__device__ __forceinline__ void write_tile(const batch &b, const place &own, const key *tile) {
  key *to = b.to + own.pair * b.rows + own.start;
  for (int at = (int)threadIdx.x; at < own.count; at += (int)blockDim.x) to[at] = tile[at];
}

/* How many of the `room` keys next to one, in the direction 1 or -1, equal it but for their last
 * `shift` bits. The step doubles and then halves, so that no tie is walked. */
__device__ __forceinline__ int64_t ties_beside(const key *at, int shift, int direction,
                                               int64_t room) {
  const key own = *at >> shift;
  int64_t tied = 0;
  bool is_growing = true;
  for (int64_t step = 1; step > 0; step = is_growing ? step * 2 : step / 2) {
    if (tied + step <= room && at[direction * (tied + step)] >> shift == own) {
      tied += step;
    } else {
      is_growing = false;
    }
  }
  return tied;
}

__device__ __forceinline__ int64_t common_rows(const key *sorted, int64_t rows) {
  return rows - (sorted[rows - 1] == GAP ? 1 + ties_beside(sorted + rows - 1, 0, -1, rows - 1) : 0);
}

/* Twice the mean rank of the leading half of a key, less 1. */
__device__ __forceinline__ int64_t doubled_rank(const key *sorted, int64_t at, int64_t rows) {
  return 2 * at + 1 - ties_beside(sorted + at, 32, -1, at) +
         ties_beside(sorted + at, 32, 1, rows - 1 - at);
}

/* Keys before this one that differ from it. */
__device__ __forceinline__ double untied(const key *sorted, int64_t at, int shift) {
  return (double)(at - ties_beside(sorted + at, shift, -1, at));
}

template <bool IS_SECOND>
__global__ void __launch_bounds__(MOST_THREADS, 2)
    sort_tile(const kiln_comoment_task task, const batch b) {
  extern __shared__ key tile[];
  const place own = place_of_block(b);
  const int threads = (int)blockDim.x, thread = (int)threadIdx.x;
  const bool is_kendall = task.op == KILN_COMOMENTS_KENDALL;
  double left = 0, products = 0;
  if (IS_SECOND) {
    const key *sorted = b.from + own.pair * b.rows;
    const int64_t common = is_kendall ? 0 : common_rows(sorted, b.rows);
    for (int i = thread; i < threads * ITEMS; i += threads) {
      const int64_t at = own.start + i;
      const key found = i < own.count ? sorted[at] : GAP;
      key low = found >> 32;
      if (found != GAP && is_kendall) {
        const double differing = untied(sorted, at, 32);
        left += differing;
        products += differing == (double)at ? 0 : differing - untied(sorted, at, 0);
      } else if (found != GAP) {
        low = (key)doubled_rank(sorted, at, b.rows);
        const double centred = (double)((int64_t)low - common);
        left += centred * centred;
      }
      tile[i] = found << 32 | low;
    }
  } else {
    const kiln_cell pair = kiln_cell_at(b.pairs, b.first_pair + own.pair);
    const int32_t *x = (const int32_t *)task.x.values + pair.row * b.rows + own.start;
    const int32_t *y = (const int32_t *)task.y.values + pair.column * b.rows + own.start;
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      const int i = k * threads + thread;
      const int32_t high = i < own.count ? __ldg(x + i) : KILN_NA_INT;
      const int32_t low = i < own.count ? __ldg(y + i) : KILN_NA_INT;
      tile[i] = (high | low) < 0 ? GAP : (key)high << 32 | (key)low;
    }
  }
  __syncthreads();

  key keys[ITEMS];
  int inversions = 0;
#pragma unroll
  for (int k = 0; k < ITEMS; k++) keys[k] = tile[thread * ITEMS + k];
#pragma unroll
  for (int round = 0; round < ITEMS; round++) {
#pragma unroll
    for (int k = round % 2; k + 1 < ITEMS; k += 2) {
      const key first = keys[k], second = keys[k + 1];
      inversions += first > second;
      keys[k] = first > second ? second : first;
      keys[k + 1] = first > second ? first : second;
    }
  }
  share(keys, tile);
  for (int team = 1; team * ITEMS < own.count; team *= 2) {
    const int leader = thread & ~(2 * team - 1);
    const int end = min(2 * team, threads - leader) * ITEMS;
    inversions +=
        merge(tile + leader * ITEMS, min(team * ITEMS, end), end, (thread - leader) * ITEMS, keys);
    share(keys, tile);
  }
  write_tile(b, own, tile);
  if (!IS_SECOND) return;
  const tally sums = {block_sum(is_kendall ? products - 2.0 * inversions : 0), block_sum(left), 0};
  if (thread == 0) b.tallies[blockIdx.x] = sums;
}

/* Makes one tile of the merge of two sorted runs, each of `run` keys but for the last. */
__global__ void __launch_bounds__(MOST_THREADS, 2)
    merge_tile(const batch b, int64_t run, bool counts_inversions) {
  extern __shared__ key tile[];
  __shared__ int64_t cuts[2];
  const place own = place_of_block(b);
  const int thread = (int)threadIdx.x;
  const int64_t first = own.start - own.start % (2 * run), taken = own.start - first;
  const int64_t left_count = min(run, b.rows - first);
  const key *left = b.from + own.pair * b.rows + first, *right = left + left_count;
  if (thread < 2) {
    cuts[thread] = taken_from_left(left, left_count, right, min(run, b.rows - first - left_count),
                                   taken + thread * own.count);
  }
  __syncthreads();
  const int from_left = (int)(cuts[1] - cuts[0]);
  left += cuts[0];
  right += taken - cuts[0];
#pragma unroll
  for (int k = 0; k < ITEMS; k++) {
    const int i = k * (int)blockDim.x + thread;
    if (i < own.count) tile[i] = __ldg(i < from_left ? left + i : right + (i - from_left));
  }
  __syncthreads();
  key keys[ITEMS];
  const int inversions = merge(tile, from_left, own.count, min(thread * ITEMS, own.count), keys);
  share(keys, tile);
  write_tile(b, own, tile);
  if (!counts_inversions) return;
  /* Keys from the right have also overtaken those that are left for later tiles. */
  const double all =
      block_sum(inversions) + (double)(own.count - from_left) * (double)(left_count - cuts[1]);
  if (thread == 0) b.tallies[blockIdx.x].products -= 2 * all;
}

/* Kendall's score is the pairs of rows that each column does not tie, less those that either does
 * not, less twice the inversions. */
__global__ void __launch_bounds__(MOST_THREADS) tally_right(const batch b, bool is_kendall) {
  const place own = place_of_block(b);
  const key *sorted = b.from + own.pair * b.rows;
  const int64_t common = is_kendall ? 0 : common_rows(sorted, b.rows);
  double right = 0, products = 0;
  for (int64_t at = own.start + threadIdx.x; at < own.start + own.count; at += blockDim.x) {
    if (sorted[at] == GAP) break;
    if (is_kendall) {
      right += untied(sorted, at, 32);
    } else {
      const double centred = (double)(doubled_rank(sorted, at, b.rows) - common);
      right += centred * centred;
      products += centred * (double)((int64_t)(uint32_t)sorted[at] - common);
    }
  }
  right = block_sum(right);
  products = is_kendall ? right : block_sum(products);
  if (threadIdx.x != 0) return;
  b.tallies[blockIdx.x].right = right;
  b.tallies[blockIdx.x].products += products;
}

__global__ void __launch_bounds__(MOST_THREADS)
    join_tallies(const kiln_comoment_task task, const batch b) {
  const int64_t pair = thread_index() / WARP;
  if (pair >= b.pair_count) return;
  tally sums = {};
  for (int at = (int)threadIdx.x % WARP; at < b.tiles; at += WARP) {
    const tally own = b.tallies[pair * b.tiles + at];
    sums = {sums.products + own.products, sums.left + own.left, sums.right + own.right};
  }
  sums = {warp_sum(sums.products), warp_sum(sums.left), warp_sum(sums.right)};
  if (threadIdx.x % WARP != 0) return;
  const int64_t common = common_rows(b.from + pair * b.rows, b.rows);
  kiln_put_pair(&task, kiln_cell_at(b.pairs, b.first_pair + pair),
                kiln_rank_result(&task, common, sums.products, sums.left, sums.right));
}

void launch_batch(const kiln_comoment_task &task, batch b, int threads, key *spare,
                  cudaStream_t stream) {
  const unsigned blocks = (unsigned)(b.pair_count * b.tiles);
  const size_t shared = sizeof(key) * ITEMS * threads;
  const bool is_kendall = task.op == KILN_COMOMENTS_KENDALL;
  const auto turn = [&] {
    key *const written = b.to;
    b.to = spare;
    b.from = spare = written;
  };
  for (int is_second = 0; is_second < 2; is_second++) {
    const auto sort = is_second ? sort_tile<true> : sort_tile<false>;
    sort<<<blocks, threads, shared, stream>>>(task, b);
    turn();
    for (int64_t run = (int64_t)ITEMS * threads; run < b.rows; run *= 2) {
      merge_tile<<<blocks, threads, shared, stream>>>(b, run, is_second && is_kendall);
      turn();
    }
  }
  tally_right<<<blocks, threads, 0, stream>>>(b, is_kendall);
  join_tallies<<<(unsigned)kiln_ceil_div(b.pair_count, MOST_THREADS / WARP), MOST_THREADS, 0,
                 stream>>>(task, b);
}

} // namespace

kiln_status kiln_cuda_compare_ranks(kiln_device *device, const kiln_comoment_task *task) {
  constexpr int64_t LEAST_KEYS = 1 << 21, MOST_KEYS = 1 << 25;
  batch b = {};
  b.pairs = kiln_squares_of(task, 1);
  b.rows = task->rows;
  b.tiles = (int)kiln_ceil_div(b.rows, ITEMS * MOST_THREADS);
  const int threads = (int)kiln_ceil_div(b.rows, (int64_t)b.tiles * ITEMS * WARP) * WARP;
  /* Both buffers together take half as much as the ranks, unless those are few. */
  const int64_t columns = task->x.columns + (task->is_symmetric ? 0 : (int64_t)task->y.columns);
  const int64_t keys = kiln_min(kiln_max(columns * b.rows / 8, LEAST_KEYS), MOST_KEYS);
  const int64_t most_pairs = kiln_min(b.pairs.count, kiln_max(1, keys / b.rows));
  const size_t bytes = (2 * sizeof(key) * b.rows + sizeof(tally) * b.tiles) * most_pairs;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&b.to));
  key *spare = b.to + most_pairs * b.rows;
  b.tallies = (tally *)(spare + most_pairs * b.rows);
  for (; b.first_pair < b.pairs.count; b.first_pair += most_pairs) {
    b.pair_count = kiln_min(most_pairs, b.pairs.count - b.first_pair);
    launch_batch(*task, b, threads, spare, kiln_use_gpu(device)->stream);
  }
  const cudaError_t error = cudaGetLastError();
  kiln_release(device, b.to, bytes);
  return kiln_cuda_status(error);
}
