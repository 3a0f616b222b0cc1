/* Products, solves and Cholesky factors of the slices of an array. */
#ifndef KILN_BATCH_H
#define KILN_BATCH_H

#include "core/batch_tasks.h"
#include "core/node.h"

/* Completes `task` with memory and steps. `b` may be null. results[0] gets the values, and
 * results[1] the doubts, if there can be any. */
kiln_status kiln_run_batch(kiln_node *a, kiln_node *b, kiln_batch task, kiln_node **results);

#endif
