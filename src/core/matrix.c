#include "core/matrix.h"

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/map.h"

kiln_node *kiln_transposed_source(const kiln_node *x, int64_t rows, int64_t columns) {
  if (x->opcode != KILN_OP_VIEW) return NULL;
  const kiln_map transpose = kiln_map_transpose(columns, rows);
  return kiln_map_equal(x->map, &transpose) ? x->operands[0] : NULL;
}

kiln_status kiln_stored_as(kiln_node *x, kiln_type type, kiln_node **stored) {
  KILN_TRY(kiln_convert(x, type, stored));
  return kiln_unless_failed(kiln_compute(*stored), stored);
}

kiln_status kiln_working_copy(kiln_node *x, kiln_type type, kiln_node **copy) {
  kiln_node *converted = NULL;
  KILN_TRY(kiln_convert(x, type, &converted));
  kiln_status status = kiln_new_stored(x->device, type, x->length, copy);
  if (status == KILN_OK) {
    status = kiln_unless_failed(kiln_write(converted, (*copy)->data, type, NULL), copy);
  }
  kiln_drop(converted);
  return status;
}
