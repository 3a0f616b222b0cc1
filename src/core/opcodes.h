/* The numbers of the operations, and of the warnings that they can raise. */
#ifndef KILN_OPCODES_H
#define KILN_OPCODES_H

typedef enum {
#define KILN_OP(id, ...) KILN_OP_##id,
#include "core/ops.def"
  KILN_OP_COUNT,
  KILN_OP_LOAD = KILN_OP_COUNT, /* Reads an input through its index map. */
  KILN_OP_SCALAR,               /* Repeats one value. */
  KILN_OP_POSITION,             /* The index that a load would read, from 0. */
  KILN_OP_GATHER,               /* Reads an input at a register's positions, from 1; NA outside. */
  /* These occur in graphs, but never as instructions. */
  KILN_OP_VIEW,     /* An index map. */
  KILN_OP_DEFERRED, /* One result of work that has been put off. */
  KILN_OP_UNDO      /* A newer version of the array, with one assignment taken back. */
} kiln_opcode;

/* Each with base R's text, which R translates. */
#define KILN_WARNINGS(X)                                                                           \
  X(NONE, "")                                                                                      \
  X(NANS, "NaNs produced")                                                                         \
  X(NAS, "NAs produced")                                                                           \
  X(EXP_NANS, "NaNs produced in function \"exp\"")                                                 \
  X(OVERFLOW, "NAs produced by integer overflow")                                                  \
  X(COERCION, "NAs introduced by coercion to integer range")                                       \
  X(MODULUS, "probable complete loss of accuracy in modulus")                                      \
  X(FRACTIONAL_X, "non-integer x")                                                                 \
  X(FRACTIONAL_K, "'k' must be integer, rounded")                                                  \
  X(GAMMA_RANGE, "value out of range in 'gammafn'")

typedef enum {
#define KILN_WARNING_ID(id, text) KILN_WARN_##id,
  KILN_WARNINGS(KILN_WARNING_ID)
#undef KILN_WARNING_ID
} kiln_warning;

#endif
