/* The entry point for B-spline weights. R code has checked the arguments. */
#include "api/entries.h"

#include "core/splines.h"

typedef struct {
  kiln_node *arrays[2];
  kiln_spline_task task;
} spline_job;

static kiln_status weigh(void *arguments, kiln_node **result) {
  const spline_job *job = arguments;
  return kiln_weigh_by_splines(job->arrays, job->task, result);
}

/* `arrays` is list(values, ranges), and `numbers` has the rest of kiln_spline_task, in its order.
 */
SEXP ffi_spline_weights(SEXP arrays, SEXP numbers) {
  const int *at = INTEGER_RO(numbers);
  spline_job job = {.task = {.height = at[0],
                             .top = at[1],
                             .rows = at[2],
                             .left = at[3],
                             .columns = at[4],
                             .bins = at[5],
                             .order = at[6]}};
  PROTECT(kiln_nodes_of(arrays, job.arrays));
  SEXP out = kiln_new_vector(kiln_make(job.arrays[0]->device, weigh, &job, INT64_MAX));
  UNPROTECT(1);
  return kiln_settle(out);
}
