/* Seeks each point's best centre from differences: for all points, or those that a screen left. */
#include <float.h>

#include "cuda/centres.cuh"

namespace {

constexpr int THREADS = 256;
constexpr int ABREAST = 4; /* Centres that a thread scores together. */

/* Scores the centres `first`, `first + step` and so on. */
__device__ __forceinline__ void take_centres(const kiln_centre_task &task, int64_t row, int own,
                                             int64_t first, int step, centre_lead<double> &lead) {
  const double *point = task.points.values + row, *centres = task.centres;
  int at[ABREAST];
  double scores[ABREAST] = {};
#pragma unroll
  for (int j = 0; j < ABREAST; j++)
    at[j] = first + j * step < task.count ? (int)first + j * step : 0;
#pragma unroll 8
  for (int k = 0; k < (int)task.points.columns; k++) {
    const double value = __ldg(point + k * task.points.stride);
#pragma unroll
    for (int j = 0; j < ABREAST; j++) {
      const double gap = value - __ldg(centres + k * task.count + at[j]);
      scores[j] += gap * gap;
    }
  }
#pragma unroll
  for (int j = 0; j < ABREAST; j++) {
    if (first + j * step >= task.count) break;
    if (own >= 0) scores[j] *= __ldg((at[j] == own ? task.leaving : task.joining) + at[j]);
    if (scores[j] < lead.second) lead.take(scores[j], at[j]);
  }
}

/* A team of lanes shares out the centres of one point. */
__global__ void __launch_bounds__(THREADS)
    seek_by_differences(const kiln_centre_task task, const open_rows open, int team_shift) {
  const int team = 1 << team_shift, member = (int)threadIdx.x & (team - 1);
  const int64_t count = open.rows != nullptr ? *open.count : task.points.rows;
  for (int64_t base = (int64_t)blockIdx.x * THREADS; base >> team_shift < count;
       base += (int64_t)gridDim.x * THREADS) {
    const int64_t item = (base + threadIdx.x) >> team_shift;
    const int64_t row = item >= count ? 0 : open.rows != nullptr ? open.rows[item] : item;
    const int own = task.points.clusters != nullptr ? task.points.clusters[row] - 1 : -1;
    centre_lead<double> lead = {KILN_INF, KILN_INF, 0, 0};
    for (int64_t first = member; item < count && first < task.count; first += ABREAST * team) {
      take_centres(task, row, own, first, team, lead);
    }
    lead.join(team);
    if (item >= count || member > 0) continue;
    const double gap = lead.second - lead.best;
    lead.put(task, row, (float)(gap * task.unit * task.unit));
    if (task.slack == 0 || lead.second == KILN_INF) continue;
    const double rounding = 2 * DBL_EPSILON * (double)(task.points.columns + 4) * lead.second;
    if (gap <= 2 * task.slack * sqrt(lead.second) + rounding) *task.is_close = 1;
  }
}

/* A lone thread reads its point again for each few centres, which is cheap only if that is short.
 * And it takes many points to fill a GPU so. */
void launch(kiln_device *device, const kiln_centre_task &task, open_rows open) {
  const int64_t resident = 2048 * (int64_t)attribute_of(device, cudaDevAttrMultiProcessorCount);
  const int64_t wanted = open.rows != nullptr || task.points.columns > 16 ? INT64_MAX : resident;
  int shift = 0;
  while ((1 << shift) < WARP && (ABREAST << shift) < task.count &&
         task.points.rows << shift < wanted) {
    shift++;
  }
  const int64_t threads =
      kiln_min(task.points.rows << shift, (open.rows != nullptr ? 2 : 32) * resident);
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
