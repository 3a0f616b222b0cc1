/* Chooses a sort; and ranks, binary searches and hash tables. */
#include "core/lookup.h"
#include "core/ranks.h"
#include "cuda/sort.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int RANKED = 16; /* By one thread, which finds the ends of a tie once for all of them. */

unsigned blocks_for(int64_t count, int64_t each) {
  return (unsigned)kiln_ceil_div(count, each * THREADS);
}

__device__ __forceinline__ int64_t first_of_thread(int64_t each) {
  return blockIdx.x * each * THREADS + threadIdx.x;
}

__global__ void __launch_bounds__(THREADS) rank_places(const kiln_ranking task) {
  const int64_t first = first_of_thread(RANKED), count = task.lanes * task.span;
  const int64_t end = first + RANKED * THREADS;
  kiln_rank_places(&task, first, end < count ? end : count, THREADS);
}

__global__ void __launch_bounds__(THREADS) search_values(const kiln_search task) {
  kiln_search_batch(&task, first_of_thread(KILN_SEARCH_BATCH), THREADS, task.is_strict);
}

__global__ void __launch_bounds__(THREADS) enter_rows(const kiln_matching task) {
  const int64_t turn = first_of_thread(1), row = kiln_row_of_turn(&task, turn);
  if (turn < task.table.count) kiln_enter_row(&task, row, kiln_home_slot(&task, &task.table, row));
}

__global__ void __launch_bounds__(THREADS) find_rows(const kiln_matching task) {
  const int64_t row = first_of_thread(1);
  if (row >= task.sought.count) return;
  if (task.is_own_table) {
    kiln_find_own_row(&task, row);
  } else {
    kiln_find_row(&task, row, kiln_home_slot(&task, &task.sought, row));
  }
}

/* The radix sort makes fewer passes, but launches and waits for each lane. */
bool suits_radix_sort(const kiln_sorting &task) {
  return task.span >= kiln_min(task.lanes << 18, 1 << 22);
}

} // namespace

kiln_status kiln_cuda_sort(kiln_device *device, const kiln_sorting *task) {
  if (!suits_radix_sort(*task)) return kiln_cuda_merge_sort(device, *task);
  const size_t size = kiln_type_size(task->type);
  const size_t out_size = task->gives_positions ? sizeof(int32_t) : size;
  for (int64_t first = 0; first < task->lanes * task->span; first += task->span) {
    kiln_sorting lane = *task;
    lane.lanes = 1;
    lane.values = (const char *)task->values + (size_t)first * size;
    lane.out = (char *)task->out + (size_t)first * out_size;
    KILN_TRY(kiln_cuda_radix_sort(device, lane));
  }
  return KILN_OK;
}

kiln_status kiln_cuda_rank(kiln_device *device, const kiln_ranking *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  rank_places<<<blocks_for(task->lanes * task->span, RANKED), THREADS, 0, stream>>>(*task);
  return kiln_cuda_status(cudaGetLastError());
}

kiln_status kiln_cuda_search(kiln_device *device, const kiln_search *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  search_values<<<blocks_for(task->count, KILN_SEARCH_BATCH), THREADS, 0, stream>>>(*task);
  return kiln_cuda_status(cudaGetLastError());
}

kiln_status kiln_cuda_match(kiln_device *device, const kiln_matching *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  const size_t bytes = (size_t)task->slot_count * sizeof *task->slots;
  KILN_TRY_CUDA(cudaMemsetAsync(task->slots, 0, bytes, stream));
  enter_rows<<<blocks_for(task->table.count, 1), THREADS, 0, stream>>>(*task);
  find_rows<<<blocks_for(task->sought.count, 1), THREADS, 0, stream>>>(*task);
  return kiln_cuda_status(cudaGetLastError());
}
