/* Hands the core's events to R while the call that caused them is still on the stack. */
#include "api/entries.h"

#include "core/profile.h"

void kiln_report_events(void) {
  const kiln_event *events = NULL;
  const R_xlen_t count = (R_xlen_t)kiln_take_events(&events);
  if (count == 0) return;
  const char *columns[] = {"event", "name", "bytes", "ms", ""};
  SEXP table = PROTECT(Rf_mkNamed(VECSXP, columns));
  SEXP kinds = SET_VECTOR_ELT(table, 0, Rf_allocVector(STRSXP, count));
  SEXP names = SET_VECTOR_ELT(table, 1, Rf_allocVector(STRSXP, count));
  double *bytes = REAL(SET_VECTOR_ELT(table, 2, Rf_allocVector(REALSXP, count)));
  double *ms = REAL(SET_VECTOR_ELT(table, 3, Rf_allocVector(REALSXP, count)));
  for (R_xlen_t i = 0; i < count; i++) {
    SET_STRING_ELT(kinds, i, Rf_mkChar(events[i].event));
    SET_STRING_ELT(names, i, Rf_mkChar(events[i].name));
    bytes[i] = events[i].bytes;
    ms[i] = 1e3 * events[i].seconds;
  }
  kiln_call_r("record_events", table);
  UNPROTECT(1);
}

SEXP ffi_set_profiling(SEXP on) {
  kiln_set_profiling(Rf_asLogical(on) == TRUE);
  kiln_report_events();
  return R_NilValue;
}
