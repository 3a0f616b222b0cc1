#include "core/node.h"

#include <stdlib.h>

#include "core/deferred.h"
#include "core/map.h"
#include "core/op_table.h"
#include "core/pool.h"

static kiln_size own_size(const kiln_node *node) {
  kiln_size size = {.nodes = 1};
  if (node->opcode < KILN_OP_COUNT) {
    size.warnings = kiln_ops[node->opcode].warning != KILN_WARN_NONE;
    size.cost = kiln_ops[node->opcode].cost;
  }
  if (node->opcode == KILN_OP_GATHER) size.cost = KILN_GATHER_COST;
  size.inputs = kiln_is_stored(node) || kiln_is_pending(node) || node->opcode == KILN_OP_POSITION;
  return size;
}

static void add_size(kiln_size *size, kiln_size more) {
  size->nodes += more.nodes;
  size->inputs += more.inputs;
  size->warnings += more.warnings;
  size->cost += more.cost;
}

/* R frees nodes by the thousand at each collection, and wants as many again before the next.
 * Keeping them spares malloc() that churn. */
enum { MOST_SPARE_NODES = 1 << 16 };
static kiln_node *spare_nodes;
static int spare_count;

static void recycle(kiln_node *node) {
  if (spare_count == MOST_SPARE_NODES) {
    free(node);
    return;
  }
  node->next = spare_nodes;
  spare_nodes = node;
  spare_count++;
}

/* Null if the host is out of memory. */
static kiln_node *new_node(kiln_device *device, kiln_opcode opcode, kiln_type type,
                           int64_t length) {
  kiln_node *node = spare_nodes;
  if (node != NULL) {
    spare_nodes = node->next;
    spare_count--;
    __builtin_prefetch(spare_nodes, 1);
  } else {
    node = malloc(sizeof *node);
    if (node == NULL) return NULL;
  }
  *node = (kiln_node){.device = device, .length = length, .type = type, .opcode = opcode};
  node->references = 1;
  node->size = own_size(node);
  return node;
}

static void set_operand(kiln_node *node, int which, kiln_node *operand) {
  node->operands[which] = kiln_retain(operand);
  add_size(&node->size, operand->size);
}

kiln_status kiln_new_stored(kiln_device *device, kiln_type type, int64_t length, kiln_node **node) {
  kiln_node *made = new_node(device, KILN_OP_LOAD, type, length);
  if (made == NULL) return kiln_fail_host_memory();
  const kiln_status status = kiln_allocate(device, kiln_node_bytes(made), &made->data);
  if (status == KILN_OK) {
    *node = made;
  } else {
    recycle(made);
  }
  return status;
}

kiln_status kiln_new_scalar(kiln_device *device, kiln_type type, int64_t length, double value,
                            kiln_node **node) {
  *node = new_node(device, KILN_OP_SCALAR, type, length);
  if (*node == NULL) return kiln_fail_host_memory();
  (*node)->scalar = value;
  return KILN_OK;
}

kiln_status kiln_new_operation(kiln_opcode opcode, kiln_type type, kiln_node *const *operands,
                               kiln_node **node) {
  *node = new_node(operands[0]->device, opcode, type, operands[0]->length);
  if (*node == NULL) return kiln_fail_host_memory();
  for (int i = 0; i < kiln_ops[opcode].arity; i++) set_operand(*node, i, operands[i]);
  return KILN_OK;
}

/* A new node with its own copy of `map`, if that is not null. Null if the host is out of memory. */
static kiln_node *new_mapped_node(const kiln_node *like, kiln_opcode opcode, int64_t length,
                                  const kiln_map *map) {
  kiln_map *copy = NULL;
  if (map != NULL) {
    copy = malloc(sizeof *copy);
    if (copy == NULL) return NULL;
    *copy = *map;
  }
  kiln_node *node = new_node(like->device, opcode, like->type, length);
  if (node == NULL) {
    free(copy);
  } else {
    node->map = copy;
  }
  return node;
}

kiln_status kiln_new_view(kiln_node *source, const kiln_map *map, int64_t length,
                          kiln_node **node) {
  *node = new_mapped_node(source, KILN_OP_VIEW, length, map);
  if (*node == NULL) return kiln_fail_host_memory();
  set_operand(*node, 0, source);
  return KILN_OK;
}

kiln_status kiln_new_positions(kiln_device *device, int64_t length, kiln_node **node) {
  *node = new_node(device, KILN_OP_POSITION, KILN_DOUBLE, length);
  return *node != NULL ? KILN_OK : kiln_fail_host_memory();
}

kiln_status kiln_new_gather(kiln_node *source, kiln_node *positions, kiln_node **node) {
  *node = new_node(source->device, KILN_OP_GATHER, source->type, positions->length);
  if (*node == NULL) return kiln_fail_host_memory();
  set_operand(*node, 0, positions);
  set_operand(*node, 1, source);
  return KILN_OK;
}

kiln_status kiln_new_deferred(kiln_deferred *work, int place, int64_t length, kiln_node **node) {
  *node = new_node(work->inputs[0]->device, KILN_OP_DEFERRED, KILN_DOUBLE, length);
  if (*node == NULL) return kiln_fail_host_memory();
  work->references++;
  (*node)->deferred = work;
  (*node)->place = place;
  return KILN_OK;
}

kiln_status kiln_new_version(kiln_node *node, kiln_places places, kiln_node *saved,
                             kiln_node **version) {
  *version = new_mapped_node(node, KILN_OP_LOAD, node->length, places.map);
  if (*version == NULL) return kiln_fail_host_memory();
  kiln_map *map = (*version)->map;
  (*version)->data = node->data;
  node->opcode = KILN_OP_UNDO;
  node->map = map;
  node->undo_bytes = 0;
  node->operands[KILN_UNDO_NEWER] = kiln_retain(*version);
  node->operands[KILN_UNDO_SAVED] = kiln_retain(saved);
  if (map == NULL) node->operands[KILN_UNDO_POSITIONS] = kiln_retain(places.positions);
  return KILN_OK;
}

kiln_node *kiln_retain(kiln_node *node) {
  node->references++;
  return node;
}

/* Releases what a node holds, and adds the operands that this orphans to the list `dead`. */
static kiln_node *clear(kiln_node *node, kiln_node *dead) {
  if (kiln_is_stored(node)) kiln_release(node->device, node->data, kiln_node_bytes(node));
  if (node->opcode == KILN_OP_VIEW || node->opcode == KILN_OP_UNDO) free(node->map);
  if (node->opcode == KILN_OP_DEFERRED) kiln_drop_deferred(node->deferred);
  kiln_release_origin(&node->origin);
  for (int i = 0; i < KILN_MAX_ARITY && node->operands[i] != NULL; i++) {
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
    recycle(node);
  }
}

void kiln_drop(kiln_node *node) {
  if (node == NULL || --node->references > 0) return;
  node->next = NULL;
  free_all(node);
}

kiln_status kiln_unless_failed(kiln_status status, kiln_node **node) {
  if (status != KILN_OK) {
    kiln_drop(*node);
    *node = NULL;
  }
  return status;
}

kiln_status kiln_all_unless_failed(kiln_status status, kiln_node **nodes, int count) {
  for (int i = 0; i < count; i++) (void)kiln_unless_failed(status, &nodes[i]);
  return status;
}

static void note_if_transposed(kiln_node *view) {
  static uint64_t last_serial;
  kiln_node *source = view->operands[0];
  const int64_t rows = view->map->stride[0];
  if (view->length != source->length || rows < 2 || source->length % rows != 0) return;
  const kiln_map transpose = kiln_map_transpose(rows, source->length / rows);
  if (!kiln_map_equal(view->map, &transpose)) return;
  if (source->serial == 0) source->serial = ++last_serial;
  view->transpose_of = source->serial;
  view->source_rows = rows;
}

void kiln_become_stored(kiln_node *node, void *data) {
  if (node->opcode == KILN_OP_VIEW) note_if_transposed(node);
  free_all(clear(node, NULL));
  node->opcode = KILN_OP_LOAD;
  node->data = data;
  node->size = own_size(node);
}

static uint64_t walk;

void kiln_measure(kiln_node *node) {
  walk++;
  kiln_size size = {0};
  node->next = NULL;
  for (kiln_node *pending = node; pending != NULL;) {
    const kiln_node *current = pending;
    pending = pending->next;
    add_size(&size, own_size(current));
    if (kiln_is_leaf(current)) continue;
    for (int i = 0; i < KILN_MAX_ARITY && current->operands[i] != NULL; i++) {
      kiln_node *operand = current->operands[i];
      if (operand->visited == walk) continue;
      operand->visited = walk;
      operand->next = pending;
      pending = operand;
    }
  }
  node->size = size;
}

bool kiln_depends_on(kiln_node *node, const kiln_node *other) {
  kiln_measure(node);
  return node == other || other->visited == walk;
}

kiln_node *kiln_largest_operand(const kiln_node *node) {
  kiln_node *largest = NULL;
  for (int i = 0; i < KILN_MAX_ARITY && node->operands[i] != NULL; i++) {
    kiln_node *operand = node->operands[i];
    if (kiln_is_leaf(operand)) continue;
    kiln_measure(operand);
    if (largest == NULL || operand->size.nodes > largest->size.nodes) largest = operand;
  }
  return largest;
}
