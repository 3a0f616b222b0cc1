#include "core/profile.h"

#include <stdlib.h>

static bool profiling;
static kiln_event *logged;
static size_t count, capacity;

void kiln_set_profiling(bool on) { profiling = on; }

bool kiln_is_profiling(void) { return profiling; }

void kiln_log_event(const char *event, const char *name, double bytes, double seconds) {
  if (!profiling) return;
  if (count == capacity) {
    kiln_event *larger = realloc(logged, (2 * capacity + 16) * sizeof *larger);
    if (larger == NULL) return; /* A gap in a profile must not fail the computation. */
    logged = larger;
    capacity = 2 * capacity + 16;
  }
  logged[count++] = (kiln_event){event, name, bytes, seconds};
}

size_t kiln_take_events(const kiln_event **events) {
  const size_t taken = count;
  *events = logged;
  count = 0;
  return taken;
}
