/* Counts each device's memory, which R's collector cannot see, and says when to collect. */
#ifndef KILN_POOL_H
#define KILN_POOL_H

#include "core/backend.h"

typedef enum { KILN_COLLECT_NOTHING, KILN_COLLECT_MINOR, KILN_COLLECT_FULL } kiln_collection;

/* Zero bytes give a null pointer. */
kiln_status kiln_allocate(kiln_device *device, size_t bytes, void **data);
void kiln_release(kiln_device *device, void *data, size_t bytes);

kiln_collection kiln_collection_due(const kiln_device *device);
void kiln_note_collection(kiln_device *device, kiln_collection kind, double started_at);

#endif
