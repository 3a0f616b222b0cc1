/* Facts about this process: its threads, its clock, and whether it is a forked child. */
#ifndef KILN_PROCESS_H
#define KILN_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

void kiln_process_init(void);

/* A forked child must use neither CUDA nor OpenMP: the first fails there, the second can hang. */
bool kiln_is_forked(void);

int kiln_threads(void);
void kiln_set_threads(int threads);

/* How many threads `work` repays, in the unit of the operation table; at most `tasks`. */
int kiln_threads_for(double work, int64_t tasks);

/* Says that another library's threads will now spin on the cores for a while. */
void kiln_note_spinning_threads(void);

/* Seconds from an arbitrary start. */
double kiln_now(void);

/* Calls task(context, i, thread) for each i below `tasks`, with thread < `threads`. Each thread
 * gets one run of neighbouring tasks. */
typedef void (*kiln_task)(void *context, int64_t task, int thread);
void kiln_parallel(int threads, int64_t tasks, kiln_task task, void *context);

static inline int64_t kiln_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t kiln_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t kiln_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

#endif
