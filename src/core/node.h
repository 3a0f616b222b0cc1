/* An array: an immutable, counted node of the lazy graph. It has a length and a type; its shape
 * and names are R's business. */
#ifndef KILN_NODE_H
#define KILN_NODE_H

#include "core/backend.h"
#include "core/warnings.h"

/* What it takes to compute a node. Sums over operands count a shared node twice, so these are
 * upper bounds until kiln_measure() tightens them. */
typedef struct {
  int32_t nodes, inputs, warnings;
  int32_t cost;
} kiln_size;

typedef struct kiln_node kiln_node;
struct kiln_node {
  kiln_device *device;
  int64_t length;
  kiln_type type;
  kiln_opcode opcode; /* KILN_OP_LOAD once the values are stored. */
  kiln_node *operands[3];
  union {
    void *data;    /* KILN_OP_LOAD */
    double scalar; /* KILN_OP_SCALAR */
    kiln_map *map; /* KILN_OP_VIEW */
  };
  kiln_origin origin;
  kiln_size size;
  int32_t times_computed;
  int64_t references;
  uint64_t visited; /* The last walk that came here. */
  uint64_t planned; /* The last plan that has an instruction for this node. */
  kiln_node *next;  /* Links the work list of a walk. */
};

/* Constructors give the caller one reference, and take their own to the operands. */
kiln_status kiln_new_stored(kiln_device *device, kiln_type type, int64_t length, kiln_node **node);
kiln_status kiln_new_scalar(kiln_device *device, kiln_type type, int64_t length, double value,
                            kiln_node **node);

/* The operands have one length and one device. graph.h has the checked forms of these two. */
kiln_status kiln_new_operation(kiln_opcode opcode, kiln_type type, kiln_node *const *operands,
                               kiln_node **node);
kiln_status kiln_new_view(kiln_node *source, const kiln_map *map, int64_t length, kiln_node **node);

kiln_node *kiln_retain(kiln_node *node);
void kiln_drop(kiln_node *node); /* Accepts null. */

/* Gives a lazy node its values, and lets go of the graph behind it. */
void kiln_become_stored(kiln_node *node, void *data);

/* The lazy operand with the most behind it, or null if all are stored or scalar. */
kiln_node *kiln_largest_operand(const kiln_node *node);

/* Makes node->size exact. */
void kiln_measure(kiln_node *node);

static inline bool kiln_is_stored(const kiln_node *node) { return node->opcode == KILN_OP_LOAD; }

static inline size_t kiln_node_bytes(const kiln_node *node) {
  return (size_t)node->length * kiln_type_size(node->type);
}

#endif
