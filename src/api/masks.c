/* The check that a masked function makes on every call with plain input. */
#include "api/entries.h"

#include <Rversion.h>

#if R_VERSION < R_Version(4, 5, 0)
#define R_ParentEnv ENCLOS
#endif

/* Whether the search path below `attached` has some other function than `original` by this name.
 * It can have none at all, where stats is not attached. */
SEXP ffi_hides_another(SEXP symbol, SEXP original, SEXP attached) {
  if (attached == R_NilValue) return Rf_ScalarLogical(FALSE);
  for (SEXP entry = R_ParentEnv(attached); entry != R_EmptyEnv; entry = R_ParentEnv(entry)) {
    if (!R_existsVarInFrame(entry, symbol)) continue;
    SEXP found = Rf_eval(symbol, entry);
    if (Rf_isFunction(found)) return Rf_ScalarLogical(found != original);
  }
  return Rf_ScalarLogical(FALSE);
}
