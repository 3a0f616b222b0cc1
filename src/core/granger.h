/* Granger tests. */
#ifndef KILN_GRANGER_H
#define KILN_GRANGER_H

#include "core/granger_tasks.h"
#include "core/node.h"

/* The series, what the op reads (cosines or cells), and the arrays that it changes in place. */
enum {
  KILN_SERIES_VALUES,
  KILN_SERIES_SCALES,
  KILN_SERIES_MEANS,
  KILN_SERIES_RESTS,
  KILN_GRANGER_GIVEN,
  KILN_LEAST_PIVOTS,
  KILN_GRANGER_STATISTIC,
  KILN_GRANGER_DF1,
  KILN_GRANGER_DF2,
  KILN_GRANGER_ARRAYS
};

typedef struct {
  kiln_granger_task task; /* With no pointers, type or number of problems. */
  kiln_node *arrays[KILN_GRANGER_ARRAYS];
} kiln_granger_job;

/* Only a fit gives `bases`. */
kiln_status kiln_run_granger(const kiln_granger_job *job, kiln_node **bases);

#endif
