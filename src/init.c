#include "api/entries.h"

#include <R_ext/Visibility.h>

#include "api/complex.h"
#include "core/process.h"

attribute_visible void R_init_kiln(DllInfo *dll);

attribute_visible void R_init_kiln(DllInfo *dll) {
#define REGISTER(name, count) {#name, (DL_FUNC)(void (*)(void))(name), count},
  static const R_CallMethodDef entries[] = {KILN_ENTRIES(REGISTER){NULL, NULL, 0}};
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  kiln_process_init();
  kiln_init_handles();
  kiln_init_origins();
  kiln_init_altrep(dll);
  kiln_init_complex(dll);
  kiln_init_padded_names(dll);
  kiln_init_classes();
}

SEXP ffi_load(SEXP package, SEXP wrapper_samples) {
  kiln_set_namespace(package);
  kiln_learn_wrappers(wrapper_samples);
  kiln_learn_complex_wrapper();
  return R_NilValue;
}
