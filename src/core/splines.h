/* B-spline weights. */
#ifndef KILN_SPLINES_H
#define KILN_SPLINES_H

#include "core/node.h"
#include "core/spline_tasks.h"

/* `arrays` has the values and the ranges, and `task` has no pointers or type. */
kiln_status kiln_weigh_by_splines(kiln_node *const *arrays, kiln_spline_task task,
                                  kiln_node **result);

#endif
