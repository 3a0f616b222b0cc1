/* A few strings, very many empty ones, and perhaps a few NA, as the effects of a fit are named.
 * Written out, they would take longer than the fit. data1 is the arguments of ffi_padded_names(),
 * and data2 all the strings once something has asked for their memory. */
#include "api/entries.h"

#include <R_ext/Altrep.h>

static R_altrep_class_t padded_class;

SEXP ffi_padded_names(SEXP strings, SEXP length, SEXP missing) {
  SEXP parts = PROTECT(Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(parts, 0, strings);
  SET_VECTOR_ELT(parts, 1, length);
  SET_VECTOR_ELT(parts, 2, missing);
  SEXP out = R_new_altrep(padded_class, parts, R_NilValue);
  UNPROTECT(1);
  return out;
}

static R_xlen_t length_method(SEXP x) {
  return (R_xlen_t)Rf_asReal(VECTOR_ELT(R_altrep_data1(x), 1));
}

static SEXP elt_method(SEXP x, R_xlen_t i) {
  if (R_altrep_data2(x) != R_NilValue) return STRING_ELT(R_altrep_data2(x), i);
  SEXP parts = R_altrep_data1(x), strings = VECTOR_ELT(parts, 0);
  if (i < XLENGTH(strings)) return STRING_ELT(strings, i);
  return i < length_method(x) - Rf_asInteger(VECTOR_ELT(parts, 2)) ? R_BlankString : NA_STRING;
}

static SEXP written_out(SEXP x) {
  if (R_altrep_data2(x) == R_NilValue) {
    SEXP whole = PROTECT(Rf_allocVector(STRSXP, length_method(x)));
    for (R_xlen_t i = 0; i < XLENGTH(whole); i++) SET_STRING_ELT(whole, i, elt_method(x, i));
    R_set_altrep_data2(x, whole);
    UNPROTECT(1);
  }
  return R_altrep_data2(x);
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
