/* Calls into the package's R code, which builds every condition. */
#include "api/api.h"

static SEXP package_namespace;

void kiln_set_namespace(SEXP package) {
  R_PreserveObject(package);
  if (package_namespace != NULL) R_ReleaseObject(package_namespace);
  package_namespace = package;
}

SEXP kiln_eval(SEXP call) { return Rf_eval(call, package_namespace); }

SEXP kiln_call_r(const char *function, SEXP argument) {
  PROTECT(argument);
  SEXP call = PROTECT(Rf_lang2(Rf_install(function), argument));
  SEXP result = kiln_eval(call);
  UNPROTECT(2);
  return result;
}

void kiln_stop(const char *kind, const char *message) {
  SEXP failure = PROTECT(Rf_allocVector(STRSXP, 2));
  SET_STRING_ELT(failure, 0, Rf_mkChar(kind));
  SET_STRING_ELT(failure, 1, Rf_mkChar(message));
  kiln_call_r("stop_from_c", failure);
  Rf_error("%s", message); /* Not reached; it tells the compiler so. */
}

void kiln_check(kiln_status status) {
  static const char *const kinds[] = {[KILN_ERROR_MEMORY] = "memory",
                                      [KILN_ERROR_SIZE] = "size",
                                      [KILN_ERROR_CONVERGENCE] = "convergence",
                                      [KILN_ERROR_BACKEND] = "backend",
                                      [KILN_ERROR_DEVICE] = "device"};
  if (status != KILN_OK) kiln_stop(kinds[status], kiln_failure());
}
