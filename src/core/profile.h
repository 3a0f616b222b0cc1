/* The log of transfers and kernels behind gpu_profile(). */
#ifndef KILN_PROFILE_H
#define KILN_PROFILE_H

#include <stdbool.h>
#include <stddef.h>

/* Both strings are static. */
typedef struct {
  const char *event, *name;
  double bytes, seconds;
} kiln_event;

void kiln_set_profiling(bool on);
bool kiln_is_profiling(void);

/* Does nothing unless profiling. */
void kiln_log_event(const char *event, const char *name, double bytes, double seconds);

/* Empties the log. The events stay valid until the next is logged. */
size_t kiln_take_events(const kiln_event **events);

#endif
