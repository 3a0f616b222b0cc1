/* Arrays that one piece of work will give together, once any of them is needed. */
#ifndef KILN_DEFERRED_H
#define KILN_DEFERRED_H

#include "core/node.h"

enum { KILN_MOST_DEFERRED = 4 };

struct kiln_deferred {
  /* Makes all the results, stored, or none. It may take over an input that nothing else holds. */
  kiln_status (*run)(const kiln_deferred *work, kiln_node **results);
  int64_t parameter;
  kiln_node *inputs[KILN_MOST_DEFERRED];  /* Some may be null. All are, once it has run. */
  kiln_node *results[KILN_MOST_DEFERRED]; /* Each waits here until its array is needed. */
  int64_t references;
};

/* Gives `count` arrays of doubles with these lengths, and takes references to the work's inputs. */
kiln_status kiln_defer(kiln_deferred work, const int64_t *lengths, int count, kiln_node **arrays);

/* Makes a node of KILN_OP_DEFERRED stored. */
kiln_status kiln_fulfil(kiln_node *node);

void kiln_drop_deferred(kiln_deferred *work);

#endif
