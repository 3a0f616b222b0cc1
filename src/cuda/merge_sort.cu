/* A merge sort of many lanes at once. A block sorts a tile in shared memory: several short lanes,
 * or a piece of a long one, whose pieces are then merged in pairs, a pass for each doubling. */
#include "cuda/sort.cuh"

namespace {

/* An odd number of items keeps the threads of a warp in different banks. */
constexpr int THREADS = 256, ITEMS = 11, TILE = THREADS * ITEMS, WARP = 32;

struct items {
  uint64_t *keys;
  uint32_t *origins;
};

struct shared_tile {
  uint64_t keys[TILE + 1]; /* A merge looks one past its end. */
  uint32_t origins[TILE];
};

struct thread_items {
  uint64_t keys[ITEMS];
  uint32_t origins[ITEMS];
};

__device__ __forceinline__ int least(int64_t a, int64_t b) { return (int)(a < b ? a : b); }

/* Swaps only neighbours, and so is stable. */
__device__ __forceinline__ void sort_own(thread_items &own) {
#pragma unroll
  for (int round = 0; round < ITEMS; round++) {
#pragma unroll
    for (int i = round % 2; i + 1 < ITEMS; i += 2) {
      if (own.keys[i + 1] < own.keys[i]) {
        const uint64_t key = own.keys[i];
        const uint32_t origin = own.origins[i];
        own.keys[i] = own.keys[i + 1], own.origins[i] = own.origins[i + 1];
        own.keys[i + 1] = key, own.origins[i + 1] = origin;
      }
    }
  }
}

/* Takes the items from `skipped` on of the merge of [start, middle) and [middle, end). */
__device__ __forceinline__ void merge_own(const shared_tile &tile, int start, int middle, int end,
                                          int skipped, thread_items &own) {
  int low = max(0, skipped - (end - middle)), high = min(skipped, middle - start);
  while (low < high) {
    const int taken = (low + high) / 2;
    if (tile.keys[start + taken] <= tile.keys[middle + skipped - 1 - taken]) {
      low = taken + 1;
    } else {
      high = taken;
    }
  }
  int left = start + low, right = middle + skipped - low;
  uint64_t left_key = tile.keys[left], right_key = tile.keys[right];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (start + skipped + i >= end) continue;
    const bool takes_left = right >= end || (left < middle && left_key <= right_key);
    const int from = takes_left ? left : right;
    own.keys[i] = takes_left ? left_key : right_key;
    own.origins[i] = tile.origins[from];
    const uint64_t following = tile.keys[from + 1];
    if (takes_left) {
      left++, left_key = following;
    } else {
      right++, right_key = following;
    }
  }
}

/* Once every thread has read the tile, each writes its items to it. */
__device__ __forceinline__ void publish(shared_tile &tile, const thread_items &own) {
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    tile.keys[(int)threadIdx.x * ITEMS + i] = own.keys[i];
    tile.origins[(int)threadIdx.x * ITEMS + i] = own.origins[i];
  }
  __syncthreads();
}

/* The last pass has no `to`, and writes the result. */
__device__ __forceinline__ void put(const kiln_sorting &task, const items &to, int64_t at,
                                    int64_t lane_start, const shared_tile &tile, int slot) {
  if (to.keys == nullptr) {
    kiln_put_item(task, at, tile.keys[slot], lane_start, tile.origins[slot]);
  } else {
    to.keys[at] = tile.keys[slot];
    to.origins[at] = tile.origins[slot];
  }
}

/* A team of threads sorts a run: a whole lane, or one of its `pieces`. */
__global__ void __launch_bounds__(THREADS)
    sort_tiles(const kiln_sorting task, const items to, int team, unsigned pieces) {
  __shared__ shared_tile tile;
  const int64_t first_lane = (int64_t)(blockIdx.x / pieces) * (THREADS / team);
  const int offset = (int)(blockIdx.x % pieces) * TILE;
  const int runs = least(THREADS / team, task.lanes - first_lane);
  const int size = least(TILE, task.span - offset), room = team * ITEMS;
  const int64_t first = first_lane * task.span + offset;
#pragma unroll 4
  for (int i = (int)threadIdx.x; i < runs * size; i += THREADS) {
    tile.keys[i / size * room + i % size] = kiln_key_at(&task, first + i);
  }
  __syncthreads();

  const int run = (int)threadIdx.x / team, place = (int)threadIdx.x % team * ITEMS;
  const int base = run * room;
  const bool has_items = run < runs && place < size;
  thread_items own;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    own.keys[i] = has_items && place + i < size ? tile.keys[base + place + i] : UINT64_MAX;
    own.origins[i] = (uint32_t)offset + (uint32_t)(place + i);
  }
  sort_own(own);
  publish(tile, own);
  for (int threads = 1; threads * ITEMS < size; threads *= 2) {
    const int width = threads * ITEMS, start = (place / ITEMS & -(2 * threads)) * ITEMS;
    if (has_items) {
      merge_own(tile, base + start, base + min(size, start + width),
                base + min(size, start + 2 * width), place - start, own);
    }
    publish(tile, own);
  }

  for (int i = (int)threadIdx.x; i < runs * size; i += THREADS) {
    put(task, to, first + i, (first_lane + i / size) * task.span, tile, i / size * room + i % size);
  }
}

/* How many of the first `skipped` of a merge come from the left. A warp tries 32 cuts at once. */
__device__ __forceinline__ int find_cut(const uint64_t *keys, int left_size, int right_size,
                                        int skipped) {
  int low = max(0, skipped - right_size), high = min(skipped, left_size);
  while (low < high) {
    const int step = (high - low + WARP - 1) / WARP, taken = low + (int)threadIdx.x % WARP * step;
    const bool takes_more = taken < high && keys[taken] <= keys[left_size + (skipped - 1 - taken)];
    const int passed = __popc(__ballot_sync(~0u, takes_more));
    high = min(high, low + passed * step);
    if (passed > 0) low += (passed - 1) * step + 1;
  }
  return low;
}

/* A block makes one tile of the merge of two sorted runs of `width` items. */
__global__ void __launch_bounds__(THREADS) merge_runs(const kiln_sorting task, const items from,
                                                      const items to, int width, unsigned pieces) {
  __shared__ shared_tile tile;
  __shared__ int cuts[2];
  const int64_t lane_start = (int64_t)(blockIdx.x / pieces) * task.span;
  const int offset = (int)(blockIdx.x % pieces) * TILE, size = least(TILE, task.span - offset);
  const int skipped = offset % (2 * width), start = offset - skipped;
  const int left_size = least(width, task.span - start);
  const int right_size = least(width, task.span - start - left_size);
  const int64_t first = lane_start + start;
  const int warp = (int)threadIdx.x / WARP;
  if (warp < 2) {
    const int cut = find_cut(from.keys + first, left_size, right_size, skipped + warp * size);
    if (threadIdx.x % WARP == 0) cuts[warp] = cut;
  }
  __syncthreads();

  const int from_left = cuts[1] - cuts[0];
  const int64_t left = first + cuts[0], right = first + left_size + (skipped - cuts[0]);
  thread_items own = {};
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const int slot = i * THREADS + (int)threadIdx.x;
    const int64_t at = slot < from_left ? left + slot : right + (slot - from_left);
    if (slot < size) own.keys[i] = from.keys[at], own.origins[i] = from.origins[at];
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    tile.keys[i * THREADS + (int)threadIdx.x] = own.keys[i];
    tile.origins[i * THREADS + (int)threadIdx.x] = own.origins[i];
  }
  __syncthreads();
  const int place = (int)threadIdx.x * ITEMS;
  if (place < size) merge_own(tile, 0, from_left, size, place, own);
  publish(tile, own);
  for (int i = (int)threadIdx.x; i < size; i += THREADS) {
    put(task, to, lane_start + offset + i, lane_start, tile, i);
  }
}

} // namespace

kiln_status kiln_cuda_merge_sort(kiln_device *device, const kiln_sorting &task) {
  const unsigned pieces = (unsigned)kiln_ceil_div(task.span, TILE);
  const int team = (int)kiln_min(THREADS, kiln_ceil_div(task.span, ITEMS));
  const unsigned blocks = (unsigned)kiln_ceil_div(task.lanes, THREADS / team) * pieces;
  const size_t count = (size_t)(task.lanes * task.span);
  kiln_temporary memory[2] = {kiln_temporary(device), kiln_temporary(device)};
  items buffers[2] = {};
  for (unsigned i = 0; i < 2 && pieces > i + 1; i++) {
    KILN_TRY(memory[i].allocate(count * (sizeof(uint64_t) + sizeof(uint32_t))));
    buffers[i] = {memory[i].as<uint64_t>(), (uint32_t *)(memory[i].as<uint64_t>() + count)};
  }
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  sort_tiles<<<blocks, THREADS, 0, stream>>>(task, buffers[0], team, pieces);
  for (int width = TILE, from = 0; width < task.span; width *= 2, from = 1 - from) {
    const items to = 2 * width < task.span ? buffers[1 - from] : items{};
    merge_runs<<<blocks, THREADS, 0, stream>>>(task, buffers[from], to, width, pieces);
  }
  return kiln_cuda_status(cudaGetLastError());
}
