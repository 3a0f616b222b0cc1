#include "core/comoments.h"

#include "core/evaluate.h"
#include "core/process.h"

static const char *const names[] = {"finish covariances", "pearson", "spearman", "kendall"};

static kiln_status fill_in(kiln_variables *side, kiln_node *const *arrays) {
  void *data[KILN_VARIABLE_ARRAYS];
  KILN_TRY(kiln_compute_all(arrays, KILN_VARIABLE_ARRAYS, data));
  side->values = data[KILN_VALUES];
  side->type = side->values != NULL ? arrays[KILN_VALUES]->type : KILN_DOUBLE;
  side->centres = data[KILN_CENTRES];
  side->factors = data[KILN_FACTORS];
  side->flaws = data[KILN_FLAWS];
  return KILN_OK;
}

static kiln_status run(const kiln_comoment_job *job, kiln_node **results) {
  kiln_comoment_task task = job->task;
  KILN_TRY(fill_in(&task.x, job->x));
  KILN_TRY(fill_in(&task.y, job->y));
  kiln_device *device = (job->out != NULL ? job->out : job->x[KILN_VALUES])->device;
  if (job->out != NULL) {
    KILN_TRY(kiln_compute(job->out));
    results[0] = kiln_retain(job->out);
  } else {
    const int64_t cells = (int64_t)task.x.columns * task.y.columns;
    KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, cells, &results[0]));
  }
  task.out = results[0]->data;
  double bytes = (double)kiln_node_bytes(results[0]);
  if (task.op != KILN_COMOMENTS_FINISH) {
    KILN_TRY(kiln_new_scalar(device, KILN_INTEGER, KILN_FINDINGS, 0, &results[1]));
    KILN_TRY(kiln_compute(results[1]));
    task.findings = results[1]->data;
    bytes += (double)kiln_node_bytes(job->x[KILN_VALUES]);
    if (!task.is_symmetric) bytes += (double)kiln_node_bytes(job->y[KILN_VALUES]);
  }
  const double started_at = kiln_now();
  KILN_TRY(device->backend->comoments(device, &task));
  return kiln_log_kernel(device, names[task.op], bytes, started_at);
}

kiln_status kiln_run_comoments(const kiln_comoment_job *job, kiln_node **results) {
  results[0] = results[1] = NULL;
  return kiln_all_unless_failed(run(job, results), results, 2);
}
