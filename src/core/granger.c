#include "core/granger.h"

#include "core/evaluate.h"
#include "core/process.h"

static const char *const names[] = {"granger bases", "granger tests", "granger stable tests"};

static kiln_status run(const kiln_granger_job *job, kiln_node **bases) {
  void *data[KILN_GRANGER_ARRAYS];
  KILN_TRY(kiln_compute_all(job->arrays, KILN_GRANGER_ARRAYS, data));
  const kiln_node *values = job->arrays[KILN_SERIES_VALUES];
  kiln_granger_task task = job->task;
  task.series.values = data[KILN_SERIES_VALUES];
  task.series.type = values->type;
  task.series.scales = data[KILN_SERIES_SCALES];
  task.series.means = data[KILN_SERIES_MEANS];
  task.series.rests = data[KILN_SERIES_RESTS];
  task.cosines = task.cells = data[KILN_GRANGER_GIVEN];
  task.least_pivots = data[KILN_LEAST_PIVOTS];
  task.statistic = data[KILN_GRANGER_STATISTIC];
  task.df1 = data[KILN_GRANGER_DF1];
  task.df2 = data[KILN_GRANGER_DF2];
  const kiln_node *largest = job->arrays[KILN_GRANGER_GIVEN];
  if (task.op == KILN_GRANGER_FIT) {
    task.problems = task.width[0];
    const int64_t length = task.problems * (task.series.lag + 1) * task.series.rows;
    KILN_TRY(kiln_new_stored(values->device, KILN_DOUBLE, length, bases));
    task.bases = (*bases)->data;
    largest = *bases;
  } else if (task.op == KILN_GRANGER_TEST) {
    task.problems = task.width[0] * task.width[1] * (task.first[0] == task.first[1] ? 1 : 2);
  } else {
    task.problems = largest->length;
  }
  const double started_at = kiln_now();
  KILN_TRY(values->device->backend->granger(values->device, &task));
  return kiln_log_kernel(values->device, names[task.op], (double)kiln_node_bytes(largest),
                         started_at);
}

kiln_status kiln_run_granger(const kiln_granger_job *job, kiln_node **bases) {
  *bases = NULL;
  return kiln_unless_failed(run(job, bases), bases);
}
