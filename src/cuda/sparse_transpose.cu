/* Transposes a sparse matrix batch by batch. A stable sort puts a batch in order of rows, and each
 * row's entries then follow those from earlier batches. The work space is small whatever the
 * matrix. */
#include <cub/device/device_radix_sort.cuh>

#include "cuda/sparse.cuh"

namespace {

constexpr int64_t BATCH = 1 << 23;

struct batch {
  int32_t first, count;
  int32_t *columns, *numbers; /* Of each entry. */
  uint32_t *sorted_rows;
  int32_t *sorted_numbers;
  int32_t *shifts; /* For each row: from a place in the sorted batch to one in the result. */
};

constexpr int LABELS = 8; /* For each thread. */

__global__ void label_entries(const kiln_compressed matrix, const batch work) {
  const int first = (int)blockIdx.x * THREADS * LABELS;
  const int end = min(work.count, first + THREADS * LABELS);
  __shared__ int32_t outermost[2];
  if (threadIdx.x < 2) {
    outermost[threadIdx.x] = column_of(matrix, work.first + (threadIdx.x == 0 ? first : end - 1));
  }
  __syncthreads();
  for (int i = first + (int)threadIdx.x; i < end; i += THREADS) {
    work.columns[i] =
        first_above(matrix.starts, outermost[0], outermost[1] + 1, work.first + i) - 1;
    work.numbers[i] = i;
  }
}

__global__ void find_shifts(const int32_t *cursors, const batch work) {
  const int i = (int)thread_index();
  if (i >= work.count) return;
  const uint32_t row = work.sorted_rows[i];
  if (i == 0 || work.sorted_rows[i - 1] != row) work.shifts[row] = cursors[row] - i;
}

template <class Word>
__global__ void place_entries(const kiln_sparse_transposition task, const batch work) {
  const int i = (int)thread_index();
  if (i >= work.count) return;
  const uint32_t row = work.sorted_rows[i];
  const int32_t number = work.sorted_numbers[i], place = work.shifts[row] + i;
  const int32_t column = work.columns[number];
  const Word value = ((const Word *)task.matrix.values)[work.first + number];
  task.entry_rows[place] = column;
  ((Word *)task.values)[place] = value;
  if (i == work.count - 1 || work.sorted_rows[i + 1] != row) task.cursors[row] = place + 1;
}

cudaError_t sort_batch(const kiln_compressed &matrix, const batch &work, void *room, size_t &bytes,
                       cudaStream_t stream) {
  int bits = 1;
  while ((int64_t)1 << bits < matrix.rows) bits++;
  return cub::DeviceRadixSort::SortPairs(
      room, bytes, (const uint32_t *)matrix.entry_rows + work.first, work.sorted_rows, work.numbers,
      work.sorted_numbers, work.count, 0, bits, stream);
}

kiln_status transpose_batch(kiln_device *device, const kiln_sparse_transposition &task,
                            const batch &work) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  size_t bytes = 0;
  KILN_TRY_CUDA(sort_batch(task.matrix, work, nullptr, bytes, stream));
  kiln_temporary room(device);
  KILN_TRY(room.allocate(bytes));
  const unsigned blocks = blocks_for(work.count);
  label_entries<<<(unsigned)kiln_ceil_div(blocks, LABELS), THREADS, 0, stream>>>(task.matrix, work);
  KILN_TRY_CUDA(sort_batch(task.matrix, work, room.as<void>(), bytes, stream));
  find_shifts<<<blocks, THREADS, 0, stream>>>(task.cursors, work);
  if (task.matrix.type == KILN_DOUBLE) {
    place_entries<uint64_t><<<blocks, THREADS, 0, stream>>>(task, work);
  } else {
    place_entries<uint32_t><<<blocks, THREADS, 0, stream>>>(task, work);
  }
  return kiln_cuda_status(cudaGetLastError());
}

} // namespace

kiln_status kiln_cuda_transpose_sparse(kiln_device *device, const kiln_sparse_transposition *task) {
  const int64_t entries = task->matrix.entries, size = kiln_min(entries, BATCH);
  kiln_temporary room(device);
  KILN_TRY(room.allocate((size_t)(4 * size + task->matrix.rows) * sizeof(int32_t)));
  int32_t *words = room.as<int32_t>();
  batch work = {
      0, 0, words, words + size, (uint32_t *)words + 2 * size, words + 3 * size, words + 4 * size};
  for (int64_t first = 0; first < entries; first += size) {
    work.first = (int32_t)first;
    work.count = (int32_t)kiln_min(size, entries - first);
    KILN_TRY(transpose_batch(device, *task, work));
  }
  return KILN_OK;
}
