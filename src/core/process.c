#define _GNU_SOURCE
#include "core/process.h"

#include <time.h>
#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

static bool is_forked;
static int thread_count = 1;
static double spinning_until;

#ifndef _WIN32
static void note_fork(void) { is_forked = true; }
#endif

void kiln_process_init(void) {
#ifndef _WIN32
  (void)pthread_atfork(NULL, NULL, note_fork);
#endif
#ifdef _OPENMP
  kiln_set_threads(omp_get_max_threads());
#endif
}

bool kiln_is_forked(void) { return is_forked; }

int kiln_threads(void) { return kiln_is_forked() ? 1 : thread_count; }

void kiln_note_spinning_threads(void) { spinning_until = kiln_now() + 0.1; }

/* Waking a thread takes about as long as this much work. Beside spinning threads, two of OpenMP's
 * may share a core, and then each waits out the other's time slice. */
static double waking_cost(void) {
  if (spinning_until > 0 && kiln_now() > spinning_until) spinning_until = 0;
  return spinning_until > 0 ? 3e7 : 6e5;
}

int kiln_threads_for(double work, int64_t tasks) {
  const double repaid = work / waking_cost();
  const int64_t most = kiln_max(1, kiln_min(tasks, kiln_threads()));
  return (int)(repaid < 2 ? 1 : repaid < (double)most ? (int64_t)repaid : most);
}

void kiln_set_threads(int threads) {
#ifdef _OPENMP
  thread_count = (int)kiln_max(1, kiln_min(threads, omp_get_thread_limit()));
#else
  (void)threads;
#endif
}

double kiln_now(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void kiln_parallel(int threads, int64_t tasks, kiln_task task, void *context) {
#ifdef _OPENMP
  if (threads > 1 && tasks > 1) {
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t i = 0; i < tasks; i++) task(context, i, omp_get_thread_num());
    return;
  }
#else
  (void)threads;
#endif
  for (int64_t i = 0; i < tasks; i++) task(context, i, 0);
}
