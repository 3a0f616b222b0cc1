#include "core/warnings.h"

#include <stdlib.h>

typedef struct {
  kiln_device *device; /* Null once the warning is due. */
  kiln_origin origin;
  kiln_opcode opcode;
  int flag_word, bit;
} watch;

static watch *watches;
static size_t watch_count, watch_capacity, due_count;
static void (*release_token)(int token);

void kiln_set_origin_releaser(void (*release)(int token)) { release_token = release; }

void kiln_release_origin(kiln_origin *origin) {
  if (origin->token != 0) release_token(origin->token);
  origin->token = 0;
}

kiln_status kiln_reserve_flags(kiln_device *device, int *flag_word) {
  if (device->flag_words_used == KILN_FLAG_WORDS - 1) KILN_TRY(kiln_wait(device));
  if (watch_count + KILN_MAX_WARNINGS > watch_capacity) {
    const size_t capacity = 2 * watch_capacity + KILN_MAX_WARNINGS;
    watch *larger = realloc(watches, capacity * sizeof *larger);
    if (larger == NULL) return kiln_fail_host_memory();
    watches = larger;
    watch_capacity = capacity;
  }
  *flag_word = ++device->flag_words_used;
  return KILN_OK;
}

void kiln_watch_flag(kiln_device *device, int flag_word, int bit, kiln_opcode opcode,
                     kiln_origin *origin) {
  if (origin->token == 0) return;
  watches[watch_count++] = (watch){device, *origin, opcode, flag_word, bit};
  origin->token = 0;
}

kiln_status kiln_wait(kiln_device *device) {
  KILN_TRY(device->backend->wait(device));
  if (device->flag_words_used == 0) return KILN_OK;
  size_t kept = 0;
  for (size_t i = 0; i < watch_count; i++) {
    watch *entry = &watches[i];
    if (entry->device == device) {
      if (((device->flags[entry->flag_word] >> entry->bit) & 1) == 0) {
        kiln_release_origin(&entry->origin);
        continue;
      }
      entry->device = NULL;
      due_count++;
    }
    watches[kept++] = *entry;
  }
  watch_count = kept;
  memset(device->flags, 0, sizeof device->flags);
  device->flag_words_used = 0;
  return KILN_OK;
}

bool kiln_take_warning(kiln_opcode *opcode, kiln_origin *origin) {
  if (due_count == 0) return false;
  size_t oldest = 0;
  while (watches[oldest].device != NULL) oldest++;
  for (size_t i = oldest + 1; i < watch_count; i++) {
    if (watches[i].device == NULL && watches[i].origin.serial < watches[oldest].origin.serial) {
      oldest = i;
    }
  }
  *opcode = watches[oldest].opcode;
  *origin = watches[oldest].origin;
  watches[oldest] = watches[--watch_count];
  due_count--;
  return true;
}
