/* The entry point for eigenvalues and singular values. */
#include "api/entries.h"

#include "core/spectral.h"

static kiln_status decompose(void *problem, kiln_node **results) {
  return kiln_decompose(problem, results);
}

/* `x` is a finite matrix that is not empty. `kind` is a kiln_spectral_kind. */
SEXP ffi_decompose(SEXP x, SEXP kind, SEXP wants_vectors, SEXP by_lapack) {
  kiln_spectral_problem problem = {.x = kiln_node_of(PROTECT(kiln_held_handle(x))),
                                   .rows = Rf_nrows(x),
                                   .columns = Rf_ncols(x),
                                   .kind = (kiln_spectral_kind)Rf_asInteger(kind),
                                   .wants_vectors = Rf_asLogical(wants_vectors) == TRUE,
                                   .by_lapack = Rf_asLogical(by_lapack) == TRUE};
  SEXP out = kiln_make_several(problem.x->device, decompose, &problem, 3);
  UNPROTECT(1);
  return kiln_settle(out);
}
