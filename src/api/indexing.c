/* Entry points that read and write at positions. R code has checked the arguments. */
#include "api/entries.h"

#include "core/assign.h"
#include "core/graph.h"
#include "core/map.h"
#include "core/process.h"
#include "core/transfer.h"
#include "core/which.h"

typedef struct {
  kiln_node *node;
  int64_t at;
  double value;
} element_job;

static kiln_status read_element(void *arguments, kiln_node **result) {
  (void)result;
  element_job *job = arguments;
  return kiln_read_element(job->node, job->at, &job->value);
}

/* The value at an offset inside `x`, as a plain scalar. */
SEXP ffi_element(SEXP x, SEXP offset) {
  element_job job = {.at = (int64_t)Rf_asReal(offset)};
  SEXP handle = PROTECT(kiln_resident_handle(x));
  if (handle == R_NilValue || DATAPTR_OR_NULL(x) != NULL) {
    job.value = kiln_element(DATAPTR_RO(x), kiln_type_of(x), job.at);
  } else {
    job.node = kiln_node_of(handle);
    kiln_run(job.node->device, read_element, &job);
  }
  SEXP out = Rf_allocVector((SEXPTYPE)TYPEOF(x), 1);
  kiln_set_element(kiln_host_values(out), kiln_type_of(x), 0, job.value);
  UNPROTECT(1);
  return kiln_settle(out);
}

typedef struct {
  kiln_node *source, *positions;
} gather_job;

static kiln_status gather(void *arguments, kiln_node **result) {
  const gather_job *job = arguments;
  return kiln_gather(job->source, job->positions, result);
}

SEXP ffi_gather(SEXP x, SEXP positions) {
  gather_job job = {kiln_node_of(PROTECT(kiln_held_handle(x))), NULL};
  job.positions = kiln_node_of(PROTECT(kiln_device_handle(positions)));
  const int64_t longest = kiln_max(job.source->length, job.positions->length);
  SEXP out = kiln_new_vector(kiln_make(job.source->device, gather, &job, longest));
  UNPROTECT(2);
  return kiln_settle(out);
}

typedef struct {
  kiln_node *marks;
  bool keeps_na;
} which_job;

static kiln_status which(void *arguments, kiln_node **result) {
  const which_job *job = arguments;
  return kiln_which(job->marks, job->keeps_na, result);
}

SEXP ffi_which(SEXP marks, SEXP keeps_na) {
  which_job job = {kiln_node_of(PROTECT(kiln_device_handle(marks))),
                   Rf_asLogical(keeps_na) == TRUE};
  SEXP out = kiln_new_vector(kiln_make(job.marks->device, which, &job, job.marks->length));
  UNPROTECT(1);
  return kiln_settle(out);
}

typedef struct {
  kiln_node **parts;
  int64_t count, columns;
  kiln_promotion promotion;
} join_job;

static kiln_status join(void *arguments, kiln_node **result) {
  const join_job *job = arguments;
  return kiln_join(job->parts, job->count, job->columns, job->promotion.type, result);
}

SEXP ffi_join(SEXP parts, SEXP columns) {
  const R_xlen_t count = XLENGTH(parts);
  SEXP handles = PROTECT(Rf_allocVector(VECSXP, count));
  join_job job = {(kiln_node **)R_alloc((size_t)count, sizeof(kiln_node *)),
                  count,
                  (int64_t)Rf_asReal(columns),
                  {0}};
  int64_t length = 0;
  for (R_xlen_t i = 0; i < count; i++) {
    job.parts[i] = kiln_node_of(SET_VECTOR_ELT(handles, i, kiln_held_handle(VECTOR_ELT(parts, i))));
    kiln_promote_by(&job.promotion, VECTOR_ELT(parts, i));
    length += job.parts[i]->length;
  }
  SEXP out = kiln_new_vector(kiln_make(job.parts[0]->device, join, &job, length));
  UNPROTECT(1);
  return kiln_settle(out);
}

typedef struct {
  kiln_node *target, *values;
  kiln_places places;
  int64_t count;
  kiln_promotion promotion;
  bool may_repeat;
} assign_job;

static kiln_status assign(void *arguments, kiln_node **result) {
  const assign_job *job = arguments;
  const kiln_type type = job->promotion.type;
  const kiln_map recycling = kiln_map_recycle(job->values->length, job->count);
  kiln_node *target = NULL, *converted = NULL, *values = NULL;
  kiln_status status = kiln_convert(job->target, type, &target);
  if (status == KILN_OK) status = kiln_convert(job->values, type, &converted);
  if (status == KILN_OK) status = kiln_view(converted, &recycling, job->count, &values);
  if (status == KILN_OK) status = kiln_assign(target, job->places, values, job->may_repeat, result);
  kiln_drop(target);
  kiln_drop(converted);
  kiln_drop(values);
  return status;
}

/* `where` is a layout or positions, and neither it nor `values` is empty. NULL if no map can
 * hold the layout. */
SEXP ffi_assign(SEXP x, SEXP where, SEXP values, SEXP may_repeat) {
  kiln_map map;
  int64_t count = 0;
  const bool is_layout = TYPEOF(where) == VECSXP;
  if (is_layout && !kiln_map_of(where, &map, &count)) return R_NilValue;
  assign_job job = {.may_repeat = Rf_asLogical(may_repeat) == TRUE};
  job.count = is_layout ? count : XLENGTH(where);
  kiln_promote_by(&job.promotion, x);
  kiln_promote_by(&job.promotion, values);
  job.target = kiln_node_of(PROTECT(kiln_held_handle(x)));
  job.values = kiln_node_of(PROTECT(kiln_held_handle(values)));
  SEXP positions = PROTECT(is_layout ? R_NilValue : kiln_device_handle(where));
  job.places = is_layout ? (kiln_places){&map, NULL} : (kiln_places){NULL, kiln_node_of(positions)};
  SEXP out = kiln_new_vector(kiln_make(job.target->device, assign, &job, job.target->length));
  UNPROTECT(3);
  return kiln_settle(out);
}

static kiln_status overwrite(void *arguments, kiln_node **result) {
  (void)result;
  const assign_job *job = arguments;
  return kiln_overwrite(job->target, job->places, job->values);
}

/* Changes an array that R code has made for itself, and that the host has never read. `where` is a
 * layout of at most two extents, or positions. `values` has the type of `x`, and one for each
 * place. */
SEXP ffi_overwrite(SEXP x, SEXP where, SEXP values) {
  kiln_map map;
  assign_job job = {0};
  const bool is_layout = TYPEOF(where) == VECSXP;
  if (is_layout && !kiln_map_of(where, &map, &job.count))
    kiln_stop("size", "No map has this shape.");
  job.target = kiln_node_of(PROTECT(kiln_held_handle(x)));
  job.values = kiln_node_of(PROTECT(kiln_held_handle(values)));
  SEXP positions = PROTECT(is_layout ? R_NilValue : kiln_device_handle(where));
  job.places = is_layout ? (kiln_places){&map, NULL} : (kiln_places){NULL, kiln_node_of(positions)};
  kiln_run(job.target->device, overwrite, &job);
  UNPROTECT(3);
  return kiln_settle(R_NilValue);
}
