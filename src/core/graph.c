#include "core/graph.h"

#include "core/evaluate.h"
#include "core/map.h"
#include "core/op_table.h"

static bool fits(const kiln_size *size) {
  return size->nodes <= KILN_MAX_INSTRUCTIONS && size->inputs <= KILN_MAX_INPUTS &&
         size->warnings <= KILN_MAX_WARNINGS;
}

/* Stores the largest operands of a new node until the node fits. Drops it on failure. */
static kiln_status keep_within_caps(kiln_node **node) {
  if (fits(&(*node)->size)) return KILN_OK;
  for (kiln_measure(*node); !fits(&(*node)->size); kiln_measure(*node)) {
    const kiln_status status = kiln_compute(kiln_largest_operand(*node));
    if (status != KILN_OK) {
      kiln_drop(*node);
      *node = NULL;
      return status;
    }
  }
  return KILN_OK;
}

kiln_status kiln_view(kiln_node *source, const kiln_map *map, int64_t length, kiln_node **result) {
  if (length == 0) return kiln_new_stored(source->device, source->type, 0, result);
  if (length == source->length && kiln_map_is_identity(map)) {
    *result = kiln_retain(source);
    return KILN_OK;
  }
  if (source->opcode == KILN_OP_SCALAR) {
    return kiln_new_scalar(source->device, source->type, length, source->scalar, result);
  }
  KILN_TRY(kiln_new_view(source, map, length, result));
  return keep_within_caps(result);
}

static kiln_type result_type(kiln_opcode opcode, kiln_node *const *operands) {
  const kiln_op_info *op = &kiln_ops[opcode];
  if (op->result != KILN_RESULT_WIDEST) return (kiln_type)op->result;
  kiln_type widest = KILN_LOGICAL;
  for (int i = 0; i < op->arity; i++) {
    if (operands[i]->type > widest) widest = operands[i]->type;
  }
  return widest;
}

static bool is_squaring(kiln_opcode opcode, kiln_node *const *operands) {
  return opcode == KILN_OP_power && operands[1]->opcode == KILN_OP_SCALAR &&
         operands[1]->scalar == 2;
}

kiln_status kiln_apply(kiln_opcode opcode, kiln_node *const *operands, int64_t length,
                       kiln_node **result) {
  const kiln_type type = result_type(opcode, operands);
  if (length == 0) return kiln_new_stored(operands[0]->device, type, 0, result);
  if (is_squaring(opcode, operands)) opcode = KILN_OP_square;

  kiln_node *recycled[3] = {NULL, NULL, NULL};
  kiln_status status = KILN_OK;
  for (int i = 0; i < kiln_ops[opcode].arity && status == KILN_OK; i++) {
    if (operands[i]->length == length) {
      recycled[i] = kiln_retain(operands[i]);
      continue;
    }
    const kiln_map map = kiln_map_recycle(operands[i]->length, length);
    status = kiln_view(operands[i], &map, length, &recycled[i]);
  }
  if (status == KILN_OK) status = kiln_new_operation(opcode, type, recycled, result);
  for (int i = 0; i < 3; i++) kiln_drop(recycled[i]);
  return status == KILN_OK ? keep_within_caps(result) : status;
}

kiln_status kiln_as_double(kiln_node *source, kiln_node **result) {
  if (source->type == KILN_DOUBLE) {
    *result = kiln_retain(source);
    return KILN_OK;
  }
  KILN_TRY(kiln_new_operation(KILN_OP_as_double, KILN_DOUBLE, &source, result));
  return keep_within_caps(result);
}
