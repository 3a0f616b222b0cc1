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
/* These two are slow on 0, which data are often full of. */
KILN_INLINE double kiln_ratio(double part, double whole) {
  const double ratio = (part > 0 ? part : 1.0) / (part > 0 ? whole : 1.0);
  return part > 0 ? ratio : 0.0;
}
KILN_INLINE double kiln_square_root(double x) {
  const double root = sqrt(x == 0 ? 1.0 : x);
  return x == 0 ? 0.0 : root;
}
KILN_INLINE double kiln_raised(double x, double power) { return kiln_pow(x, power); }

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
