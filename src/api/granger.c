/* The entry point for Granger tests. R code has checked the arguments. */
#include "api/entries.h"

#include "core/granger.h"

static kiln_status run_granger(void *job, kiln_node **bases) {
  return kiln_run_granger(job, bases);
}

/* `arrays` lists those of kiln_granger_job, `layout` has the numbers of kiln_series, and `runs` is
 * c(first, width, first, width). Returns a fit's bases, or NULL. */
SEXP ffi_granger(SEXP op, SEXP arrays, SEXP layout, SEXP runs) {
  const double *at = REAL_RO(layout), *run = REAL_RO(runs);
  kiln_granger_job job = {.task = {.op = (kiln_granger_op)Rf_asInteger(op),
                                   .series = {.offset = (int64_t)at[0],
                                              .series_step = (int64_t)at[1],
                                              .lag_step = (int64_t)at[2],
                                              .rows = (int64_t)at[3],
                                              .cases = (int64_t)at[4],
                                              .count = (int64_t)at[5],
                                              .lag = (int64_t)at[6]},
                                   .first = {(int64_t)run[0], (int64_t)run[2]},
                                   .width = {(int64_t)run[1], (int64_t)run[3]}}};
  PROTECT(kiln_nodes_of(arrays, job.arrays));
  SEXP results = kiln_make_several(kiln_current_device(), run_granger, &job, 1);
  UNPROTECT(1);
  return kiln_settle(VECTOR_ELT(results, 0));
}
