/* The entry point for operations on the slices of arrays. R code has checked the shapes. */
#include "api/entries.h"

#include "core/batch.h"
#include "core/matrix.h"

typedef struct {
  kiln_node *a, *b;
  kiln_batch task;
} batch_job;

static kiln_status run_batch(void *arguments, kiln_node **results) {
  const batch_job *job = arguments;
  return kiln_run_batch(job->a, job->b, job->task, results);
}

/* `extents` holds a result's rows and columns, the inner extent and the number of slices. `b` may
 * be NULL. Gives list(values, doubts), in float32 only if that `may_round` and the device can. */
SEXP ffi_batch(SEXP kind, SEXP a, SEXP b, SEXP extents, SEXP least_condition, SEXP may_round) {
  const int *extent = INTEGER_RO(extents);
  SEXP left = PROTECT(kiln_held_handle(a));
  SEXP right = PROTECT(b == R_NilValue ? b : kiln_held_handle(b));
  batch_job job = {.a = kiln_node_of(left), .b = b == R_NilValue ? NULL : kiln_node_of(right)};
  job.task = (kiln_batch){.kind = (kiln_batch_kind)Rf_asInteger(kind),
                          .type = kiln_working_type(job.a->device, Rf_asLogical(may_round) == TRUE),
                          .rows = extent[0],
                          .columns = extent[1],
                          .inner = extent[2],
                          .count = extent[3],
                          .least_condition = Rf_asReal(least_condition)};
  SEXP out = kiln_make_several(job.a->device, run_batch, &job, 2);
  UNPROTECT(2);
  return kiln_settle(out);
}
