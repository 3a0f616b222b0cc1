/* Runs lazy graphs. After a failure every node is as it was or stored, so a call can be retried. */
#ifndef KILN_EVALUATE_H
#define KILN_EVALUATE_H

#include "core/node.h"

/* Makes a node stored. The device may still be working on return. */
kiln_status kiln_compute(kiln_node *node);

/* The same for several, of which any may be null. Gives the memory of each, or null. */
kiln_status kiln_compute_all(kiln_node *const *nodes, int count, void **data);

/* Computes a node into other device memory, through `target` if that is not null, and leaves it
 * lazy. Only a float32 node can be written as float32, and as nothing else. */
kiln_status kiln_write(kiln_node *node, void *out, kiln_type type, const kiln_map *target);

/* Computes a node into host memory, block by block through the scratch, and leaves it lazy. */
kiln_status kiln_stream(kiln_node *node, void *host);

/* Reduces the values, taken as a matrix, to one double for each of `lanes` rows or columns. A
 * range gives a pair for each, and a scale gives all the scales and then all the means. These two
 * and a variance need at least one value. */
kiln_status kiln_reduce(kiln_node *node, int64_t lanes, bool by_row, kiln_finish finish, bool na_rm,
                        kiln_node **result);

/* Reduces at least one value to one double on the host. */
kiln_status kiln_reduce_whole(kiln_node *node, kiln_finish finish, bool na_rm, double *value);

/* Reduces the first `count` values to the host. Only all of them can raise warnings. */
kiln_status kiln_summarise(kiln_node *node, int64_t count, kiln_reducer reducer, kiln_state *state);

/* While profiling, waits for the kernels launched since `started_at`, and logs them. */
kiln_status kiln_log_kernel(kiln_device *device, const char *name, double bytes, double started_at);

#endif
