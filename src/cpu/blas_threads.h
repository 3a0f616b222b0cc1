/* Keeps the threads of R's BLAS and kiln's own out of each other's way. */
#ifndef KILN_BLAS_THREADS_H
#define KILN_BLAS_THREADS_H

#include "core/process.h"

/* Call this after a routine of BLAS or LAPACK that took about so many multiplications. */
void kiln_note_blas_call(double multiplications);

/* Sets how many threads a threaded OpenBLAS uses, and returns how many it did. 0 for any other. */
int kiln_swap_blas_threads(int threads);

/* kiln_parallel() for tasks that call BLAS or LAPACK. */
void kiln_parallel_blas(int threads, int64_t tasks, kiln_task task, void *context);

#endif
