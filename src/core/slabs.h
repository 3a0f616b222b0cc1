/* Passes over a tall, narrow matrix of doubles. slab_tasks.h says what they compute. */
#ifndef KILN_SLABS_H
#define KILN_SLABS_H

#include "core/node.h"
#include "core/slab_tasks.h"

typedef struct {
  kiln_node *x, *y, *weights, *offset, *coefficients; /* The last two are null with no link. */
  int32_t columns;
  kiln_link link;
  kiln_variance variance;
} kiln_gram_job;

/* Gives the cross-product, and with a link the linear predictor. */
kiln_status kiln_weighted_gram(const kiln_gram_job *job, kiln_node **results);

typedef struct {
  kiln_node *x, *scales, *square;
  kiln_node *top; /* A square that replaces the first rows of the product, or null. */
  int32_t columns;
} kiln_slab_job;

/* Gives the product and then the sides, all deferred. If by then nothing else holds x, the product
 * takes its place. */
kiln_status kiln_multiply_slabs(const kiln_slab_job *job, kiln_node **results);

#endif
