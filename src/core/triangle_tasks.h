/* The tasks of the primitives that factor a square matrix into triangles, and solve with one. A
 * complex matrix holds pairs of doubles. Compiles as C and as CUDA. */
#ifndef KILN_TRIANGLE_TASKS_H
#define KILN_TRIANGLE_TASKS_H

#include "core/program.h"

/* Stored by columns, with no gaps. No extent is 0. */
typedef struct {
  void *data;
  kiln_type type; /* Double; or float32, for a back end that `multiplies_floats`. */
  int32_t rows, columns;
} kiln_matrix;

/* Overwrites `a` with L, which has a unit diagonal, and U. */
typedef struct {
  kiln_matrix a;
  bool is_complex;
  int32_t *swaps; /* On the host: row i was swapped with swaps[i], from 1. Null for no pivoting. */
} kiln_lu;

typedef struct {
  bool is_upper, is_transposed, has_unit_diagonal;
  bool is_on_right; /* Solves y %*% r = x, and not r %*% y = x. */
  bool is_complex;  /* Then a transpose is a conjugate one. */
} kiln_triangle_form;

/* Overwrites `x`. Reads one triangle of `r`. */
typedef struct {
  const void *r;
  kiln_matrix x;
  kiln_triangle_form form;
} kiln_triangle_solve;

#endif
