/* The QR decomposition, and products with its Q. qr_tasks.h describes the compact form. */
#ifndef KILN_QR_H
#define KILN_QR_H

#include "core/node.h"

/* Completes `task` with the memory of `*compact`. */
kiln_status kiln_factor_qr(kiln_node *x, kiln_qr task, kiln_node **compact);

/* In place. */
kiln_status kiln_reflect_block(kiln_device *device, const kiln_reflection *task);

/* Completes `task` with the memory of `compact`, of `qraux` and of `*result`. */
kiln_status kiln_reflect(kiln_node *compact, kiln_node *qraux, kiln_node *y, kiln_reflection task,
                         kiln_node **result);

/* x %*% square, with `top`, another square of that `order`, in the place of the first rows. */
kiln_status kiln_multiply_below(kiln_node *x, kiln_node *square, kiln_node *top, int64_t order,
                                kiln_node **result);

#endif
