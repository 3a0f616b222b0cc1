#include "core/pool.h"

#include "core/block_cache.h"
#include "core/process.h"

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* R may turn a minor collection into a full one, so even the first is not asked for early. What
 * one collection frees should fit in the block cache. */
static size_t allowance_of(const kiln_device *device) {
  const size_t allowance = device->pool.allowance, quarter = device->garbage_limit / 4;
  return smaller(allowance > quarter ? allowance : quarter, 3 * quarter);
}

static kiln_status fail_for_room(const kiln_device *device, size_t bytes) {
  return kiln_fail(KILN_ERROR_MEMORY,
                   "Cannot allocate %.4g GB on %s: it has %.4g GB, and arrays hold %.4g GB.\n"
                   "Remove the arrays that you no longer need, or work on the data in pieces.",
                   (double)bytes / 1e9, device->name, (double)device->capacity / 1e9,
                   (double)device->pool.live / 1e9);
}

kiln_status kiln_allocate(kiln_device *device, size_t bytes, void **data) {
  *data = NULL;
  if (bytes == 0) return KILN_OK;
  if (bytes > device->capacity || device->pool.live > device->capacity - bytes) {
    return fail_for_room(device, bytes);
  }
  const kiln_status status = kiln_take_block(device, bytes, data);
  if (status == KILN_ERROR_MEMORY) return fail_for_room(device, bytes);
  if (status == KILN_OK) device->pool.live += bytes;
  if (device->pool.live > device->pool.peak) device->pool.peak = device->pool.live;
  return status;
}

void kiln_release(kiln_device *device, void *data, size_t bytes) {
  if (data == NULL) return;
  if (device->backend->survives_fork || !kiln_is_forked()) {
    kiln_return_block(device, data, bytes);
  }
  kiln_pool *pool = &device->pool;
  pool->live -= bytes;
  pool->after_collection = smaller(pool->after_collection, pool->live);
  pool->after_full = smaller(pool->after_full, pool->live);
}

kiln_collection kiln_collection_due(const kiln_device *device) {
  const kiln_pool *pool = &device->pool;
  if (pool->live - pool->after_collection > allowance_of(device)) return KILN_COLLECT_MINOR;
  /* Only a full collection frees an array that was still in use at a minor one. */
  const size_t survivors = pool->after_collection - pool->after_full;
  return survivors > 2 * device->garbage_limit ? KILN_COLLECT_FULL : KILN_COLLECT_NOTHING;
}

/* The allowance adapts so that collecting takes a few percent of the time, whatever the size of
 * R's heap and the speed of the device. */
void kiln_note_collection(kiln_device *device, kiln_collection kind, double started_at) {
  kiln_pool *pool = &device->pool;
  const double now = kiln_now();
  const double share = (now - started_at) / (now - pool->collected_at);
  if (share > 0.04) pool->allowance = 2 * allowance_of(device);
  if (share < 0.005) pool->allowance = allowance_of(device) / 2;
  pool->collected_at = now;
  pool->after_collection = pool->live;
  if (kind == KILN_COLLECT_FULL) pool->after_full = pool->live;
}
