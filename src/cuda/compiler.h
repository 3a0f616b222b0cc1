/* Turns a signature into machine code, through the cache and NVRTC. */
#ifndef KILN_COMPILER_H
#define KILN_COMPILER_H

#include "cuda/codegen.h"

typedef struct {
  kiln_signature signature;
  int architecture;
  char cache_directory[4096]; /* Empty for no cache. */

  char *cubin; /* The caller frees it. Null on failure. */
  char failure[768];
  bool was_cached;
  double seconds;
} kiln_compile_job;

/* Touches nothing but the job and the cache, so any thread may run it. */
void kiln_compile(kiln_compile_job *job);

#endif
