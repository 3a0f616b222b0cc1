#include "cpu/blas_threads.h"

#include <stddef.h>

#ifdef __ELF__

/* Null with any other BLAS. */
int openblas_get_parallel(void) __attribute__((weak));
int openblas_get_num_threads(void) __attribute__((weak));
void openblas_set_num_threads(int threads) __attribute__((weak));

enum { SEQUENTIAL, OWN_THREADS }; /* Or else OpenMP's, which are kiln's too. */

static int openblas_threading(void) {
  return openblas_get_parallel != NULL ? openblas_get_parallel() : SEQUENTIAL;
}

void kiln_note_blas_call(double multiplications) {
  const double least_threaded = 1e5;
  if (multiplications >= least_threaded && openblas_threading() == OWN_THREADS &&
      openblas_get_num_threads() > 1) {
    kiln_note_spinning_threads();
  }
}

int kiln_swap_blas_threads(int threads) {
  if (openblas_threading() == SEQUENTIAL) return 0;
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(threads);
  return before;
}

/* Only a threaded OpenBLAS is known to be safe in several threads at once, and its own threads
 * must then rest. Any other BLAS gets one task at a time. */
void kiln_parallel_blas(int threads, int64_t tasks, kiln_task task, void *context) {
  if (threads == 1 || openblas_threading() == SEQUENTIAL) {
    kiln_parallel(1, tasks, task, context);
    return;
  }
  const int own_threads = kiln_swap_blas_threads(1);
  kiln_parallel(threads, tasks, task, context);
  kiln_swap_blas_threads(own_threads);
}

#else

void kiln_note_blas_call(double multiplications) { (void)multiplications; }

int kiln_swap_blas_threads(int threads) {
  (void)threads;
  return 0;
}

void kiln_parallel_blas(int threads, int64_t tasks, kiln_task task, void *context) {
  (void)threads;
  kiln_parallel(1, tasks, task, context);
}

#endif
