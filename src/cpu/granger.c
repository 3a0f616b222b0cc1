/* Granger tests. A thread takes whole problems. */
#include "core/granger_steps.h"
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"

enum { PADDING = 16 }; /* Keeps threads out of each other's cache lines. */

typedef struct {
  const kiln_granger_task *task;
  double *room;
  int64_t room_size;
} granger_job;

static void solve(void *context, int64_t problem, int thread) {
  const granger_job *job = context;
  double *room = job->room + thread * job->room_size;
  if (job->task->op == KILN_GRANGER_FIT) {
    kiln_fit_series(job->task, problem);
  } else if (job->task->op == KILN_GRANGER_TEST) {
    kiln_test_pair(job->task, problem, room, 1);
  } else {
    kiln_redo_test(job->task, problem, room);
  }
}

kiln_status kiln_cpu_granger(kiln_device *device, const kiln_granger_task *task) {
  const double size = (double)task->series.lag + 1;
  const double length = task->op == KILN_GRANGER_TEST ? size : (double)task->series.rows;
  const int threads =
      kiln_threads_for((double)task->problems * 16 * size * size * length, task->problems);
  granger_job job = {task, NULL, kiln_granger_room(task) + PADDING};
  const size_t bytes = (size_t)(threads * job.room_size) * sizeof(double);
  void *room = NULL;
  KILN_TRY(kiln_allocate(device, bytes, &room));
  job.room = room;
  kiln_parallel(threads, task->problems, solve, &job);
  kiln_release(device, room, bytes);
  return KILN_OK;
}
