/* The host's part in a fit by slabs, whatever the device: square matrices of the order of its
 * columns, on R's LAPACK and BLAS. */
#ifndef KILN_SMALL_FIT_H
#define KILN_SMALL_FIT_H

#include <stdbool.h>

typedef struct {
  int order;
  const double *bordered; /* The cross-product of the columns and the response. */
  double *factor, *inverse, *solution;
  double *squares, *inflation; /* Each column's sum of squares, and variance inflation factor. */
} kiln_normal_equations;

/* False if the cross-product is not positive definite. */
bool kiln_solve_normal_equations(const kiln_normal_equations *task);

/* LINPACK's decomposition of a matrix A with a response y, from normal equations so good that
 * A %*% inverse has orthonormal columns. Below the first rows, A %*% square gives the reflectors,
 * and y plus A times the square's next column gives the effects. */
typedef struct {
  int order;
  const double *factor, *inverse, *solution;
  const double *y_top;
  double *top;    /* The first rows of A. Its lower triangle becomes that of the reflectors. */
  double *square; /* With one more column. */
  double *qraux;
  double *signs;   /* The rows of R are those of the factor times these. */
  double *effects; /* The first ones. */
} kiln_reconstruction;

void kiln_reconstruct_reflectors(const kiln_reconstruction *task);

#endif
