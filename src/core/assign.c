/* R cannot tell an assignment whether the array has another owner. So the first small assignment
 * copies the array, and later ones write in place and leave the old version an undo record. Once
 * the records of one buffer weigh as much as the buffer, the next assignment copies again: a kept
 * old version then holds at most twice its own size, and the copies cost no more than the records
 * did. */
#include "core/assign.h"

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/map.h"
#include "core/pool.h"
#include "core/process.h"

/* A record costs a few launches, in which this much could have been copied. */
enum { LEAST_RECORD_BYTES = 64 << 10 };

static bool is_one_value(const kiln_node *values) { return values->opcode == KILN_OP_SCALAR; }

static kiln_status scatter(const kiln_node *like, void *out, const kiln_node *positions,
                           kiln_node *values, bool may_repeat) {
  kiln_device *device = like->device;
  const bool has_one_value = is_one_value(values);
  if (has_one_value) {
    kiln_node one = *values;
    one.length = 1;
    KILN_TRY(kiln_write(&one, device->scratch, like->type, NULL));
  }
  const kiln_scatter task = {.out = out,
                             .positions = positions->data,
                             .values = has_one_value ? device->scratch : values->data,
                             .length = like->length,
                             .count = positions->length,
                             .type = like->type,
                             .position_type = positions->type,
                             .has_one_value = has_one_value,
                             .may_collide = may_repeat && !has_one_value && positions->length > 1};
  const double started_at = kiln_now();
  KILN_TRY(device->backend->scatter(device, &task));
  const size_t bytes = kiln_node_bytes(positions) + 2 * kiln_node_bytes(values);
  return kiln_log_kernel(device, "scatter", (double)bytes, started_at);
}

/* For positions, `values` is stored or a scalar. */
static kiln_status write_at(const kiln_node *like, void *out, kiln_places places, kiln_node *values,
                            bool may_repeat) {
  if (places.map != NULL) return kiln_write(values, out, like->type, places.map);
  return scatter(like, out, places.positions, values, may_repeat);
}

static kiln_status assign_to_copy(kiln_node *target, kiln_places places, kiln_node *values,
                                  bool may_repeat, kiln_node *copy) {
  const bool replaces_all = places.map != NULL && values->length == target->length;
  if (!replaces_all) KILN_TRY(kiln_write(target, copy->data, copy->type, NULL));
  return write_at(copy, copy->data, places, values, may_repeat);
}

static kiln_status assign_in_place(kiln_node *target, kiln_places places, kiln_node *values,
                                   bool may_repeat, kiln_node **result) {
  if (kiln_depends_on(values, target)) KILN_TRY(kiln_compute(values));
  kiln_node *saved = NULL;
  KILN_TRY(places.map != NULL ? kiln_view(target, places.map, values->length, &saved)
                              : kiln_gather(target, places.positions, &saved));
  kiln_status status = kiln_compute(saved);
  if (status == KILN_OK) status = kiln_new_version(target, places, saved, result);
  kiln_drop(saved);
  KILN_TRY(status);
  /* Should this fail, `target` still has its values: the record undoes whatever was written. */
  return kiln_unless_failed(write_at(target, (*result)->data, places, values, may_repeat), result);
}

static kiln_status compute_for_scatter(kiln_places places, kiln_node *values) {
  if (places.map != NULL) return KILN_OK;
  KILN_TRY(kiln_compute(places.positions));
  return is_one_value(values) ? KILN_OK : kiln_compute(values);
}

kiln_status kiln_overwrite(kiln_node *target, kiln_places places, kiln_node *values) {
  KILN_TRY(kiln_compute(target));
  KILN_TRY(compute_for_scatter(places, values));
  return write_at(target, target->data, places, values, false);
}

kiln_status kiln_assign(kiln_node *target, kiln_places places, kiln_node *values, bool may_repeat,
                        kiln_node **result) {
  size_t record_bytes = kiln_node_bytes(values);
  KILN_TRY(compute_for_scatter(places, values));
  if (places.map == NULL) record_bytes += kiln_node_bytes(places.positions);
  if (record_bytes < LEAST_RECORD_BYTES) record_bytes = LEAST_RECORD_BYTES;
  const size_t bytes = kiln_node_bytes(target), undo_bytes = target->undo_bytes + record_bytes;
  const bool is_small = record_bytes <= bytes / 2;
  if (is_small && target->undo_bytes > 0 && undo_bytes <= bytes) {
    KILN_TRY(assign_in_place(target, places, values, may_repeat, result));
    (*result)->undo_bytes = undo_bytes;
    return KILN_OK;
  }
  KILN_TRY(kiln_new_stored(target->device, target->type, target->length, result));
  (*result)->undo_bytes = is_small;
  return kiln_unless_failed(assign_to_copy(target, places, values, may_repeat, *result), result);
}

static kiln_status undo_into(void *out, kiln_node *node) {
  /* Each version's `next` leads back to the one before it. No walk here goes past a version. */
  kiln_node *version = node;
  for (version->next = NULL; version->opcode == KILN_OP_UNDO;) {
    kiln_node *newer = version->operands[KILN_UNDO_NEWER];
    newer->next = version;
    version = newer;
  }
  kiln_node *older = version->next;
  KILN_TRY(kiln_write(version, out, node->type, NULL));
  for (; older != NULL; older = older->next) {
    const kiln_places places = {older->map, older->operands[KILN_UNDO_POSITIONS]};
    KILN_TRY(write_at(node, out, places, older->operands[KILN_UNDO_SAVED], false));
  }
  return KILN_OK;
}

kiln_status kiln_restore(kiln_node *node) {
  void *data = NULL;
  KILN_TRY(kiln_allocate(node->device, kiln_node_bytes(node), &data));
  const kiln_status status = undo_into(data, node);
  if (status == KILN_OK) {
    kiln_become_stored(node, data);
  } else {
    kiln_release(node->device, data, kiln_node_bytes(node));
  }
  return status;
}

static kiln_status write_parts(kiln_node *const *parts, int64_t count, int64_t columns,
                               kiln_node *joined) {
  for (int64_t i = 0, top = 0; i < count; i++) {
    if (parts[i]->length == 0) continue;
    kiln_map target =
        kiln_map_corner(joined->length / columns, parts[i]->length / columns, columns);
    target.offset = top;
    top += parts[i]->length / columns;
    const bool converts = parts[i]->type == KILN_FLOAT || joined->type == KILN_FLOAT;
    kiln_node *part = NULL;
    KILN_TRY(kiln_convert(parts[i], converts ? joined->type : parts[i]->type, &part));
    const kiln_status status = kiln_write(part, joined->data, joined->type, &target);
    kiln_drop(part);
    KILN_TRY(status);
  }
  return KILN_OK;
}

kiln_status kiln_join(kiln_node *const *parts, int64_t count, int64_t columns, kiln_type type,
                      kiln_node **result) {
  int64_t length = 0;
  for (int64_t i = 0; i < count; i++) length += parts[i]->length;
  KILN_TRY(kiln_new_stored(parts[0]->device, type, length, result));
  return kiln_unless_failed(write_parts(parts, count, columns, *result), result);
}
