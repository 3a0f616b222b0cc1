/* Entry points for the host's part in a fit by slabs. All arguments are plain doubles, and R code
 * has checked their shapes. */
#include "api/entries.h"

#include "cpu/small_fit.h"

static double *new_values(SEXP list, int place, int length) {
  return REAL(SET_VECTOR_ELT(list, place, Rf_allocVector(REALSXP, length)));
}

static double *new_matrix(SEXP list, int place, int rows, int columns) {
  return REAL(SET_VECTOR_ELT(list, place, Rf_allocMatrix(REALSXP, rows, columns)));
}

/* Returns the results of kiln_normal_equations by name, or NULL. */
SEXP ffi_solve_normal_equations(SEXP bordered, SEXP columns) {
  const char *names[] = {"factor", "inverse", "solution", "squares", "inflation", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  const int order = Rf_asInteger(columns);
  const kiln_normal_equations task = {.order = order,
                                      .bordered = REAL_RO(bordered),
                                      .factor = new_matrix(out, 0, order, order),
                                      .inverse = new_matrix(out, 1, order, order),
                                      .solution = new_values(out, 2, order),
                                      .squares = new_values(out, 3, order),
                                      .inflation = new_values(out, 4, order)};
  const bool is_solved = kiln_solve_normal_equations(&task);
  UNPROTECT(1);
  return is_solved ? out : R_NilValue;
}

/* `equations` begins as that list does. Returns the results of kiln_reconstruction, with `triangle`
 * times the signs as `r` and in `top`. */
SEXP ffi_reconstruct_reflectors(SEXP equations, SEXP top, SEXP y_top, SEXP triangle) {
  const char *names[] = {"top", "square", "qraux", "signs", "r", "effects", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  const int order = Rf_length(y_top);
  const kiln_reconstruction task = {.order = order,
                                    .factor = REAL_RO(VECTOR_ELT(equations, 0)),
                                    .inverse = REAL_RO(VECTOR_ELT(equations, 1)),
                                    .solution = REAL_RO(VECTOR_ELT(equations, 2)),
                                    .y_top = REAL_RO(y_top),
                                    .top = REAL(SET_VECTOR_ELT(out, 0, Rf_duplicate(top))),
                                    .square = new_matrix(out, 1, order, order + 1),
                                    .qraux = new_values(out, 2, order),
                                    .signs = new_values(out, 3, order),
                                    .effects = new_values(out, 5, order)};
  double *r = REAL(SET_VECTOR_ELT(out, 4, Rf_duplicate(triangle)));
  kiln_reconstruct_reflectors(&task);
  for (R_xlen_t j = 0; j < order; j++) {
    for (R_xlen_t i = 0; i <= j; i++) task.top[j * order + i] = r[j * order + i] *= task.signs[i];
  }
  UNPROTECT(1);
  return out;
}
