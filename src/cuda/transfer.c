/* Transfers through pinned chunks. One thread's memcpy is several times slower than the bus, so
 * several threads move an array, each claiming the next piece as it is ready for one. */
#include <stdatomic.h>

#include "core/process.h"
#include "cuda/gpu.h"

enum {
  CHUNK = 1 << 20,       /* A thread's two fit in its level 2 cache. */
  LARGE_PIECE = 2 << 20, /* A huge page, so that only one thread faults each in. */
  SMALL_PIECE = 512 << 10,
  SMALL_UPLOAD = 64 << 10 /* The driver stages this much itself, without waiting. */
};

typedef struct {
  kiln_gpu *gpu;
  char *to;
  const char *from;
  int64_t bytes, piece_bytes;
  atomic_int_fast64_t unclaimed; /* Starts below 0, to align the pieces in host memory. */
  bool is_upload;
  cudaError_t errors[KILN_MAX_COPIERS];
} transfer;

/* A chunk, and the end of the piece that it lies in. */
typedef struct {
  int64_t at, bytes, piece_end;
} cursor;

/* Moves to a thread's next chunk. False when none is left. */
static bool advance(transfer *job, cursor *chunk) {
  chunk->at += chunk->bytes;
  if (chunk->at == chunk->piece_end) {
    const int64_t start = atomic_fetch_add(&job->unclaimed, job->piece_bytes);
    chunk->at = kiln_max(start, 0);
    chunk->piece_end = kiln_min(start + job->piece_bytes, job->bytes);
  }
  chunk->bytes = kiln_min(CHUNK, chunk->piece_end - chunk->at);
  return chunk->bytes > 0;
}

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

static char *pinned(const kiln_copier *copier, int slot) {
  return copier->chunks + (size_t)slot * CHUNK;
}

static cudaError_t upload_pieces(transfer *job, const kiln_copier *copier) {
  cursor chunk = {0};
  for (int slot = 0; advance(job, &chunk); slot = !slot) {
    RETURN_IF_ERROR(cudaEventSynchronize(copier->crossed[slot]));
    memcpy(pinned(copier, slot), job->from + chunk.at, (size_t)chunk.bytes);
    RETURN_IF_ERROR(cudaMemcpyAsync(job->to + chunk.at, pinned(copier, slot), (size_t)chunk.bytes,
                                    cudaMemcpyHostToDevice, job->gpu->stream));
    RETURN_IF_ERROR(cudaEventRecord(copier->crossed[slot], job->gpu->stream));
  }
  return cudaSuccess;
}

static cudaError_t download_pieces(transfer *job, const kiln_copier *copier) {
  cursor chunk = {0};
  bool has_more = true;
  for (int slot = 0; has_more; slot = !slot) {
    const cursor crossing = chunk;
    has_more = advance(job, &chunk);
    if (has_more) {
      RETURN_IF_ERROR(cudaMemcpyAsync(pinned(copier, slot), job->from + chunk.at,
                                      (size_t)chunk.bytes, cudaMemcpyDeviceToHost,
                                      job->gpu->stream));
      RETURN_IF_ERROR(cudaEventRecord(copier->crossed[slot], job->gpu->stream));
    }
    if (crossing.bytes == 0) continue;
    job->to[crossing.at] = 0; /* Takes a fresh page's fault while the chunk still crosses. */
    RETURN_IF_ERROR(cudaEventSynchronize(copier->crossed[!slot]));
    memcpy(job->to + crossing.at, pinned(copier, !slot), (size_t)crossing.bytes);
  }
  return cudaSuccess;
}

static void run_copier(void *context, int64_t number, int thread) {
  (void)thread;
  transfer *job = context;
  kiln_copier *copier = &kiln_use_gpu(&job->gpu->device)->copiers[number];
  cudaError_t error = prepare(copier);
  if (error == cudaSuccess) error = (job->is_upload ? upload_pieces : download_pieces)(job, copier);
  job->errors[number] = error;
}

static kiln_status move(kiln_device *device, void *to, const void *from, size_t bytes,
                        bool is_upload) {
  transfer job = {.gpu = (kiln_gpu *)device, .to = to, .from = from, .bytes = (int64_t)bytes};
  job.is_upload = is_upload;
  const int64_t threads = kiln_min(kiln_threads(), KILN_MAX_COPIERS);
  job.piece_bytes = job.bytes >= threads * LARGE_PIECE ? LARGE_PIECE : SMALL_PIECE;
  const uintptr_t host = (uintptr_t)(is_upload ? from : to);
  atomic_init(&job.unclaimed, job.piece_bytes == SMALL_PIECE ? 0 : -(int64_t)(host % LARGE_PIECE));
  const int copiers = (int)kiln_min(threads, kiln_ceil_div(job.bytes, job.piece_bytes));
  kiln_parallel(copiers, copiers, run_copier, &job);
  for (int number = 0; number < copiers; number++) KILN_TRY_CUDA(job.errors[number]);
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
