#include "core/matrix.h"

#include "core/evaluate.h"
#include "core/graph.h"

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
