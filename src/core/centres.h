/* The passes of k-means. Centres and tables are on the host. */
#ifndef KILN_CENTRES_H
#define KILN_CENTRES_H

#include "core/centre_tasks.h"
#include "core/node.h"

/* The caller fills in the task's count, unit and slack, and its centres, factors and origin with
 * values on the host. */
typedef struct {
  kiln_centre_task task;
  kiln_node *points, *clusters; /* The second may be null. */
  int64_t rows;
  kiln_node *chosen, *findings; /* The findings are the margins, or whether any point is close. */
} kiln_centre_job;

/* Makes results[0] and results[1], to serve as the job's `chosen` and `findings`. */
kiln_status kiln_begin_seeking(const kiln_centre_job *job, kiln_node **results);
kiln_status kiln_seek_centres(const kiln_centre_job *job, int64_t first, int64_t rows);

/* The task's centres and table are on the host, and of its points only the columns are given. */
kiln_status kiln_tally_centres(const kiln_tally_task *task, kiln_node *points, kiln_node *clusters);

#endif
