#include "cuda/compiler.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/process.h"
#include "cuda/cache.h"
#include "cuda/libraries.h"

#include "cuda/embedded_headers.inc"

enum { HEADER_COUNT = sizeof kiln_header_names / sizeof kiln_header_names[0], OPTION_COUNT = 4 };

static uint64_t hash_texts(uint64_t hash, const char *const *texts, int count) {
  for (int i = 0; i < count; i++) hash = kiln_hash(hash, texts[i], strlen(texts[i]) + 1);
  return hash;
}

static void keep_log(const kiln_nvrtc *nvrtc, void *program, kiln_compile_job *job) {
  size_t size = 0;
  char *log = nvrtc->log_size(program, &size) == 0 ? malloc(size) : NULL;
  if (log != NULL && nvrtc->log(program, log) == 0) {
    (void)snprintf(job->failure, sizeof job->failure, "NVRTC failed: %s", log);
  }
  free(log);
}

/* Returns the size of job->cubin. */
static size_t run_nvrtc(const kiln_nvrtc *nvrtc, const char *source, const char *const *options,
                        kiln_compile_job *job) {
  void *program = NULL;
  size_t size = 0;
  if (nvrtc->create(&program, source, "fused.cu", HEADER_COUNT, kiln_header_texts,
                    kiln_header_names) != 0) {
    return 0;
  }
  if (nvrtc->compile(program, OPTION_COUNT, options) != 0) {
    keep_log(nvrtc, program, job);
  } else if (nvrtc->cubin_size(program, &size) == 0) {
    job->cubin = malloc(size);
    if (job->cubin != NULL && nvrtc->cubin(program, job->cubin) != 0) {
      free(job->cubin);
      job->cubin = NULL;
    }
  }
  (void)nvrtc->destroy(&program);
  return size;
}

static void compile_source(const kiln_nvrtc *nvrtc, const char *source, kiln_compile_job *job) {
  /* Machine code for this very card: PTX from a toolkit newer than the driver would not load. */
  char target[32];
  (void)snprintf(target, sizeof target, "-arch=sm_%d", job->architecture);
  const char *const options[OPTION_COUNT] = {target, "--fmad=false", "-std=c++17", "-w"};
  int version[2] = {0, 0};
  (void)nvrtc->version(&version[0], &version[1]);
  uint64_t key = kiln_hash(KILN_HASH_START, version, sizeof version);
  key = hash_texts(key, options, OPTION_COUNT);
  key = hash_texts(key, kiln_header_texts, HEADER_COUNT);
  key = hash_texts(key, &source, 1);

  job->cubin = kiln_cache_read(job->cache_directory, key);
  job->was_cached = job->cubin != NULL;
  if (job->was_cached) return;
  const size_t size = run_nvrtc(nvrtc, source, options, job);
  if (job->cubin != NULL) kiln_cache_write(job->cache_directory, key, job->cubin, size);
}

void kiln_compile(kiln_compile_job *job) {
  const double started_at = kiln_now();
  const kiln_nvrtc *nvrtc = kiln_load_nvrtc();
  job->cubin = NULL;
  (void)snprintf(job->failure, sizeof job->failure, "%s",
                 nvrtc->library.is_loaded ? "NVRTC ran out of memory." : nvrtc->library.failure);
  char *source = nvrtc->library.is_loaded ? kiln_generate(&job->signature) : NULL;
  if (source != NULL) compile_source(nvrtc, source, job);
  free(source);
  job->seconds = kiln_now() - started_at;
}
