/* What a back end does for the QR decomposition.
 *
 * The compact form has R on and above the diagonal. Below it, column j holds a vector u but for its
 * leading value, and Q is the product of the reflectors I - u u' / divisor. In LINPACK's form the
 * leading value and the divisor are both qraux[j]; in LAPACK's they are 1 and 1 / qraux[j]. Where
 * qraux[j] is 0 there is no reflector, and zeros lie below the diagonal. The last row has none. */
#ifndef KILN_QR_TASKS_H
#define KILN_QR_TASKS_H

#include <stddef.h>

#include "core/status.h"
#include "core/triangle_tasks.h"

typedef struct kiln_device kiln_device;

typedef enum {
  KILN_PIVOT_NONE,       /* Only for finite columns whose squares stay in range. */
  KILN_PIVOT_NEGLIGIBLE, /* Moves to the end what has less than `tolerance` of its norm left. */
  KILN_PIVOT_LARGEST     /* Takes the column that has most left. */
} kiln_pivoting;

typedef struct {
  kiln_matrix matrix;
  kiln_pivoting pivoting;
  bool is_linpack; /* Always for KILN_PIVOT_NEGLIGIBLE, and never for KILN_PIVOT_LARGEST. */
  double tolerance;
  /* On the host, in one piece so that one transfer fills it: qraux for each column, the pivot for
   * each, from 1, and the rank. That is -1 if the norm of a column is not finite. */
  double *summary;
} kiln_qr;

/* Part of a matrix. */
typedef struct {
  void *data;
  kiln_type type;
  int32_t rows, columns, stride;
} kiln_block;

static inline kiln_block kiln_part_of(kiln_block block, int32_t top, int32_t left, int32_t rows,
                                      int32_t columns) {
  const size_t size = block.type == KILN_FLOAT ? sizeof(float) : sizeof(double);
  const size_t offset = (size_t)left * (size_t)block.stride + (size_t)top;
  return (kiln_block){(char *)block.data + offset * size, block.type, rows, columns, block.stride};
}

/* y = Q y, or Q' y. There is at least one reflector, and there are more rows than that. */
typedef struct {
  kiln_block vectors, y;
  const double *qraux; /* On the device. */
  bool is_linpack, is_transposed;
  bool is_y_upper; /* y is zero below its diagonal, and Q is not transposed. */
} kiln_reflection;

typedef struct {
  kiln_status (*factor)(kiln_device *device, const kiln_qr *task);
  /* One reflector after another, for a `y` of at most `most_singly` columns. */
  void (*reflect_singly)(const kiln_reflection *task);
  int32_t most_singly, block_width;
  /* Fills the square `top` with the first rows of the whole vectors, and the diagonal of `gram`
   * with the divisors. Where there is no reflector, these are zeros and 1. */
  kiln_status (*unpack)(kiln_device *device, const kiln_reflection *task, kiln_block top,
                        kiln_block gram);
  /* out = t(a) %*% b, or out + that. Where `a` is `b`, only the upper triangle need be right. */
  kiln_status (*cross)(kiln_device *device, kiln_block a, kiln_block b, kiln_block out, bool adds);
  /* out = out - a %*% b. */
  kiln_status (*subtract)(kiln_device *device, kiln_block a, kiln_block b, kiln_block out);
} kiln_qr_routines;

#endif
