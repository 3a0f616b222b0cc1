/* What a build without CUDA says when it is asked for a GPU. */
#include "config.h"
#include "cuda/control.h"

#ifndef KILN_HAVE_CUDA

kiln_cuda_report kiln_cuda_describe(void) { return (kiln_cuda_report){0}; }

static kiln_status fail_for_build(void) {
  return kiln_fail(KILN_ERROR_BACKEND,
                   "kiln was built without CUDA (%s).\n"
                   "To use a GPU, install the CUDA toolkit and then install kiln again.",
                   KILN_NO_CUDA_REASON);
}

kiln_status kiln_cuda_count(int *count) {
  *count = 0;
  return fail_for_build();
}

kiln_status kiln_cuda_open(int ordinal, kiln_device **device) {
  (void)ordinal;
  *device = NULL;
  return fail_for_build();
}

kiln_status kiln_cuda_identify(int ordinal, kiln_gpu_identity *identity) {
  (void)ordinal, (void)identity;
  return fail_for_build();
}

kiln_status kiln_cuda_try_compiling(const kiln_program *program, int architecture) {
  (void)program, (void)architecture;
  return fail_for_build();
}

void kiln_cuda_set_executor(kiln_executor executor) { (void)executor; }

void kiln_cuda_set_cache(const char *directory) { (void)directory; }

void kiln_cuda_quiesce(void) {}

#endif
