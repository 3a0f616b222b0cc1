/* Products and transposes of sparse matrices that have at least one entry. */
#ifndef KILN_SPARSE_PRODUCT_H
#define KILN_SPARSE_PRODUCT_H

#include "core/node.h"

/* The arrays of a kiln_compressed. They may be lazy. */
typedef struct {
  kiln_node *entry_rows, *starts, *values;
  int32_t rows;
} kiln_sparse_nodes;

/* The bounds of the tiles that speed up t(x) %*% dense. Empty where the device has no use for any.
 */
kiln_status kiln_tile_sparse(const kiln_sparse_nodes *x, kiln_node **bounds);

/* x %*% dense, or t(x) %*% dense. `bounds` is null, or what kiln_tile_sparse() gave for `x` on this
 * device. `dense` is not empty. */
kiln_status kiln_multiply_sparse(const kiln_sparse_nodes *x, kiln_node *bounds, kiln_node *dense,
                                 bool transpose, bool may_round, kiln_node **result);

/* Given the transpose's column starts, makes its rows and then its values. */
kiln_status kiln_transpose_sparse(const kiln_sparse_nodes *x, kiln_node *starts,
                                  kiln_node *result[2]);

#endif
