#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

static char message[1024];

kiln_status kiln_fail(kiln_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return status;
}

const char *kiln_failure(void) { return message; }

kiln_status kiln_fail_host_memory(void) {
  return kiln_fail(KILN_ERROR_MEMORY, "The host is out of memory.");
}
