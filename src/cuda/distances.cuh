/* What the kernels for distances share. */
#ifndef KILN_DISTANCES_CUH
#define KILN_DISTANCES_CUH

extern "C" {
#include "core/pool.h"
#include "core/process.h"
}
#include "core/math/power.h"
#include "cuda/threads.cuh"

typedef double kiln_vector;
KILN_INLINE double kiln_splat(double x) { return x; }
KILN_INLINE double kiln_choose(bool test, double yes, double no) { return test ? yes : no; }
KILN_INLINE double kiln_add_product(double sum, double a, double b) { return fma(a, b, sum); }
KILN_INLINE double kiln_magnitude(double x) { return fabs(x); }
KILN_INLINE double kiln_raised(double x, double power) { return kiln_pow(x, power); }

/* Correctly rounded from 2^-960 up. Unlike sqrt() it has no branch, so many can overlap. */
KILN_INLINE double moderate_root(double x) {
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = fma(-x, estimate * estimate, 1.0);
  const double inverse = fma(fma(error, 0.375, 0.5), estimate * error, estimate);
  const double root = x * inverse;
  return fma(fma(-root, root, x), 0.5 * inverse, root);
}

KILN_COLD double extreme_root(double x) { return sqrt(x); }

/* A root and a quotient are slow on 0, which data are often full of. */
KILN_INLINE double kiln_square_root(double x) {
  if (x >= 0x1p-960 && x < KILN_INF) return moderate_root(x);
  return x == 0 ? 0 : extreme_root(x);
}

KILN_INLINE double kiln_ratio(double part, double whole) {
  double above = part > 0 ? part : 1, below = part > 0 ? whole : 1;
  asm("" : "+d"(above), "+d"(below)); /* Or the compiler would divide the originals after all. */
  const double ratio = above / below;
  return part > 0 ? ratio : 0;
}

#include "core/distance_terms.h"

static_assert(KILN_POINT_GROUP == WARP, "A lane takes one point of a group.");

/* Calls visit(Number()) for the C type of the points' values. */
template <class Visit> KILN_INLINE void with_number_of(kiln_type type, Visit visit) {
  if (type == KILN_DOUBLE) return visit(double());
  if (type == KILN_FLOAT) return visit(float());
  visit(int32_t());
}

/* Runs a Euclidean task on the tensor cores, unless the card or the data do not suit them. */
kiln_status kiln_cuda_distances_by_products(kiln_device *device, const kiln_distance_task *task,
                                            bool *is_done);

#endif
