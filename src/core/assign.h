/* Makes an array by changing part of another, or by joining several. */
#ifndef KILN_ASSIGN_H
#define KILN_ASSIGN_H

#include "core/node.h"

/* `target` with `values` at `places`. There is one value for each place, of the target's type, and
 * no place lies outside. If a position `may_repeat`, its last value wins. */
kiln_status kiln_assign(kiln_node *target, kiln_places places, kiln_node *values, bool may_repeat,
                        kiln_node **result);

/* The same in the memory of `target`, whose old values nothing else may need. No place repeats. */
kiln_status kiln_overwrite(kiln_node *target, kiln_places places, kiln_node *values);

/* Makes an old version of an array stored again. */
kiln_status kiln_restore(kiln_node *node);

/* Takes each part as a matrix of `columns` columns, and stacks them. */
kiln_status kiln_join(kiln_node *const *parts, int64_t count, int64_t columns, kiln_type type,
                      kiln_node **result);

#endif
