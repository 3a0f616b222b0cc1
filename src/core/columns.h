/* Runs a task on compressed columns. */
#ifndef KILN_COLUMNS_H
#define KILN_COLUMNS_H

#include "core/column_tasks.h"
#include "core/node.h"

enum { KILN_COLUMN_ARRAYS = 7 };

/* The caller fills in the task's op, height, na_rm and length. */
typedef struct {
  kiln_column_task task;
  /* The rows, starts and values of x, those of y, and the indices. Only the starts of x are never
   * null. All but the values are integer. */
  kiln_node *arrays[KILN_COLUMN_ARRAYS];
} kiln_column_job;

/* Makes results[0], and for a product its rows in results[1]. */
kiln_status kiln_run_on_columns(const kiln_column_job *job, kiln_node **results);

#endif
