/* Covariances and correlations. */
#ifndef KILN_COMOMENTS_H
#define KILN_COMOMENTS_H

#include "core/comoment_tasks.h"
#include "core/node.h"

/* The arrays of kiln_variables, in its order. Any may be null. */
enum { KILN_VALUES, KILN_CENTRES, KILN_FACTORS, KILN_FLAWS, KILN_VARIABLE_ARRAYS };

typedef struct {
  kiln_comoment_task task; /* With no pointers or types. */
  kiln_node *x[KILN_VARIABLE_ARRAYS], *y[KILN_VARIABLE_ARRAYS];
  kiln_node *out; /* Changed in place, so nothing else may need its values. Null for a new one. */
} kiln_comoment_job;

/* Gives `out`, and the findings if the task can have any. */
kiln_status kiln_run_comoments(const kiln_comoment_job *job, kiln_node **results);

#endif
