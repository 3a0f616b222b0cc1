/* Matrix products. */
#ifndef KILN_PRODUCT_H
#define KILN_PRODUCT_H

#include "core/node.h"

typedef struct {
  int64_t rows, columns, inner;
  bool transpose_a, transpose_b;
} kiln_product_shape;

/* op(a) %*% op(b), as doubles; or as float32, if that `may_round` and the back end can. `inner` may
 * pass 2^31 - 1 only where the result is one number. */
kiln_status kiln_multiply(kiln_node *a, kiln_node *b, kiln_product_shape shape, bool may_round,
                          kiln_node **result);

/* total + crossprod(a, b) for double matrices of so many `rows`, in the memory of `total` unless
 * that is null. A null `b` stands for `a`, and then only the upper triangle counts. */
kiln_status kiln_add_column_products(kiln_node *total, kiln_node *a, kiln_node *b, int64_t rows,
                                     kiln_node **result);

#endif
