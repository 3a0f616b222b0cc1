/* Entry points for k-means. R code has checked the arguments. Points and clusters are on the
 * device, and all else is plain. */
#include "api/entries.h"

#include "core/centres.h"
#include "core/hartigan.h"
#include "core/process.h"

typedef struct {
  kiln_centre_job job;
  int64_t first, rows;
} seeking;

static kiln_status begin_seeking(void *job, kiln_node **results) {
  return kiln_begin_seeking(job, results);
}

static kiln_status seek_run(void *arguments, kiln_node **result) {
  (void)result;
  const seeking *run = arguments;
  return kiln_seek_centres(&run->job, run->first, run->rows);
}

/* `scales` is c(unit, slack, the rows between two looks for an interrupt). `factors` has a column
 * for joining and one for leaving; it is NULL if `clusters` is. Returns list(chosen, findings). */
SEXP ffi_seek_centres(SEXP x, SEXP centres, SEXP origin, SEXP scales, SEXP clusters, SEXP factors) {
  seeking run = {.job = {.task = {.count = Rf_nrows(centres),
                                  .centres = REAL_RO(centres),
                                  .origin = REAL_RO(origin),
                                  .unit = REAL_ELT(scales, 0),
                                  .slack = REAL_ELT(scales, 1)}}};
  kiln_centre_job *job = &run.job;
  job->points = kiln_node_of(PROTECT(kiln_device_handle(x)));
  job->rows = job->points->length / XLENGTH(origin);
  SEXP held = PROTECT(clusters != R_NilValue ? kiln_device_handle(clusters) : R_NilValue);
  if (held != R_NilValue) {
    job->clusters = kiln_node_of(held);
    job->task.joining = REAL_RO(factors);
    job->task.leaving = job->task.joining + job->task.count;
  }
  SEXP out = PROTECT(kiln_make_several(job->points->device, begin_seeking, job, 2));
  job->chosen = kiln_node_of(kiln_resident_handle(VECTOR_ELT(out, 0)));
  job->findings = kiln_node_of(kiln_resident_handle(VECTOR_ELT(out, 1)));
  for (; run.first < job->rows; run.first += run.rows) {
    R_CheckUserInterrupt();
    run.rows = kiln_min((int64_t)REAL_ELT(scales, 2), job->rows - run.first);
    kiln_run(job->points->device, seek_run, &run);
  }
  UNPROTECT(3);
  return kiln_settle(out);
}

typedef struct {
  kiln_tally_task task;
  kiln_node *points, *clusters;
} tally_job;

static kiln_status tally(void *arguments, kiln_node **result) {
  (void)result;
  const tally_job *job = arguments;
  return kiln_tally_centres(&job->task, job->points, job->clusters);
}

/* Returns the table of kiln_tally_task. `centres` may be NULL. */
SEXP ffi_tally_centres(SEXP x, SEXP clusters, SEXP count, SEXP centres, SEXP in_order) {
  tally_job job = {.task = {.count = Rf_asInteger(count),
                            .centres = centres != R_NilValue ? REAL_RO(centres) : NULL,
                            .in_order = Rf_asLogical(in_order) == TRUE}};
  job.points = kiln_node_of(PROTECT(kiln_device_handle(x)));
  job.clusters = kiln_node_of(PROTECT(kiln_device_handle(clusters)));
  job.task.points.columns = job.points->length / job.clusters->length;
  const int width = (int)(kiln_tally_length(&job.task) / job.task.count);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)job.task.count, width));
  job.task.table = REAL(out);
  kiln_run(job.points->device, tally, &job);
  UNPROTECT(3);
  return kiln_settle(out);
}

static kiln_status move_in_turn(void *job, kiln_node **result) {
  (void)result;
  return kiln_move_in_turn(job);
}

/* Points and centres are columns here. Returns list(cluster, centres, sizes, gain). */
SEXP ffi_move_in_turn(SEXP points, SEXP clusters, SEXP rivals, SEXP centres, SEXP sizes) {
  kiln_moves job = {
      .columns = Rf_nrows(centres), .count = XLENGTH(sizes), .centres = REAL_RO(centres)};
  job.points = kiln_node_of(PROTECT(kiln_device_handle(points)));
  job.clusters = kiln_node_of(PROTECT(kiln_device_handle(clusters)));
  job.rivals = kiln_node_of(PROTECT(kiln_device_handle(rivals)));
  const char *names[] = {"cluster", "centres", "sizes", "gain", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  job.new_clusters = INTEGER(SET_VECTOR_ELT(out, 0, Rf_allocVector(INTSXP, XLENGTH(clusters))));
  job.new_centres = REAL(SET_VECTOR_ELT(out, 1, Rf_duplicate(centres)));
  job.sizes = REAL(SET_VECTOR_ELT(out, 2, Rf_duplicate(sizes)));
  kiln_run(job.points->device, move_in_turn, &job);
  SET_VECTOR_ELT(out, 3, Rf_ScalarReal(job.gain));
  UNPROTECT(4);
  return kiln_settle(out);
}
