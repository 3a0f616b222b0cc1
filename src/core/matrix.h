/* What the factorisations share. Their primitives work in place, as LAPACK's routines do. */
#ifndef KILN_MATRIX_H
#define KILN_MATRIX_H

#include "core/node.h"

/* float32 if it `may_round` and the device has routines for that, and otherwise double. R's BLAS
 * and LAPACK have none. */
static inline kiln_type kiln_working_type(const kiln_device *device, bool may_round) {
  return may_round && device->backend->multiplies_floats ? KILN_FLOAT : KILN_DOUBLE;
}

/* The values of `x` as `type`, stored. They may be those of `x` itself, so are only for reading. */
kiln_status kiln_stored_as(kiln_node *x, kiln_type type, kiln_node **stored);

/* The same in a new node, which a primitive may overwrite. A lazy `x` is computed straight into it.
 */
kiln_status kiln_working_copy(kiln_node *x, kiln_type type, kiln_node **copy);

/* The source of `x`, a `rows` x `columns` matrix, if that is a lazy t(); or null. */
kiln_node *kiln_transposed_source(const kiln_node *x, int64_t rows, int64_t columns);

static inline kiln_matrix kiln_matrix_of(const kiln_node *stored, int64_t rows, int64_t columns) {
  return (kiln_matrix){stored->data, stored->type, (int32_t)rows, (int32_t)columns};
}

#endif
