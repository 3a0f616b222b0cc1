#include "core/centres.h"

#include "core/evaluate.h"
#include "core/process.h"
#include "core/transfer.h"

static kiln_status make_results(const kiln_centre_job *job, kiln_node **results) {
  kiln_device *device = job->points->device;
  const int32_t no = 0;
  KILN_TRY(kiln_compute(job->points));
  KILN_TRY(kiln_new_stored(device, KILN_INTEGER, job->rows, &results[0]));
  if (job->clusters == NULL) {
    KILN_TRY(kiln_new_stored(device, KILN_LOGICAL, 1, &results[1]));
    return kiln_upload(results[1], 0, 1, &no);
  }
  KILN_TRY(kiln_compute(job->clusters));
  return kiln_new_stored(device, KILN_INTEGER, job->rows, &results[1]);
}

kiln_status kiln_begin_seeking(const kiln_centre_job *job, kiln_node **results) {
  results[0] = results[1] = NULL;
  const kiln_status status = make_results(job, results);
  return kiln_all_unless_failed(status, results, 2);
}

/* Uploads `*values`, if there are any, to the next free place in `held`, and points to that. */
static kiln_status place(kiln_node *held, int64_t *used, const double **values, int64_t count) {
  if (*values == NULL) return KILN_OK;
  KILN_TRY(kiln_upload(held, *used, count, *values));
  *values = (const double *)held->data + *used;
  *used += count;
  return KILN_OK;
}

static kiln_status seek(kiln_centre_task task, kiln_node *held) {
  const kiln_cloud *points = &task.points;
  int64_t used = 0;
  KILN_TRY(place(held, &used, &task.centres, task.count * points->columns));
  KILN_TRY(place(held, &used, &task.origin, points->columns));
  KILN_TRY(place(held, &used, &task.joining, task.count));
  KILN_TRY(place(held, &used, &task.leaving, task.count));
  const double started_at = kiln_now(), bytes = (double)points->rows * (8.0 * points->columns + 4);
  KILN_TRY(held->device->backend->seek_centres(held->device, &task));
  return kiln_log_kernel(held->device, "nearest centres", bytes, started_at);
}

kiln_status kiln_seek_centres(const kiln_centre_job *job, int64_t first, int64_t rows) {
  const int64_t columns = job->points->length / job->rows;
  kiln_centre_task task = job->task;
  task.points = (kiln_cloud){(double *)job->points->data + first, rows, columns, job->rows, NULL};
  task.chosen = (int32_t *)job->chosen->data + first;
  if (job->clusters == NULL) {
    task.is_close = job->findings->data;
  } else {
    task.points.clusters = (int32_t *)job->clusters->data + first;
    task.margins = (int32_t *)job->findings->data + first;
  }
  kiln_device *device = job->points->device;
  if (first > 0) KILN_TRY(kiln_wait(device)); /* An interrupt should find no queue of work. */
  kiln_node *held = NULL;
  KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, task.count * (columns + 2) + columns, &held));
  const kiln_status status = seek(task, held);
  kiln_drop(held);
  return status;
}

/* The caller drops what this makes: held[0] for the table, and held[1] for the centres. */
static kiln_status tally(kiln_device *device, kiln_tally_task task, kiln_node **held) {
  const kiln_cloud *points = &task.points;
  double *host_table = task.table;
  KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, kiln_tally_length(&task), &held[0]));
  task.table = held[0]->data;
  if (task.centres != NULL) {
    int64_t used = 0;
    KILN_TRY(kiln_new_stored(device, KILN_DOUBLE, task.count * points->columns, &held[1]));
    KILN_TRY(place(held[1], &used, &task.centres, held[1]->length));
  }
  const double started_at = kiln_now(), bytes = (double)points->rows * (8.0 * points->columns + 4);
  KILN_TRY(device->backend->tally_centres(device, &task));
  KILN_TRY(kiln_log_kernel(device, "sums by centre", bytes, started_at));
  return kiln_download(held[0], host_table);
}

kiln_status kiln_tally_centres(const kiln_tally_task *task, kiln_node *points,
                               kiln_node *clusters) {
  KILN_TRY(kiln_compute(points));
  KILN_TRY(kiln_compute(clusters));
  kiln_tally_task placed = *task;
  placed.points.values = points->data;
  placed.points.rows = placed.points.stride = clusters->length;
  placed.points.clusters = clusters->data;
  kiln_node *held[2] = {NULL, NULL};
  const kiln_status status = tally(points->device, placed, held);
  kiln_drop(held[0]);
  kiln_drop(held[1]);
  return status;
}
