#include "core/deferred.h"

#include <stdlib.h>

static void drop_all(kiln_node **nodes) {
  for (int i = 0; i < KILN_MOST_DEFERRED; i++) {
    kiln_drop(nodes[i]);
    nodes[i] = NULL;
  }
}

void kiln_drop_deferred(kiln_deferred *work) {
  if (--work->references > 0) return;
  drop_all(work->inputs);
  drop_all(work->results);
  free(work);
}

kiln_status kiln_defer(kiln_deferred work, const int64_t *lengths, int count, kiln_node **arrays) {
  kiln_deferred *held = malloc(sizeof *held);
  if (held == NULL) return kiln_fail_host_memory();
  *held = work;
  held->references = 1;
  for (int i = 0; i < KILN_MOST_DEFERRED; i++) {
    if (held->inputs[i] != NULL) kiln_retain(held->inputs[i]);
  }
  kiln_status status = KILN_OK;
  for (int i = 0; i < count && status == KILN_OK; i++) {
    status = kiln_new_deferred(held, i, lengths[i], &arrays[i]);
  }
  kiln_drop_deferred(held);
  return kiln_all_unless_failed(status, arrays, count);
}

kiln_status kiln_fulfil(kiln_node *node) {
  kiln_deferred *work = node->deferred;
  if (work->results[node->place] == NULL) {
    KILN_TRY(work->run(work, work->results));
    drop_all(work->inputs);
  }
  kiln_node *result = work->results[node->place];
  void *data = result->data;
  result->opcode = KILN_OP_SCALAR; /* It no longer owns the values. */
  kiln_become_stored(node, data);
  return KILN_OK;
}
