#include "core/node.h"

#include <stdlib.h>

#include "core/op_table.h"
#include "core/pool.h"

static kiln_size own_size(const kiln_node *node) {
  kiln_size size = {.nodes = 1};
  if (node->opcode < KILN_OP_COUNT) {
    size.warnings = kiln_ops[node->opcode].warning != KILN_WARN_NONE;
    size.cost = kiln_ops[node->opcode].cost;
  }
  size.inputs = kiln_is_stored(node);
  return size;
}

static void add_size(kiln_size *size, kiln_size more) {
  size->nodes += more.nodes;
  size->inputs += more.inputs;
  size->warnings += more.warnings;
  size->cost += more.cost;
}

static kiln_status new_node(kiln_node contents, kiln_node **node) {
  *node = malloc(sizeof **node);
  if (*node == NULL) return kiln_fail_host_memory();
  contents.references = 1;
  contents.size = own_size(&contents);
  for (int i = 0; i < 3 && contents.operands[i] != NULL; i++) {
    add_size(&contents.size, kiln_retain(contents.operands[i])->size);
  }
  **node = contents;
  return KILN_OK;
}

kiln_status kiln_new_stored(kiln_device *device, kiln_type type, int64_t length, kiln_node **node) {
  kiln_node contents = {.device = device, .length = length, .type = type, .opcode = KILN_OP_LOAD};
  *node = NULL;
  KILN_TRY(kiln_allocate(device, kiln_node_bytes(&contents), &contents.data));
  const kiln_status status = new_node(contents, node);
  if (status != KILN_OK) kiln_release(device, contents.data, kiln_node_bytes(&contents));
  return status;
}

kiln_status kiln_new_scalar(kiln_device *device, kiln_type type, int64_t length, double value,
                            kiln_node **node) {
  kiln_node contents = {.device = device, .length = length, .type = type, .opcode = KILN_OP_SCALAR};
  contents.scalar = value;
  return new_node(contents, node);
}

kiln_status kiln_new_operation(kiln_opcode opcode, kiln_type type, kiln_node *const *operands,
                               kiln_node **node) {
  kiln_node contents = {
      .device = operands[0]->device, .length = operands[0]->length, .type = type, .opcode = opcode};
  for (int i = 0; i < kiln_ops[opcode].arity; i++) contents.operands[i] = operands[i];
  return new_node(contents, node);
}

kiln_status kiln_new_view(kiln_node *source, const kiln_map *map, int64_t length,
                          kiln_node **node) {
  kiln_node contents = {.device = source->device, .length = length, .type = source->type};
  contents.opcode = KILN_OP_VIEW;
  contents.operands[0] = source;
  contents.map = malloc(sizeof *map);
  *node = NULL;
  if (contents.map == NULL) return kiln_fail_host_memory();
  *contents.map = *map;
  const kiln_status status = new_node(contents, node);
  if (status != KILN_OK) free(contents.map);
  return status;
}

kiln_node *kiln_retain(kiln_node *node) {
  node->references++;
  return node;
}

/* Releases what a node holds, and adds the operands that this orphans to the list `dead`. */
static kiln_node *clear(kiln_node *node, kiln_node *dead) {
  if (kiln_is_stored(node)) kiln_release(node->device, node->data, kiln_node_bytes(node));
  if (node->opcode == KILN_OP_VIEW) free(node->map);
  kiln_release_origin(&node->origin);
  for (int i = 0; i < 3 && node->operands[i] != NULL; i++) {
    kiln_node *operand = node->operands[i];
    node->operands[i] = NULL;
    if (--operand->references > 0) continue;
    operand->next = dead;
    dead = operand;
  }
  return dead;
}

static void free_all(kiln_node *dead) {
  while (dead != NULL) {
    kiln_node *node = dead;
    dead = clear(node, node->next);
    free(node);
  }
}

void kiln_drop(kiln_node *node) {
  if (node == NULL || --node->references > 0) return;
  node->next = NULL;
  free_all(node);
}

void kiln_become_stored(kiln_node *node, void *data) {
  free_all(clear(node, NULL));
  node->opcode = KILN_OP_LOAD;
  node->data = data;
  node->size = own_size(node);
}

void kiln_measure(kiln_node *node) {
  static uint64_t walk;
  walk++;
  kiln_size size = {0};
  node->next = NULL;
  for (kiln_node *pending = node; pending != NULL;) {
    const kiln_node *current = pending;
    pending = pending->next;
    add_size(&size, own_size(current));
    for (int i = 0; i < 3 && current->operands[i] != NULL; i++) {
      kiln_node *operand = current->operands[i];
      if (operand->visited == walk) continue;
      operand->visited = walk;
      operand->next = pending;
      pending = operand;
    }
  }
  node->size = size;
}

kiln_node *kiln_largest_operand(const kiln_node *node) {
  kiln_node *largest = NULL;
  for (int i = 0; i < 3 && node->operands[i] != NULL; i++) {
    kiln_node *operand = node->operands[i];
    if (operand->operands[0] == NULL) continue;
    kiln_measure(operand);
    if (largest == NULL || operand->size.nodes > largest->size.nodes) largest = operand;
  }
  return largest;
}
