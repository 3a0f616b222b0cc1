#include "core/evaluate.h"

#include "core/assign.h"
#include "core/deferred.h"
#include "core/planner.h"
#include "core/pool.h"
#include "core/process.h"
#include "core/profile.h"

/* Only the main thread evaluates, and it runs each plan before it makes the next. */
static kiln_plan plan;

kiln_status kiln_log_kernel(kiln_device *device, const char *name, double bytes,
                            double started_at) {
  if (!kiln_is_profiling()) return KILN_OK;
  KILN_TRY(kiln_wait(device));
  kiln_log_event("kernel", name, bytes, kiln_now() - started_at);
  return KILN_OK;
}

static kiln_status reserve_flags(kiln_device *device, int *flag_word) {
  *flag_word = 0;
  return plan.flag_count > 0 ? kiln_reserve_flags(device, flag_word) : KILN_OK;
}

/* Notes that the plan for `root` has run, with flags in `flag_word`. */
static void note_computed(const kiln_node *root, int flag_word) {
  for (int bit = 0; bit < plan.flag_count; bit++) {
    kiln_node *node = plan.flagged[bit];
    kiln_watch_flag(root->device, flag_word, bit, node->opcode, &node->origin);
  }
  for (int i = 0; i < plan.program.instruction_count; i++) {
    kiln_node *node = plan.nodes[i];
    if (!kiln_is_leaf(node)) node->times_computed += (float)root->length / (float)node->length;
  }
}

static kiln_status run_store(const kiln_node *node, const kiln_store_pass *pass) {
  kiln_device *device = node->device;
  const double started_at = kiln_now();
  int flag_word = 0;
  KILN_TRY(reserve_flags(device, &flag_word));
  KILN_TRY(device->backend->store(device, &plan.program, pass, flag_word));
  note_computed(node, flag_word);
  const double bytes = (double)node->length * (double)kiln_type_size(pass->type);
  return kiln_log_kernel(device, "map", plan.bytes_read + bytes, started_at);
}

static kiln_status store_planned(kiln_node *node) {
  kiln_store_pass pass = {.count = node->length, .type = node->type};
  KILN_TRY(kiln_allocate(node->device, kiln_node_bytes(node), &pass.out));
  const kiln_status status = run_store(node, &pass);
  if (status == KILN_OK) {
    kiln_become_stored(node, pass.out);
  } else {
    kiln_release(node->device, pass.out, kiln_node_bytes(node));
  }
  return status;
}

kiln_status kiln_compute(kiln_node *node) {
  /* Each entry lies in the graph of the one below it, and a graph's size is capped. */
  kiln_node *waiting[KILN_MAX_INSTRUCTIONS + 1] = {node};
  int depth = kiln_is_stored(node) ? 0 : 1;
  while (depth > 0) {
    if (kiln_is_pending(waiting[depth - 1])) {
      kiln_node *leaf = waiting[--depth];
      KILN_TRY(leaf->opcode == KILN_OP_UNDO ? kiln_restore(leaf) : kiln_fulfil(leaf));
      continue;
    }
    kiln_node *needed = kiln_make_plan(waiting[depth - 1], true, &plan);
    if (needed != NULL) {
      waiting[depth++] = needed;
    } else {
      KILN_TRY(store_planned(waiting[--depth]));
    }
  }
  return KILN_OK;
}

kiln_status kiln_compute_all(kiln_node *const *nodes, int count, void **data) {
  for (int k = 0; k < count; k++) {
    if (nodes[k] != NULL) KILN_TRY(kiln_compute(nodes[k]));
    data[k] = nodes[k] != NULL ? nodes[k]->data : NULL;
  }
  return KILN_OK;
}

static kiln_status plan_unstored(kiln_node *node, bool never_store_it) {
  for (;;) {
    kiln_node *needed = kiln_make_plan(node, never_store_it, &plan);
    if (needed == NULL) return KILN_OK;
    KILN_TRY(kiln_compute(needed));
  }
}

kiln_status kiln_write(kiln_node *node, void *out, kiln_type type, const kiln_map *target) {
  if (node->length == 0) return KILN_OK;
  kiln_store_pass pass = {.out = out, .count = node->length, .type = type, .target = target};
  if (target != NULL && target->rank == 1 && target->stride[0] == 1) {
    pass.out = (char *)out + (size_t)target->offset * kiln_type_size(type);
    pass.target = NULL;
  }
  KILN_TRY(plan_unstored(node, true));
  return run_store(node, &pass);
}

kiln_status kiln_stream(kiln_node *node, void *host) {
  kiln_device *device = node->device;
  const size_t size = kiln_type_size(node->type);
  const int64_t block = (int64_t)(KILN_SCRATCH_BYTES / size);
  const double started_at = kiln_now();
  int flag_word = 0;
  KILN_TRY(plan_unstored(node, true));
  KILN_TRY(reserve_flags(device, &flag_word));
  note_computed(node, flag_word);
  for (int64_t first = 0; first < node->length; first += block) {
    const int64_t count = kiln_min(block, node->length - first);
    const kiln_store_pass pass = {device->scratch, first, count, node->type, NULL};
    KILN_TRY(device->backend->store(device, &plan.program, &pass, flag_word));
    KILN_TRY(device->backend->download(device, (char *)host + (size_t)first * size, device->scratch,
                                       (size_t)count * size));
  }
  kiln_log_event("download", "stream", (double)kiln_node_bytes(node), kiln_now() - started_at);
  return kiln_wait(device);
}

static kiln_status run_reduction(kiln_node *node, const kiln_reduce_pass *pass) {
  kiln_device *device = node->device;
  const int64_t count = pass->lanes * pass->reduction.span;
  const bool is_whole = count == node->length;
  int flag_word = 0;
  KILN_TRY(plan_unstored(node, !is_whole));
  const double started_at = kiln_now();
  if (is_whole) KILN_TRY(reserve_flags(device, &flag_word));
  KILN_TRY(device->backend->reduce(device, &plan.program, pass, flag_word));
  if (is_whole) note_computed(node, flag_word);
  if (pass->reduction.reducer == KILN_REDUCE_MOMENTS) {
    /* The device itself skips the lanes that are not in doubt, so nothing waits to learn which. */
    kiln_reduce_pass second = *pass;
    second.reduction.reducer = KILN_REDUCE_DEVIATIONS;
    KILN_TRY(device->backend->reduce(device, &plan.program, &second, 0));
  }
  const double share = (double)count / (double)node->length;
  return kiln_log_kernel(device, "reduce", plan.bytes_read * share, started_at);
}

static kiln_reducer reducer_for(kiln_finish finish) {
  switch (finish) {
  case KILN_FINISH_TOTAL:
  case KILN_FINISH_MEAN:
  case KILN_FINISH_ROOT_MEAN:
    return KILN_REDUCE_SUM;
  case KILN_FINISH_PRODUCT:
    return KILN_REDUCE_PRODUCT;
  case KILN_FINISH_WHICH_MIN:
    return KILN_REDUCE_WHICH_MIN;
  case KILN_FINISH_WHICH_MAX:
    return KILN_REDUCE_WHICH_MAX;
  case KILN_FINISH_VARIANCE:
  case KILN_FINISH_SCALE:
    return KILN_REDUCE_MOMENTS;
  default:
    return KILN_REDUCE_RANGE;
  }
}

static kiln_status reduce_with_spare_centres(kiln_node *node, kiln_reduce_pass pass) {
  const size_t bytes = (size_t)pass.lanes * sizeof(double);
  void *centres = NULL;
  KILN_TRY(kiln_allocate(node->device, bytes, &centres));
  pass.reduction.centres = centres;
  const kiln_status status = run_reduction(node, &pass);
  kiln_release(node->device, centres, bytes);
  return status;
}

kiln_status kiln_reduce(kiln_node *node, int64_t lanes, bool by_row, kiln_finish finish, bool na_rm,
                        kiln_node **result) {
  const kiln_reducer reducer = reducer_for(finish);
  if (lanes == 0) return kiln_new_stored(node->device, KILN_DOUBLE, 0, result);
  if (node->length == 0) {
    const kiln_state empty = kiln_empty_state(reducer);
    const double value = kiln_finished(reducer, finish, na_rm, &empty, 0);
    return kiln_new_scalar(node->device, KILN_DOUBLE, lanes, value, result);
  }
  const bool has_pairs = finish == KILN_FINISH_RANGE || finish == KILN_FINISH_SCALE;
  KILN_TRY(kiln_new_stored(node->device, KILN_DOUBLE, has_pairs ? 2 * lanes : lanes, result));
  double *out = (*result)->data;
  const kiln_reduction reduction = {out, node->length / lanes, reducer, finish, na_rm, out + lanes};
  /* One row is laid out as one column is. */
  const kiln_reduce_pass pass = {reduction, lanes, by_row && lanes > 1};
  return kiln_unless_failed(finish == KILN_FINISH_VARIANCE ? reduce_with_spare_centres(node, pass)
                                                           : run_reduction(node, &pass),
                            result);
}

/* Runs a reduction of one lane into the scratch, and fetches its result. */
static kiln_status reduce_to_host(kiln_node *node, kiln_reduction reduction, void *host,
                                  size_t bytes) {
  kiln_device *device = node->device;
  reduction.out = device->scratch;
  reduction.centres = (double *)device->scratch + 1;
  KILN_TRY(run_reduction(node, &(kiln_reduce_pass){reduction, 1, false}));
  KILN_TRY(device->backend->download(device, host, device->scratch, bytes));
  return kiln_wait(device);
}

kiln_status kiln_reduce_whole(kiln_node *node, kiln_finish finish, bool na_rm, double *value) {
  const kiln_reduction reduction = {
      .span = node->length, .reducer = reducer_for(finish), .finish = finish, .na_rm = na_rm};
  return reduce_to_host(node, reduction, value, sizeof *value);
}

kiln_status kiln_summarise(kiln_node *node, int64_t count, kiln_reducer reducer,
                           kiln_state *state) {
  *state = kiln_empty_state(reducer);
  if (count == 0) return KILN_OK;
  const kiln_reduction reduction = {.span = count, .reducer = reducer, .finish = KILN_FINISH_STATE};
  return reduce_to_host(node, reduction, state, sizeof *state);
}
