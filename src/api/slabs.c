/* Entry points for passes over a tall, narrow matrix. R code has checked the shapes. */
#include "api/entries.h"

#include "core/slabs.h"

SEXP ffi_most_slab_columns(void) {
  kiln_device *device = kiln_current_device();
  return Rf_ScalarInteger(device->backend->has_slabs(device) ? KILN_MOST_SLAB_COLUMNS : 0);
}

/* Fills `nodes` with doubles for a list of arrays, or null for NULL. Returns their handles. */
static SEXP hold_doubles(SEXP arrays, kiln_node **nodes) {
  SEXP handles = PROTECT(Rf_allocVector(VECSXP, XLENGTH(arrays)));
  for (R_xlen_t k = 0; k < XLENGTH(arrays); k++) {
    nodes[k] = NULL;
    if (VECTOR_ELT(arrays, k) == R_NilValue) continue;
    SEXP handle = SET_VECTOR_ELT(handles, k, kiln_held_handle(VECTOR_ELT(arrays, k)));
    nodes[k] = kiln_node_of(SET_VECTOR_ELT(handles, k, kiln_converted(handle, KILN_DOUBLE)));
  }
  UNPROTECT(1);
  return handles;
}

static kiln_status weighted_gram(void *job, kiln_node **results) {
  return kiln_weighted_gram(job, results);
}

/* `arrays` holds the five of kiln_gram_job, and `family` its link and variance. */
SEXP ffi_weighted_gram(SEXP arrays, SEXP columns, SEXP family) {
  kiln_node *nodes[5] = {NULL};
  PROTECT(hold_doubles(arrays, nodes));
  kiln_gram_job job = {.x = nodes[0],
                       .y = nodes[1],
                       .weights = nodes[2],
                       .offset = nodes[3],
                       .coefficients = nodes[4],
                       .columns = Rf_asInteger(columns),
                       .link = (kiln_link)INTEGER_ELT(family, 0),
                       .variance = (kiln_variance)INTEGER_ELT(family, 1)};
  SEXP out = kiln_make_several(kiln_current_device(), weighted_gram, &job, 2);
  UNPROTECT(1);
  return kiln_settle(out);
}

static kiln_status multiply_slabs(void *job, kiln_node **results) {
  return kiln_multiply_slabs(job, results);
}

/* `arrays` holds the four of kiln_slab_job. */
SEXP ffi_multiply_slabs(SEXP arrays, SEXP columns) {
  kiln_node *nodes[4] = {NULL};
  PROTECT(hold_doubles(arrays, nodes));
  kiln_slab_job job = {.x = nodes[0],
                       .scales = nodes[1],
                       .square = nodes[2],
                       .top = nodes[3],
                       .columns = Rf_asInteger(columns)};
  SEXP out = kiln_make_several(kiln_current_device(), multiply_slabs, &job, 1 + KILN_MOST_SIDES);
  UNPROTECT(1);
  return kiln_settle(out);
}
