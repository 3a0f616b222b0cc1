/* A few strings and then very many empty ones, as the effects of a fit are named. Written out, they
 * would take longer than the fit. data1 is list(strings, length), and data2 all of them once
 * something has asked for their memory. */
#include "api/entries.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t padded_class;

SEXP ffi_padded_names(SEXP strings, SEXP length) {
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(parts, 0, strings);
  SET_VECTOR_ELT(parts, 1, length);
  SEXP out = R_new_altrep(padded_class, parts, R_NilValue);
  UNPROTECT(1);
  return out;
}

static R_xlen_t length_method(SEXP x) {
  return (R_xlen_t)Rf_asReal(VECTOR_ELT(R_altrep_data1(x), 1));
}

static SEXP known_strings(SEXP x) {
  SEXP whole = R_altrep_data2(x);
  return whole != R_NilValue ? whole : VECTOR_ELT(R_altrep_data1(x), 0);
}

static SEXP written_out(SEXP x) {
  if (R_altrep_data2(x) == R_NilValue) {
    SEXP strings = known_strings(x), whole = PROTECT(Rf_allocVector(STRSXP, length_method(x)));
    for (R_xlen_t i = 0; i < XLENGTH(strings); i++)
      SET_STRING_ELT(whole, i, STRING_ELT(strings, i));
    R_set_altrep_data2(x, whole);
    UNPROTECT(1);
  }
  return R_altrep_data2(x);
}

static SEXP elt_method(SEXP x, R_xlen_t i) {
  SEXP strings = known_strings(x);
  return i < XLENGTH(strings) ? STRING_ELT(strings, i) : R_BlankString;
}

static void set_elt_method(SEXP x, R_xlen_t i, SEXP string) {
  PROTECT(string);
  SET_STRING_ELT(written_out(x), i, string);
  UNPROTECT(1);
}

static void *dataptr_method(SEXP x, Rboolean writable) {
  (void)writable;
  return (void *)STRING_PTR_RO(written_out(x));
}

static SEXP duplicate_method(SEXP x, Rboolean deep) {
  (void)deep;
  if (R_altrep_data2(x) != R_NilValue) return NULL;
  return R_new_altrep(padded_class, R_altrep_data1(x), R_NilValue);
}

void kiln_init_padded_names(DllInfo *dll) {
  padded_class = R_make_altstring_class("padded_names", "kiln", dll);
  R_set_altrep_Length_method(padded_class, length_method);
  R_set_altrep_Duplicate_method(padded_class, duplicate_method);
  R_set_altvec_Dataptr_method(padded_class, dataptr_method);
  R_set_altstring_Elt_method(padded_class, elt_method);
  R_set_altstring_Set_elt_method(padded_class, set_elt_method);
}
