/* Entry points for dist() and gpu_knn(). R code has checked the arguments. Points and queries are
 * matrices, and a `run` of queries is c(skipped, count), as doubles. */
#include "api/entries.h"

#include "core/distances.h"

/* Leaves two handles protected. */
static kiln_pairs euclidean_pairs(SEXP points, SEXP queries, SEXP run) {
  kiln_pairs pairs = {.columns = Rf_ncols(points),
                      .skipped = (int64_t)REAL_RO(run)[0],
                      .count = (int64_t)REAL_RO(run)[1],
                      .method = KILN_EUCLIDEAN};
  SEXP handle = PROTECT(kiln_held_handle(points));
  pairs.points = kiln_node_of(handle);
  pairs.queries = kiln_node_of(PROTECT(queries == points ? handle : kiln_held_handle(queries)));
  return pairs;
}

typedef struct {
  kiln_pairs pairs;
  kiln_distance_form form;
  kiln_node *triangle;
} distance_job;

static kiln_status start_triangle(void *arguments, kiln_node **result) {
  const kiln_pairs *pairs = &((const distance_job *)arguments)->pairs;
  const int64_t size = pairs->points->length / pairs->columns;
  KILN_TRY(kiln_new_stored(pairs->points->device, KILN_DOUBLE, size * (size - 1) / 2, result));
  return kiln_unless_failed(kiln_fill_triangle(pairs, *result), result);
}

static kiln_status continue_triangle(void *arguments, kiln_node **result) {
  (void)result;
  const distance_job *job = arguments;
  return kiln_fill_triangle(&job->pairs, job->triangle);
}

/* `begun` is NULL, or the result of the run before, which is changed in place. Nothing else may
 * read it until the last run. `method` counts from 0, in the order of stats. */
SEXP ffi_fill_triangle(SEXP begun, SEXP points, SEXP run, SEXP method, SEXP power) {
  distance_job job = {.pairs = euclidean_pairs(points, points, run)};
  job.pairs.method = (kiln_metric)Rf_asInteger(method);
  job.pairs.power = Rf_asReal(power);
  kiln_device *device = job.pairs.points->device;
  if (begun == R_NilValue) {
    begun = kiln_new_vector(kiln_make(device, start_triangle, &job, INT64_MAX));
  } else {
    job.triangle = kiln_node_of(kiln_resident_handle(begun));
    kiln_run(device, continue_triangle, &job);
  }
  UNPROTECT(2);
  return kiln_settle(begun);
}

static kiln_status measure_pairs(void *arguments, kiln_node **result) {
  const distance_job *job = arguments;
  return kiln_measure_pairs(&job->pairs, job->form, result);
}

/* For each query, the Euclidean distances of all points, or the keys of their groups. */
SEXP ffi_measure_pairs(SEXP points, SEXP queries, SEXP run, SEXP gives_keys) {
  distance_job job = {.form = Rf_asLogical(gives_keys) == TRUE ? KILN_GROUP_KEYS : KILN_RECTANGLE};
  job.pairs = euclidean_pairs(points, queries, run);
  SEXP out = kiln_new_vector(kiln_make(job.pairs.points->device, measure_pairs, &job, INT64_MAX));
  UNPROTECT(2);
  return kiln_settle(out);
}

static kiln_status find_neighbours(void *search, kiln_node **results) {
  return kiln_find_neighbours(search, results);
}

/* Returns list(indices, distances). */
SEXP ffi_neighbours(SEXP points, SEXP queries, SEXP run, SEXP keys, SEXP likely_keys, SEXP count,
                    SEXP excludes_own) {
  kiln_neighbour_search search = {.count = Rf_asInteger(count),
                                  .excludes_own = Rf_asLogical(excludes_own) == TRUE};
  search.pairs = euclidean_pairs(points, queries, run);
  search.keys = kiln_node_of(PROTECT(kiln_held_handle(keys)));
  search.likely_keys = kiln_node_of(PROTECT(kiln_held_handle(likely_keys)));
  SEXP out = kiln_make_several(search.keys->device, find_neighbours, &search, 2);
  UNPROTECT(4);
  return kiln_settle(out);
}
