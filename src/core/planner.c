#include "core/planner.h"

#include "core/map.h"
#include "core/op_table.h"
#include "core/process.h"

/* Moving one double through memory takes about as long as this much arithmetic, on a large GPU
 * and on a CPU alike. Storing a node costs a write and a read. */
enum { MEMORY_COST = 40, STORING_COST = 2 * MEMORY_COST };

/* A node as it is seen from the root, through the views in between. */
typedef struct {
  kiln_node *node;
  kiln_map map;
  int operand_values[KILN_MAX_ARITY]; /* The instruction that makes each operand; -1 until it is
                                         emitted. */
  int current_operand;
} visit;

typedef struct {
  kiln_plan *plan;
  kiln_map maps[KILN_MAX_INSTRUCTIONS]; /* The map under which each instruction was emitted. */
  visit stack[KILN_MAX_INSTRUCTIONS];
  int depth;
  int64_t length; /* The root's. */
  uint64_t serial;
} planner;

/* A large outer product can still be sliced, or reduced any number of times. */
static bool is_too_large_to_store(const kiln_node *node) {
  return kiln_node_bytes(node) > node->device->capacity / 2;
}

/* Recomputing is renting and storing is buying: buy once the rent paid reaches the price. A node
 * computed no more often than its consumer is only needed again for that consumer's sake. */
static bool repays_storing(kiln_node *node, float consumer_times) {
  if (kiln_is_leaf(node) || node->times_computed <= consumer_times) return false;
  if (is_too_large_to_store(node)) return false;
  kiln_measure(node);
  const int64_t rent = node->size.cost + MEMORY_COST * kiln_max(0, node->size.inputs - 1);
  return node->times_computed * (float)rent >= STORING_COST;
}

/* Whether a view of another length may compute its source as it goes. A repeated source would be
 * computed many times over, and a part of one would miss the warnings of the rest. */
static bool is_computed_in_part(const planner *state, kiln_node *source) {
  while (source->opcode == KILN_OP_VIEW) source = source->operands[0];
  if (kiln_is_leaf(source)) return true;
  if (state->length <= source->length && is_too_large_to_store(source)) return true;
  kiln_measure(source);
  return source->size.warnings == 0 && state->length <= source->length / KILN_SMALL_SLICE;
}

/* Starts on `node`, first folding any views above it into the map. */
static kiln_node *descend(planner *state, kiln_node *node, kiln_map map) {
  while (node->opcode == KILN_OP_VIEW) {
    kiln_node *source = node->operands[0];
    if (source->length != node->length && !is_computed_in_part(state, source)) return source;
    if (!kiln_map_compose(&map, node->map, &map)) return node;
    node = source;
  }
  kiln_node *read = node->opcode == KILN_OP_GATHER ? node->operands[1] : node;
  if (kiln_is_pending(read)) return read;
  state->stack[state->depth++] = (visit){node, map, {-1, -1, -1, -1}, -1};
  return NULL;
}

static int find_value(const planner *state, const visit *wanted) {
  const kiln_plan *plan = state->plan;
  if (wanted->node->planned != state->serial) return -1;
  for (int i = plan->program.instruction_count - 1; i >= 0; i--) {
    if (plan->nodes[i] == wanted->node && kiln_map_equal(&state->maps[i], &wanted->map)) return i;
  }
  return -1;
}

/* The largest operand goes first, which keeps the fewest registers alive. */
static int next_operand(const visit *current) {
  kiln_node *const *operands = current->node->operands;
  int next = -1;
  for (int i = 0; i < kiln_operand_count(current->node->opcode); i++) {
    if (current->operand_values[i] >= 0) continue;
    if (next < 0 || operands[i]->size.nodes > operands[next]->size.nodes) next = i;
  }
  return next;
}

static int add_input(kiln_plan *plan, const kiln_node *node, const kiln_map *map, int64_t reads) {
  kiln_program *program = &plan->program;
  if (program->input_count == KILN_MAX_INPUTS) return -1;
  program->inputs[program->input_count] =
      (kiln_input){node->data, *map, node->type, kiln_map_is_identity(map)};
  if (node->opcode == KILN_OP_POSITION) return program->input_count++;
  if (map->rank > 1 && map->stride[0] > 1 && map->stride[1] == 1) {
    program->transposed_rows = map->extent[0];
  }
  program->cost += MEMORY_COST;
  plan->bytes_read += (double)kiln_min(reads, node->length) * (double)kiln_type_size(node->type);
  return program->input_count++;
}

static int add_scalar(kiln_program *program, double value) {
  if (program->scalar_count == KILN_MAX_SCALARS) return -1;
  program->scalars[program->scalar_count] = value;
  return program->scalar_count++;
}

/* Adds the input or the scalar that an instruction reads, and returns its number. */
static int add_source(planner *state, const visit *current) {
  const kiln_node *node = current->node;
  if (node->opcode == KILN_OP_SCALAR) return add_scalar(&state->plan->program, node->scalar);
  if (node->opcode != KILN_OP_GATHER) {
    return add_input(state->plan, node, &current->map, state->length);
  }
  const kiln_map whole = kiln_map_identity(node->operands[1]->length);
  state->plan->program.cost += KILN_GATHER_COST;
  return add_input(state->plan, node->operands[1], &whole, state->length);
}

static int add_flag(kiln_plan *plan, kiln_node *node) {
  if (plan->flag_count == KILN_MAX_WARNINGS) return -1;
  plan->flagged[plan->flag_count] = node;
  return plan->flag_count++;
}

/* Appends an instruction whose operands are still instruction numbers. -1 if there is no room. */
static int emit(planner *state, const visit *current) {
  kiln_plan *plan = state->plan;
  kiln_program *program = &plan->program;
  kiln_node *node = current->node;
  if (program->instruction_count == KILN_MAX_INSTRUCTIONS) return -1;

  kiln_instruction instruction = {.opcode = (uint8_t)node->opcode};
  const int registers = kiln_operand_count(node->opcode);
  for (int i = 0; i < registers; i++) instruction.operand[i] = (uint8_t)current->operand_values[i];
  int slot = 0;
  if (node->opcode < KILN_OP_COUNT) {
    const kiln_op_info *op = &kiln_ops[node->opcode];
    if (op->warning != KILN_WARN_NONE) slot = add_flag(plan, node);
    instruction.flag = (uint8_t)slot;
    program->cost += op->cost;
  } else {
    slot = add_source(state, current);
    instruction.operand[registers] = (uint8_t)slot;
  }
  if (slot < 0) return -1;
  program->code[program->instruction_count] = instruction;
  plan->nodes[program->instruction_count] = node;
  node->planned = state->serial;
  state->maps[program->instruction_count] = current->map;
  return program->instruction_count++;
}

/* Replaces instruction numbers by registers, each free again after its last reader. */
static bool assign_registers(kiln_program *program) {
  int last_reader[KILN_MAX_INSTRUCTIONS] = {0};
  for (int i = 0; i < program->instruction_count; i++) {
    const kiln_instruction *instruction = &program->code[i];
    for (int k = 0; k < kiln_operand_count(instruction->opcode); k++) {
      last_reader[instruction->operand[k]] = i;
    }
  }
  int free_from[KILN_MAX_REGISTERS] = {0};
  for (int i = 0; i < program->instruction_count; i++) {
    kiln_instruction *instruction = &program->code[i];
    for (int k = 0; k < kiln_operand_count(instruction->opcode); k++) {
      instruction->operand[k] = program->code[instruction->operand[k]].out;
    }
    int out = 0;
    while (out < KILN_MAX_REGISTERS && free_from[out] > i) out++;
    if (out == KILN_MAX_REGISTERS) return false;
    free_from[out] = last_reader[i] + 1;
    instruction->out = (uint8_t)out;
    if (out >= program->register_count) program->register_count = out + 1;
  }
  return true;
}

static void start_plan(kiln_plan *plan) {
  kiln_program *program = &plan->program;
  program->instruction_count = program->scalar_count = program->input_count = 0;
  program->register_count = program->cost = 0;
  program->transposed_rows = 0;
  plan->flag_count = 0;
  plan->bytes_read = 0;
}

kiln_node *kiln_make_plan(kiln_node *root, bool will_be_stored, kiln_plan *plan) {
  static planner state; /* Too large for the stack of a deep R call; only the main thread plans. */
  state.plan = plan;
  state.depth = 0;
  state.length = root->length;
  state.serial++;
  start_plan(plan);

  kiln_node *needed = descend(&state, root, kiln_map_identity(root->length));
  if (needed != NULL) return needed;
  kiln_node *top = state.stack[0].node;
  if ((!will_be_stored || top->length > root->length) && repays_storing(top, 0)) return top;

  while (state.depth > 0) {
    visit *current = &state.stack[state.depth - 1];
    int value = current->current_operand < 0 ? find_value(&state, current) : -1;
    const int operand = value < 0 ? next_operand(current) : -1;
    if (operand >= 0) {
      current->current_operand = operand;
      needed = descend(&state, current->node->operands[operand], current->map);
      if (needed != NULL) return needed;
      kiln_node *reached = state.stack[state.depth - 1].node;
      if (repays_storing(reached, current->node->times_computed)) return reached;
      continue;
    }
    if (value < 0) value = emit(&state, current);
    if (value < 0) return kiln_largest_operand(root);
    if (--state.depth > 0) {
      visit *consumer = &state.stack[state.depth - 1];
      consumer->operand_values[consumer->current_operand] = value;
    }
  }
  return assign_registers(&plan->program) ? NULL : kiln_largest_operand(root);
}
