/* The class of a gpuarray, and the attributes that travel with it.
 *
 * The class is a leading name for S4 dispatch, "gpuarray", and then the implicit class for S3
 * dispatch. Data with a class of its own has "gpuarray" and then that class. In both, "gpufloat"
 * follows "gpuarray" for float32: that is how a saved array keeps its precision. */
#include "api/complex.h"
#include "api/entries.h"

#include <Rversion.h>

enum { VECTOR, MATRIX, ARRAY, SHAPES };
enum { COMPLEX_TYPE = KILN_DOUBLE + 1, TYPES };

static const char *const vector_leads[TYPES] = {"gpulogical", "gpuinteger", "gpudouble",
                                                "gpudouble", "gpucomplex"};
static const char *const type_names[TYPES] = {"logical", "integer", "double", "double", "complex"};
static const char *const float_name = "gpufloat";
static SEXP usual_classes[SHAPES][TYPES];

static SEXP make_class(int shape, int type) {
  const char *names[7];
  int count = 0;
  names[count++] = shape == VECTOR   ? vector_leads[type]
                   : shape == MATRIX ? "gpumatrix"
                                     : "gpundarray";
  names[count++] = "gpuarray";
  if (type == KILN_FLOAT) names[count++] = float_name;
  if (shape == MATRIX) names[count++] = "matrix";
  if (shape != VECTOR) names[count++] = "array";
  names[count++] = type_names[type];
  if (type != KILN_LOGICAL && type != COMPLEX_TYPE) names[count++] = "numeric";
  SEXP class = Rf_allocVector(STRSXP, count);
  R_PreserveObject(class);
  for (int i = 0; i < count; i++) SET_STRING_ELT(class, i, Rf_mkChar(names[i]));
  MARK_NOT_MUTABLE(class);
  return class;
}

void kiln_init_classes(void) {
  for (int shape = 0; shape < SHAPES; shape++) {
    for (int type = 0; type < TYPES; type++) usual_classes[shape][type] = make_class(shape, type);
  }
}

static bool holds_at(SEXP class, R_xlen_t at, SEXP names) {
  if (XLENGTH(class) - at < XLENGTH(names)) return false;
  for (R_xlen_t i = 0; i < XLENGTH(names); i++) {
    if (STRING_ELT(class, at + i) != STRING_ELT(names, i)) return false;
  }
  return true;
}

static bool is_kiln_name(SEXP name) {
  for (int shape = 0; shape < SHAPES; shape++) {
    for (int type = 0; type < TYPES; type++) {
      if (name == STRING_ELT(usual_classes[shape][type], 0)) return true;
    }
  }
  return name == STRING_ELT(usual_classes[VECTOR][KILN_FLOAT], 1) ||
         name == STRING_ELT(usual_classes[VECTOR][KILN_FLOAT], 2);
}

/* How many names from `at` on are kiln's. Other code may have put its own before or after. */
static R_xlen_t kiln_names_at(SEXP class, R_xlen_t at) {
  for (int shape = 0; shape < SHAPES; shape++) {
    for (int type = 0; type < TYPES; type++) {
      if (holds_at(class, at, usual_classes[shape][type]))
        return XLENGTH(usual_classes[shape][type]);
    }
  }
  return is_kiln_name(STRING_ELT(class, at));
}

SEXP kiln_own_class(SEXP x) {
  SEXP class = Rf_getAttrib(x, R_ClassSymbol);
  if (class == R_NilValue) return class;
  for (int shape = 0; shape < SHAPES; shape++) {
    for (int type = 0; type < TYPES; type++) {
      if (class == usual_classes[shape][type]) return R_NilValue;
    }
  }
  SEXP own = PROTECT(Rf_allocVector(STRSXP, XLENGTH(class)));
  R_xlen_t count = 0;
  for (R_xlen_t at = 0; at < XLENGTH(class);) {
    const R_xlen_t skipped = kiln_names_at(class, at);
    if (skipped == 0) SET_STRING_ELT(own, count++, STRING_ELT(class, at++));
    at += skipped;
  }
  own = count == 0 ? R_NilValue : count == XLENGTH(class) ? class : Rf_xlengthgets(own, count);
  UNPROTECT(1);
  return own;
}

bool kiln_is_bare(SEXP x) {
  SEXP usual = usual_classes[VECTOR][kiln_type_of(x)];
#if R_VERSION >= R_Version(4, 6, 0)
  const R_xlen_t count = R_getAttribCount(x);
  return count == 0 || (count == 1 && Rf_getAttrib(x, R_ClassSymbol) == usual);
#else
  SEXP first = ATTRIB(x);
  return first == R_NilValue ||
         (CAR(first) == usual && TAG(first) == R_ClassSymbol && CDR(first) == R_NilValue);
#endif
}

void kiln_set_usual_class(SEXP x, SEXP dim) {
  const int shape = dim == R_NilValue ? VECTOR : XLENGTH(dim) == 2 ? MATRIX : ARRAY;
  const int type = TYPEOF(x) == CPLXSXP ? COMPLEX_TYPE : (int)kiln_held_type(x);
  Rf_setAttrib(x, R_ClassSymbol, usual_classes[shape][type]);
}

bool kiln_has_float_class(SEXP x) { return Rf_inherits(x, float_name); }

void kiln_set_class(SEXP x, SEXP own_class) {
  if (own_class == R_NilValue) {
    kiln_set_usual_class(x, Rf_getAttrib(x, R_DimSymbol));
    return;
  }
  PROTECT(own_class);
  const int own_from = kiln_held_type(x) == KILN_FLOAT ? 2 : 1;
  SEXP class = PROTECT(Rf_allocVector(STRSXP, XLENGTH(own_class) + own_from));
  for (int i = 0; i < own_from; i++) {
    SET_STRING_ELT(class, i, STRING_ELT(usual_classes[VECTOR][KILN_FLOAT], i + 1));
  }
  for (R_xlen_t i = 0; i < XLENGTH(own_class); i++) {
    SET_STRING_ELT(class, i + own_from, STRING_ELT(own_class, i));
  }
  Rf_setAttrib(x, R_ClassSymbol, class);
  UNPROTECT(2);
}

void kiln_copy_attributes(SEXP to, SEXP from, bool everything) {
  if (everything) {
    SHALLOW_DUPLICATE_ATTRIB(to, from);
    return;
  }
  SEXP dim = Rf_getAttrib(from, R_DimSymbol);
  SEXP labels = dim != R_NilValue ? R_DimNamesSymbol : R_NamesSymbol;
  if (dim != R_NilValue) Rf_setAttrib(to, R_DimSymbol, dim);
  Rf_setAttrib(to, labels, Rf_getAttrib(from, labels));
}

/* `x` with kiln's class made right, or taken off. Its values stay where they are. */
SEXP ffi_set_classed(SEXP x, SEXP classed) {
  SEXP handle = kiln_resident_handle(x);
  SEXP out = PROTECT(handle != R_NilValue ? kiln_new_vector(handle) : Rf_shallow_duplicate(x));
  SHALLOW_DUPLICATE_ATTRIB(out, x);
  if (Rf_asLogical(classed) == TRUE && (kiln_is_storable(x) || TYPEOF(x) == CPLXSXP)) {
    kiln_set_class(out, kiln_own_class(x));
  } else {
    Rf_setAttrib(out, R_ClassSymbol, kiln_own_class(x));
  }
  UNPROTECT(1);
  return out;
}

/* The values of `x` as a gpuarray with just the listed attributes. */
SEXP ffi_with_attributes(SEXP x, SEXP attributes) {
  SEXP out = PROTECT(TYPEOF(x) == CPLXSXP ? kiln_new_complex(kiln_device_parts(x), R_NilValue)
                                          : kiln_new_vector(kiln_held_handle(x)));
  SEXP names = PROTECT(Rf_getAttrib(attributes, R_NamesSymbol));
  for (R_xlen_t i = 0; i < Rf_xlength(attributes); i++) {
    Rf_setAttrib(out, Rf_installChar(STRING_ELT(names, i)), VECTOR_ELT(attributes, i));
  }
  kiln_set_class(out, R_NilValue);
  UNPROTECT(2);
  return kiln_settle(out);
}
