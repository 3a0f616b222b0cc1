/* How the core and the back ends report failure: they return a status, and never raise. */
#ifndef KILN_STATUS_H
#define KILN_STATUS_H

typedef enum {
  KILN_OK,
  KILN_ERROR_MEMORY, /* Worth another try once garbage has been collected. */
  KILN_ERROR_SIZE,   /* Past a limit of a vendor's library. */
  KILN_ERROR_CONVERGENCE,
  KILN_ERROR_BACKEND,
  KILN_ERROR_DEVICE
} kiln_status;

/* Records the message for kiln_failure(), and returns `status`. For the main thread only. */
kiln_status kiln_fail(kiln_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *kiln_failure(void);
kiln_status kiln_fail_host_memory(void);

#define KILN_TRY(call)                                                                             \
  do {                                                                                             \
    const kiln_status tried = (call);                                                              \
    if (tried != KILN_OK) return tried;                                                            \
  } while (0)

#endif
