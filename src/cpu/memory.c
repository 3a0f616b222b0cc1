/* Host memory for arrays. Fresh pages cost a fault and a clearing each, which takes longer than
 * simple arithmetic on them, so large blocks are kept for reuse. */
#define _GNU_SOURCE
#include <stdlib.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif

#include "core/process.h"
#include "core/transfer.h"
#include "cpu/cpu.h"

enum { LEAST_CACHED = 64 << 10, CACHE_SLOTS = 1024, COPY_CHUNK = 2 << 20 };

/* Oldest first. */
static struct {
  void *data;
  size_t bytes;
} cache[CACHE_SLOTS];
static int cached_count;
static size_t cached_bytes;

size_t kiln_cpu_capacity(void) {
#ifdef _WIN32
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return (size_t)status.ullTotalPhys;
#else
  return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
#endif
}

static void *take_cached(int slot) {
  void *data = cache[slot].data;
  cached_bytes -= cache[slot].bytes;
  memmove(&cache[slot], &cache[slot + 1], (size_t)(--cached_count - slot) * sizeof cache[0]);
  return data;
}

static void shrink_cache(size_t bytes) {
  while (cached_bytes > bytes || cached_count == CACHE_SLOTS) free(take_cached(0));
}

kiln_status kiln_cpu_allocate(kiln_device *device, size_t bytes, void **data) {
  (void)device;
  if (bytes >= LEAST_CACHED) {
    for (int slot = cached_count - 1; slot >= 0; slot--) {
      if (cache[slot].bytes != bytes) continue;
      *data = take_cached(slot);
      return KILN_OK;
    }
    /* Blocks of other sizes make way, so that the cache never raises the peak. */
    shrink_cache(cached_bytes > bytes ? cached_bytes - bytes : 0);
  }
  *data = malloc(bytes);
  if (*data == NULL) return KILN_ERROR_MEMORY;
  kiln_advise_fresh(*data, bytes);
  return KILN_OK;
}

void kiln_cpu_release(kiln_device *device, void *data, size_t bytes) {
  if (bytes < LEAST_CACHED || bytes > device->garbage_limit) {
    free(data);
    return;
  }
  shrink_cache(device->garbage_limit - bytes);
  cache[cached_count].data = data;
  cache[cached_count++].bytes = bytes;
  cached_bytes += bytes;
}

void kiln_cpu_trim(kiln_device *device) {
  (void)device;
  shrink_cache(0);
}

typedef struct {
  char *to;
  const char *from;
  int64_t bytes;
} copy_job;

static void copy_chunk(void *context, int64_t chunk, int thread) {
  (void)thread;
  const copy_job *job = context;
  const int64_t start = chunk * COPY_CHUNK;
  memcpy(job->to + start, job->from + start, (size_t)kiln_min(COPY_CHUNK, job->bytes - start));
}

kiln_status kiln_cpu_copy(kiln_device *device, void *to, const void *from, size_t bytes) {
  (void)device;
  copy_job job = {to, from, (int64_t)bytes};
  const int64_t chunks = kiln_ceil_div(job.bytes, COPY_CHUNK);
  kiln_parallel(chunks > 1 ? kiln_threads() : 1, chunks, copy_chunk, &job);
  return KILN_OK;
}
