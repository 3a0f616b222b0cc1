/* Carries warnings from the passes that flag them to the calls that made the nodes. */
#ifndef KILN_WARNINGS_H
#define KILN_WARNINGS_H

#include "core/backend.h"

/* The entry layer's token for the R call that made a node. Serials grow with time. A node whose
 * token is 0 raises nothing. */
typedef struct {
  int token;
  bool is_operand; /* The token stands for the call's only argument. */
  uint64_t serial;
} kiln_origin;

/* How the core lets go of a token. */
void kiln_set_origin_releaser(void (*release)(int token));
void kiln_release_origin(kiln_origin *origin);

/* Reserves a flag word for one pass, and room to watch all of its bits. */
kiln_status kiln_reserve_flags(kiln_device *device, int *flag_word);

/* Takes over `origin`, so that a node that is computed again does not warn again. */
void kiln_watch_flag(kiln_device *device, int flag_word, int bit, kiln_opcode opcode,
                     kiln_origin *origin);

/* Finishes the device's work. Its warnings are then due. */
kiln_status kiln_wait(kiln_device *device);

/* Hands over the oldest warning that is due. False if there is none. */
bool kiln_take_warning(kiln_opcode *opcode, kiln_origin *origin);

#endif
