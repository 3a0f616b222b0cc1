/* Factors square matrices into triangles, and solves with those. No extent is 0, and `type` is a
 * working type. backend.h describes `failed_at`. */
#ifndef KILN_TRIANGLE_H
#define KILN_TRIANGLE_H

#include "core/node.h"

/* Of a finite matrix. Completes `task` with the memory of `*factors`. */
kiln_status kiln_factor_lu(kiln_node *a, kiln_lu task, int *failed_at, kiln_node **factors);

kiln_status kiln_cholesky(kiln_node *a, int32_t order, kiln_type type, int *failed_at,
                          kiln_node **factor);

/* Completes `task` with the memory of `r` and of `*result`. If `r` `is_lu`, it goes on to solve
 * with the other triangle. */
kiln_status kiln_solve_triangle(kiln_node *r, kiln_node *x, kiln_triangle_solve task, bool is_lu,
                                kiln_node **result);

/* For a back end that has `invert_cholesky`. */
kiln_status kiln_invert_cholesky(kiln_node *factor, int32_t order, kiln_node **inverse);

#endif
