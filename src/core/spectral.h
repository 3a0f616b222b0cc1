/* Eigenvalues and singular values. */
#ifndef KILN_SPECTRAL_H
#define KILN_SPECTRAL_H

#include "core/node.h"

/* A symmetric matrix gives rising values, and only its lower triangle is read. */
typedef enum {
  KILN_EIGEN_AS_BASE,   /* Symmetric, by base R's routine, so with its signs. Only on LAPACK. */
  KILN_EIGEN_SYMMETRIC, /* By divide and conquer: faster, and the vectors are more orthogonal. */
  KILN_EIGEN_GENERAL,   /* The real parts of the values, and then the imaginary ones. The vectors
                         * of a conjugate pair take two columns, for the parts of the first. */
  KILN_SVD_THIN,        /* Only on LAPACK, as is the next. */
  KILN_SVD_COMPLETE
} kiln_spectral_kind;

struct kiln_spectral_task {
  kiln_spectral_kind kind;
  kiln_matrix a; /* Finite. It is overwritten. */
  void *values;
  void *vectors;    /* Null if none are wanted. For KILN_EIGEN_SYMMETRIC, `a` itself. */
  void *transposed; /* The right singular vectors, as rows. */
};

typedef struct {
  kiln_node *x;
  int32_t rows, columns;
  kiln_spectral_kind kind;
  bool wants_vectors;
  bool by_lapack; /* On any device: a GPU takes longer to start on a small matrix than that. */
} kiln_spectral_problem;

/* Makes the task's three arrays. Unless it is `by_lapack`, leaves them null if the device's library
 * lacks the routine or does not converge. */
kiln_status kiln_decompose(const kiln_spectral_problem *problem, kiln_node *results[3]);

#endif
