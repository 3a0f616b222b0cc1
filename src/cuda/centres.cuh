/* What the two searches for centres share. */
#ifndef KILN_CENTRES_CUH
#define KILN_CENTRES_CUH

extern "C" {
#include "core/pool.h"
#include "core/process.h"
}
#include "core/centre_tasks.h"
#include "cuda/threads.cuh"

/* The two least scores so far, and their centres from 0. */
template <class Score> struct centre_lead {
  Score best, second;
  int best_at, second_at;

  /* Of equal scores, the first centre leads. */
  __device__ __forceinline__ void take(Score score, int at) {
    const bool is_best = score < best || (score == best && at < best_at);
    const bool is_second = score < second || (score == second && at < second_at);
    second = is_best ? best : is_second ? score : second;
    second_at = is_best ? best_at : is_second ? at : second_at;
    best = is_best ? score : best;
    best_at = is_best ? at : best_at;
  }

  /* Each `team` of neighbouring lanes comes to one lead. The whole warp must come here. */
  __device__ __forceinline__ void join(int team) {
    for (int gap = 1; gap < team; gap *= 2) {
      const centre_lead other = {__shfl_xor_sync(~0u, best, gap), __shfl_xor_sync(~0u, second, gap),
                                 __shfl_xor_sync(~0u, best_at, gap),
                                 __shfl_xor_sync(~0u, second_at, gap)};
      take(other.best, other.best_at);
      take(other.second, other.second_at);
    }
  }

  /* `margin` is the best score's lead, in the task's unit. */
  __device__ __forceinline__ void put(const kiln_centre_task &task, int64_t row,
                                      float margin) const {
    const bool stays = task.points.clusters != nullptr && task.points.clusters[row] == best_at + 1;
    task.chosen[row] = (stays ? second_at : best_at) + 1;
    if (task.margins != nullptr) task.margins[row] = stays ? __float_as_int(margin) : -1;
  }
};

/* The rows that a screen could not decide, in any order. */
struct open_rows {
  int32_t *count, *rows;
};

/* The memory that a screen needs beside the open rows; 0 where there is none, or it would not pay.
 */
size_t kiln_cuda_screen_bytes(kiln_device *device, const kiln_centre_task &task);
void kiln_cuda_screen_centres(const kiln_centre_task &task, void *memory, open_rows open,
                              cudaStream_t stream);

#endif
