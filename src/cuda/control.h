/* What the entry layer may ask of the CUDA back end, beside its primitives. Needs no CUDA header.
 * A build without CUDA gets the answers of cpu/no_cuda.c. */
#ifndef KILN_CUDA_CONTROL_H
#define KILN_CUDA_CONTROL_H

#include "core/backend.h"

typedef enum {
  KILN_EXECUTOR_AUTO,
  KILN_EXECUTOR_INTERPRETER,
  KILN_EXECUTOR_COMPILED /* Waits for the compiler, and fails if that does. */
} kiln_executor;

typedef struct {
  const char *compiler, *architectures;                     /* Null in a build without CUDA. */
  int runtime_version, driver_version;                      /* 13000 for 13.0; 0 for none. */
  const char *nvrtc, *cublas, *cufft, *cusolver, *cusparse; /* "found", or why not. */
} kiln_cuda_report;

kiln_cuda_report kiln_cuda_describe(void);

/* Fails, with the reason and the fix, where no GPU can be used. */
kiln_status kiln_cuda_count(int *count);

typedef struct {
  char name[256];
  int architecture; /* 90 for sm_90. */
  size_t capacity;
} kiln_gpu_identity;

kiln_status kiln_cuda_identify(int ordinal, kiln_gpu_identity *identity);

void kiln_cuda_set_executor(kiln_executor executor);
void kiln_cuda_set_cache(const char *directory);

/* Compiles each kind of pass for a program. Needs no GPU. */
kiln_status kiln_cuda_try_compiling(const kiln_program *program, int architecture);

/* Waits for the background compiler, which must not outlive the process's libraries. */
void kiln_cuda_quiesce(void);

#endif
