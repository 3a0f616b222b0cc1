/* Host memory for arrays. */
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

enum { COPY_CHUNK = 2 << 20 };

size_t kiln_cpu_capacity(void) {
#ifdef _WIN32
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return (size_t)status.ullTotalPhys;
#else
  return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
#endif
}

kiln_status kiln_cpu_allocate(kiln_device *device, size_t bytes, void **data) {
  (void)device;
  *data = malloc(bytes);
  if (*data == NULL) return KILN_ERROR_MEMORY;
  kiln_advise_fresh(*data, bytes);
  return KILN_OK;
}

void kiln_cpu_release(kiln_device *device, void *data, size_t bytes) {
  (void)device, (void)bytes;
  free(data);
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
