/* Seeks each point's best centre from differences: for all points, or those that a screen left. */
#include <float.h>

#include "cuda/centres.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int POINTS = 2, CENTRES = 4; /* What a thread scores together. */
constexpr int COLUMNS = 4;             /* So many are loaded before the first is used. */

template <int DEPTH>
__device__ __forceinline__ void add_columns(const kiln_centre_task &task, int64_t column,
                                            const int (&rows)[POINTS], const int (&at)[CENTRES],
                                            double (&scores)[POINTS][CENTRES]) {
  double values[DEPTH][POINTS], centres[DEPTH][CENTRES];
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
    const double *from = task.points.values + (column + k) * task.points.stride;
#pragma unroll
    for (int i = 0; i < POINTS; i++) values[k][i] = __ldg(from + rows[i]);
#pragma unroll
    for (int j = 0; j < CENTRES; j++)
      centres[k][j] = __ldg(task.centres + (column + k) * task.count + at[j]);
  }
#pragma unroll
  for (int n = 0; n < DEPTH * POINTS * CENTRES; n++) {
    const int k = n / (POINTS * CENTRES), i = n / CENTRES % POINTS, j = n % CENTRES;
    const double gap = values[k][i] - centres[k][j];
    scores[i][j] += gap * gap;
  }
}

/* Scores the centres `first`, `first + step` and so on. */
__device__ __forceinline__ void take_centres(const kiln_centre_task &task,
                                             const int (&rows)[POINTS], const int (&own)[POINTS],
                                             int64_t first, int step,
                                             centre_lead<double> (&leads)[POINTS]) {
  int at[CENTRES];
  double scores[POINTS][CENTRES] = {};
#pragma unroll
  for (int j = 0; j < CENTRES; j++)
    at[j] = first + j * step < task.count ? (int)first + j * step : 0;
  int64_t column = 0;
#pragma unroll 1
  for (; column + COLUMNS <= task.points.columns; column += COLUMNS) {
    add_columns<COLUMNS>(task, column, rows, at, scores);
  }
#pragma unroll 1
  for (; column < task.points.columns; column++) add_columns<1>(task, column, rows, at, scores);
#pragma unroll
  for (int j = 0; j < CENTRES; j++) {
    if (first + j * step >= task.count) break;
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
      if (own[i] >= 0)
        scores[i][j] *= __ldg((at[j] == own[i] ? task.leaving : task.joining) + at[j]);
      if (scores[i][j] < leads[i].second) leads[i].take(scores[i][j], at[j]);
    }
  }
}

__device__ __forceinline__ void finish(const kiln_centre_task &task, int row,
                                       const centre_lead<double> &lead) {
  const double gap = lead.second - lead.best;
  lead.put(task, row, (float)(gap * task.unit * task.unit));
  if (task.slack == 0 || lead.second == KILN_INF) return;
  const double rounding = 2 * DBL_EPSILON * (double)(task.points.columns + 4) * lead.second;
  if (gap <= 2 * task.slack * sqrt(lead.second) + rounding) *task.is_close = 1;
}

/* A team of lanes shares out the centres of its points. */
__global__ void __launch_bounds__(THREADS, 4)
    seek_by_differences(const kiln_centre_task task, const open_rows open, int team_shift) {
  const kiln_cloud &points = task.points;
  const int team = 1 << team_shift, member = (int)threadIdx.x & (team - 1);
  const int teams = THREADS >> team_shift;
  const int64_t count = open.rows != nullptr ? *open.count : points.rows;
  for (int64_t base = (int64_t)blockIdx.x * teams * POINTS; base < count;
       base += (int64_t)gridDim.x * teams * POINTS) {
    const int64_t first_item = base + (threadIdx.x >> team_shift);
    int rows[POINTS], own[POINTS];
    centre_lead<double> leads[POINTS];
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
      const int64_t item = first_item + i * teams < count ? first_item + i * teams : base;
      rows[i] = open.rows != nullptr ? open.rows[item] : (int)item;
      own[i] = points.clusters != nullptr ? points.clusters[rows[i]] - 1 : -1;
      leads[i] = {KILN_INF, KILN_INF, 0, 0};
      /* A scattered row would wait for memory again at every few columns. */
      for (int64_t k = member; open.rows != nullptr && k < points.columns; k += team) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(points.values + k * points.stride + rows[i]));
      }
    }
    for (int64_t first = member; first < task.count; first += CENTRES * team) {
      take_centres(task, rows, own, first, team, leads);
    }
#pragma unroll
    for (int i = 0; i < POINTS; i++) {
      leads[i].join(team);
      if (first_item + i * teams < count && member == 0) finish(task, rows[i], leads[i]);
    }
  }
}

/* A lone thread reads its point again for each few centres, which is cheap only if that is short.
 * And it takes many points to fill a GPU so. */
void launch(kiln_device *device, const kiln_centre_task &task, open_rows open) {
  const int64_t resident = 512 * (int64_t)attribute_of(device, cudaDevAttrMultiProcessorCount);
  const int64_t wanted =
      open.rows != nullptr || task.points.columns > 16 ? INT64_MAX : POINTS * resident;
  int shift = 0;
  while ((1 << shift) < WARP && (CENTRES << shift) < task.count &&
         task.points.rows << shift < wanted) {
    shift++;
  }
  const int64_t threads = kiln_min(kiln_ceil_div(task.points.rows, POINTS) << shift,
                                   (open.rows != nullptr ? 4 : 64) * resident);
  seek_by_differences<<<(unsigned)kiln_ceil_div(threads, THREADS), THREADS, 0,
                        kiln_use_gpu(device)->stream>>>(task, open, shift);
}

} // namespace

kiln_status kiln_cuda_seek_centres(kiln_device *device, const kiln_centre_task *task) {
  cudaStream_t stream = kiln_use_gpu(device)->stream;
  const size_t screen_bytes = kiln_cuda_screen_bytes(device, *task);
  if (screen_bytes == 0) {
    launch(device, *task, {nullptr, nullptr});
    return kiln_cuda_status(cudaGetLastError());
  }
  const size_t bytes = screen_bytes + (size_t)(task->points.rows + 1) * sizeof(int32_t);
  void *memory = nullptr;
  KILN_TRY(kiln_allocate(device, bytes, &memory));
  int32_t *words = (int32_t *)((char *)memory + screen_bytes);
  const cudaError_t error = cudaMemsetAsync(words, 0, sizeof *words, stream);
  if (error == cudaSuccess) {
    kiln_cuda_screen_centres(*task, memory, {words, words + 1}, stream);
    launch(device, *task, {words, words + 1});
  }
  kiln_release(device, memory, bytes);
  return kiln_cuda_status(error != cudaSuccess ? error : cudaGetLastError());
}
