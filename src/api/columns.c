/* Entry points for the sparse class: its record of having been checked, and the tasks on its
 * columns. R code has checked the arguments of those. */
#include "api/entries.h"

#include "core/columns.h"

enum { ROWS, STARTS, VALUES, PARTS };

SEXP ffi_is_sparse(SEXP x) { return Rf_ScalarLogical(Rf_inherits(x, "gpusparse") != FALSE); }

/* Recurses as deep as the list does, which R_CheckStack() guards. */
static bool holds_sparse(SEXP x) { /* NOLINT(misc-no-recursion) */
  if (TYPEOF(x) != VECSXP) return false;
  R_CheckStack();
  bool is_found = Rf_inherits(x, "gpusparse");
  for (R_xlen_t k = 0; k < XLENGTH(x) && !is_found; k++) is_found = holds_sparse(VECTOR_ELT(x, k));
  return is_found;
}

SEXP ffi_holds_sparse(SEXP x) { return Rf_ScalarLogical(holds_sparse(x)); }

static SEXP extents_of(SEXP x) { return Rf_getAttrib(x, Rf_install("Dim")); }

/* Gives `x` these resident parts, which equal its own and are valid. It changes `x` in place, so
 * that a matrix from a file is uploaded once. Nodes never change, so the handle of the rows can
 * remember with which starts and extents they were valid. */
SEXP ffi_vouch(SEXP x, SEXP parts) {
  for (int part = 0; part < PARTS; part++) SET_VECTOR_ELT(x, part, VECTOR_ELT(parts, part));
  SEXP rows = kiln_resident_handle(VECTOR_ELT(x, ROWS));
  if (rows != R_NilValue) {
    R_SetExternalPtrTag(rows, Rf_duplicate(extents_of(x)));
    R_SetExternalPtrProtected(rows, kiln_resident_handle(VECTOR_ELT(x, STARTS)));
  }
  return x;
}

/* Whether ffi_vouch() still holds for `x`; with `is_here`, also whether the current device has it.
 */
SEXP ffi_is_vouched(SEXP x, SEXP is_here) {
  if (TYPEOF(x) != VECSXP || XLENGTH(x) != PARTS) return Rf_ScalarLogical(FALSE);
  const kiln_device *device = Rf_asLogical(is_here) == TRUE ? kiln_current_device() : NULL;
  SEXP handles[PARTS];
  for (int part = 0; part < PARTS; part++) {
    SEXP values = VECTOR_ELT(x, part);
    handles[part] = kiln_resident_handle(values);
    if (handles[part] == R_NilValue || !kiln_is_operand(values) ||
        Rf_getAttrib(values, R_DimSymbol) != R_NilValue ||
        (device != NULL && kiln_node_of(handles[part])->device != device)) {
      return Rf_ScalarLogical(FALSE);
    }
  }
  const kiln_node *values = kiln_node_of(handles[VALUES]);
  return Rf_ScalarLogical(R_ExternalPtrProtected(handles[ROWS]) == handles[STARTS] &&
                          R_compute_identical(R_ExternalPtrTag(handles[ROWS]), extents_of(x), 0) &&
                          values->length == kiln_node_of(handles[ROWS])->length &&
                          values->type != KILN_INTEGER);
}

static kiln_status run_task(void *job, kiln_node **results) {
  return kiln_run_on_columns(job, results);
}

/* `arrays` holds those of kiln_column_job, with NULL for any that is not read. Returns
 * list(`length` values, their rows or NULL). */
SEXP ffi_columns(SEXP op, SEXP arrays, SEXP length, SEXP height, SEXP na_rm) {
  kiln_column_job job = {.task = {.op = (kiln_column_op)Rf_asInteger(op),
                                  .height = Rf_asInteger(height),
                                  .na_rm = Rf_asLogical(na_rm) == TRUE,
                                  .length = (int64_t)Rf_asReal(length)}};
  SEXP handles = PROTECT(Rf_allocVector(VECSXP, KILN_COLUMN_ARRAYS));
  for (int k = 0; k < KILN_COLUMN_ARRAYS; k++) {
    SEXP array = VECTOR_ELT(arrays, k);
    if (array == R_NilValue) continue;
    job.arrays[k] = kiln_node_of(SET_VECTOR_ELT(handles, k, kiln_held_handle(array)));
  }
  SEXP out = kiln_make_several(kiln_current_device(), run_task, &job, 2);
  UNPROTECT(1);
  return kiln_settle(out);
}
