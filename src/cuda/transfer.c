/* Transfers through pinned chunks. One thread's memcpy is several times slower than the bus, so
 * each of several threads moves its own part of the array. */
#include "core/process.h"
#include "cuda/gpu.h"

enum {
  CHUNK = 1 << 20, /* A thread's two fit in its level 2 cache. */
  LEAST_PART = 512 << 10,
  SMALL_UPLOAD = 64 << 10 /* The driver stages this much itself, without waiting. */
};

typedef struct {
  kiln_gpu *gpu;
  char *to;
  const char *from;
  int64_t bytes, part_bytes;
  bool is_upload;
  cudaError_t errors[KILN_MAX_COPIERS];
} transfer;

/* Worker threads must not touch the shared failure message, so they pass on CUDA's own codes. */
#define RETURN_IF_ERROR(call)                                                                      \
  do {                                                                                             \
    const cudaError_t error = (call);                                                              \
    if (error != cudaSuccess) return error;                                                        \
  } while (0)

static cudaError_t prepare(kiln_copier *copier) {
  for (int slot = 0; slot < 2; slot++) {
    if (copier->crossed[slot] != NULL) continue;
    RETURN_IF_ERROR(cudaEventCreateWithFlags(&copier->crossed[slot], cudaEventDisableTiming));
  }
  if (copier->chunks != NULL) return cudaSuccess;
  return cudaHostAlloc((void **)&copier->chunks, 2 * (size_t)CHUNK, cudaHostAllocDefault);
}

static cudaError_t upload_part(const transfer *job, kiln_copier *copier, int64_t at, int64_t end) {
  for (int slot = 0; at < end; at += CHUNK, slot = !slot) {
    const size_t bytes = (size_t)kiln_min(CHUNK, end - at);
    char *chunk = copier->chunks + (size_t)slot * CHUNK;
    RETURN_IF_ERROR(cudaEventSynchronize(copier->crossed[slot]));
    memcpy(chunk, job->from + at, bytes);
    RETURN_IF_ERROR(
        cudaMemcpyAsync(job->to + at, chunk, bytes, cudaMemcpyHostToDevice, job->gpu->stream));
    RETURN_IF_ERROR(cudaEventRecord(copier->crossed[slot], job->gpu->stream));
  }
  return cudaSuccess;
}

static cudaError_t download_part(const transfer *job, kiln_copier *copier, int64_t start,
                                 int64_t end) {
  int slot = 0;
  for (int64_t at = start; at < end + CHUNK; at += CHUNK, slot = !slot) {
    if (at < end) {
      RETURN_IF_ERROR(cudaMemcpyAsync(copier->chunks + (size_t)slot * CHUNK, job->from + at,
                                      (size_t)kiln_min(CHUNK, end - at), cudaMemcpyDeviceToHost,
                                      job->gpu->stream));
      RETURN_IF_ERROR(cudaEventRecord(copier->crossed[slot], job->gpu->stream));
    }
    if (at == start) continue;
    const int64_t previous = at - CHUNK;
    RETURN_IF_ERROR(cudaEventSynchronize(copier->crossed[!slot]));
    memcpy(job->to + previous, copier->chunks + (size_t)!slot * CHUNK,
           (size_t)kiln_min(CHUNK, end - previous));
  }
  return cudaSuccess;
}

static void move_part(void *context, int64_t part, int thread) {
  (void)thread;
  transfer *job = context;
  kiln_copier *copier = &kiln_use_gpu(&job->gpu->device)->copiers[part];
  const int64_t start = part * job->part_bytes;
  const int64_t end = kiln_min(start + job->part_bytes, job->bytes);
  cudaError_t error = prepare(copier);
  if (error == cudaSuccess) {
    error = (job->is_upload ? upload_part : download_part)(job, copier, start, end);
  }
  job->errors[part] = error;
}

static kiln_status move(kiln_device *device, void *to, const void *from, size_t bytes,
                        bool is_upload) {
  transfer job = {(kiln_gpu *)device, to, from, (int64_t)bytes, 0, is_upload, {cudaSuccess}};
  const int64_t threads = kiln_min(kiln_threads(), KILN_MAX_COPIERS);
  job.part_bytes = kiln_ceil_div(kiln_ceil_div(job.bytes, threads), LEAST_PART) * LEAST_PART;
  const int parts = (int)kiln_ceil_div(job.bytes, job.part_bytes);
  kiln_parallel(parts, parts, move_part, &job);
  for (int part = 0; part < parts; part++) KILN_TRY_CUDA(job.errors[part]);
  return KILN_OK;
}

kiln_status kiln_cuda_upload(kiln_device *device, void *to, const void *from, size_t bytes) {
  if (bytes > SMALL_UPLOAD) return move(device, to, from, bytes, true);
  return kiln_cuda_status(
      cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, kiln_use_gpu(device)->stream));
}

kiln_status kiln_cuda_download(kiln_device *device, void *to, const void *from, size_t bytes) {
  return move(device, to, from, bytes, false);
}
