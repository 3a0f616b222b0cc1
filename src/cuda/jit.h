/* Decides which programs get a kernel of their own, and compiles them in the background. */
#ifndef KILN_JIT_H
#define KILN_JIT_H

#include "cuda/codegen.h"
#include "cuda/gpu.h"
#include "cuda/launch.h"

/* Notes a run over `count` elements, and gives the program's kernel, or null if the interpreter
 * is to run it. */
kiln_status kiln_find_compiled(kiln_gpu *gpu, const kiln_program *program, kiln_kernel_kind kind,
                               int64_t count, void **function);

kiln_status kiln_launch_compiled(const kiln_gpu *gpu, void *function, kiln_launch *launch,
                                 unsigned blocks);

#endif
