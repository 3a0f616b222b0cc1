/* One vector loop for each row of the operation table. Included once for each instruction set. */
#include "core/ops.h"

#define KILN_OP(id, ...)                                                                           \
  static bool loop_##id(double *restrict out, const double *restrict a, const double *restrict b,  \
                        const double *restrict c, int n) {                                         \
    int64_t warned = 0;                                                                            \
    _Pragma("omp simd reduction(|:warned)") for (int i = 0; i < n; i++) {                          \
      const double r = kiln_op_##id(a[i], b[i], c[i]);                                             \
      warned |= kiln_warns_##id(a[i], b[i], c[i], r) ? 1 : 0;                                      \
      out[i] = r;                                                                                  \
    }                                                                                              \
    return warned != 0;                                                                            \
  }
#include "core/ops.def"
