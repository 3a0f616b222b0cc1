/* Runs a register program over one cache-sized block at a time. */
#ifndef KILN_CPU_INTERPRETER_H
#define KILN_CPU_INTERPRETER_H

#include "core/backend.h"
#include "core/process.h"
#include "cpu/simd.h"

enum { KILN_TILE = 8192 };

/* One thread's memory. */
typedef struct {
  /* The padding staggers the registers across cache sets. */
  _Alignas(64) double registers[KILN_MAX_REGISTERS][KILN_BLOCK + 8];
  double tile[KILN_TILE];
  kiln_lanes lanes;
  const kiln_program *program;
  const kiln_simd *simd;
  uint32_t flags;
} kiln_worker;

/* Computes `count` elements, at most KILN_BLOCK, from `first` on. The result is in `out` if that
 * is not null, and otherwise valid until the next call. */
const double *kiln_run_block(kiln_worker *worker, int64_t first, int count, double *out);

/* Runs the tasks of a pass over `elements` values, on as many threads as that repays, and gathers
 * their flags. */
typedef void (*kiln_worker_task)(const void *pass, int64_t task, kiln_worker *worker);
kiln_status kiln_run_tasks(const kiln_program *program, int64_t elements, int64_t tasks,
                           kiln_worker_task task, const void *pass, uint32_t *flags);

#endif
