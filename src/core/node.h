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

enum {
  KILN_GATHER_COST = 80, /* In the unit of the operation table. */
  KILN_SMALL_SLICE = 16  /* A slice is small if its source is this many times as long. */
};

typedef struct kiln_deferred kiln_deferred;
typedef struct kiln_node kiln_node;
struct kiln_node {
  kiln_device *device;
  int64_t length;
  kiln_type type;
  kiln_opcode opcode; /* KILN_OP_LOAD once the values are stored. */
  kiln_node *operands[KILN_MAX_ARITY];
  union {
    void *data;              /* KILN_OP_LOAD */
    double scalar;           /* KILN_OP_SCALAR */
    kiln_map *map;           /* KILN_OP_VIEW; and KILN_OP_UNDO, unless that has positions */
    kiln_deferred *deferred; /* KILN_OP_DEFERRED, whose result number `place` this is */
  };
  kiln_origin origin;
  kiln_size size;
  float times_computed; /* A slice counts for its share. */
  int32_t place;
  size_t undo_bytes; /* Not 0 once an array is being assigned to; see assign.c. */
  /* A stored t() has let go of its source, but still knows it by a serial number. 0 for none. */
  uint64_t serial, transpose_of;
  int64_t source_rows;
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

kiln_status kiln_new_positions(kiln_device *device, int64_t length, kiln_node **node);
kiln_status kiln_new_gather(kiln_node *source, kiln_node *positions, kiln_node **node);

kiln_status kiln_new_deferred(kiln_deferred *work, int place, int64_t length, kiln_node **node);

/* Where an assignment writes: through a map, or else at stored positions. */
typedef struct {
  kiln_map *map;
  kiln_node *positions;
} kiln_places;

/* The operands of KILN_OP_UNDO. */
enum { KILN_UNDO_NEWER, KILN_UNDO_SAVED, KILN_UNDO_POSITIONS };

/* Hands the buffer of `node` to a new version, which the caller may then change at `places`.
 * `node` keeps its values, as that version with `saved` written back. */
kiln_status kiln_new_version(kiln_node *node, kiln_places places, kiln_node *saved,
                             kiln_node **version);

kiln_node *kiln_retain(kiln_node *node);
void kiln_drop(kiln_node *node); /* Accepts null. */

/* Returns `status`. If that is a failure, it first drops `*node` and makes it null. */
kiln_status kiln_unless_failed(kiln_status status, kiln_node **node);
kiln_status kiln_all_unless_failed(kiln_status status, kiln_node **nodes, int count);

/* Gives a lazy node its values, and lets go of the graph behind it. */
void kiln_become_stored(kiln_node *node, void *data);

/* The lazy operand with the most behind it, or null if all are stored or scalar. */
kiln_node *kiln_largest_operand(const kiln_node *node);

/* Makes node->size exact. */
void kiln_measure(kiln_node *node);

bool kiln_depends_on(kiln_node *node, const kiln_node *other);

/* Whether a program reads or makes the values directly, with no graph behind them. */
static inline bool kiln_is_leaf(const kiln_node *node) {
  return node->operands[0] == NULL || node->opcode == KILN_OP_UNDO;
}

/* Whether a leaf must become stored before a program can read it. */
static inline bool kiln_is_pending(const kiln_node *node) {
  return node->opcode == KILN_OP_UNDO || node->opcode == KILN_OP_DEFERRED;
}

static inline bool kiln_is_stored(const kiln_node *node) { return node->opcode == KILN_OP_LOAD; }

static inline size_t kiln_node_bytes(const kiln_node *node) {
  return (size_t)node->length * kiln_type_size(node->type);
}

#endif
