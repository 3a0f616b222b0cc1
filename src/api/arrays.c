/* From R vectors to device arrays, and back. */
#include "api/entries.h"

#include "api/complex.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/process.h"
#include "core/transfer.h"

bool kiln_is_storable(SEXP x) {
  return TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP;
}

bool kiln_is_operand(SEXP x) {
  return kiln_is_storable(x) && kiln_own_class(x) == R_NilValue &&
         Rf_getAttrib(x, R_TspSymbol) == R_NilValue;
}

kiln_type kiln_type_of(SEXP x) {
  return TYPEOF(x) == REALSXP ? KILN_DOUBLE : TYPEOF(x) == INTSXP ? KILN_INTEGER : KILN_LOGICAL;
}

kiln_type kiln_held_type(SEXP x) {
  SEXP handle = kiln_resident_handle(x);
  if (handle != R_NilValue) return kiln_node_of(handle)->type;
  return TYPEOF(x) == REALSXP && kiln_has_float_class(x) ? KILN_FLOAT : kiln_type_of(x);
}

bool kiln_is_plain_scalar(SEXP x) {
  return XLENGTH(x) == 1 && kiln_resident_handle(x) == R_NilValue && !kiln_has_float_class(x);
}

double kiln_scalar_of(SEXP x) {
  if (TYPEOF(x) == REALSXP) return REAL_ELT(x, 0);
  return kiln_from_int(TYPEOF(x) == INTSXP ? INTEGER_ELT(x, 0) : LOGICAL_ELT(x, 0));
}

typedef struct {
  kiln_device *device;
  kiln_type type;
  int64_t length;
  double scalar;
} blank;

static kiln_status make_blank(void *arguments, kiln_node **result) {
  const blank *array = arguments;
  if (array->length == 1)
    return kiln_new_scalar(array->device, array->type, 1, array->scalar, result);
  return kiln_new_stored(array->device, array->type, array->length, result);
}

/* Reads a vector that has no memory of its own, such as 1:n, without making it expand. */
static void upload_by_region(SEXP x, kiln_node *node) {
  const int64_t block = kiln_min(node->length, 1 << 21);
  SEXP buffer = PROTECT(Rf_allocVector((SEXPTYPE)TYPEOF(x), block));
  void *values = kiln_host_values(buffer);
  for (int64_t first = 0; first < node->length; first += block) {
    const int64_t count = kiln_min(block, node->length - first);
    if (TYPEOF(x) == REALSXP) REAL_GET_REGION(x, first, count, values);
    if (TYPEOF(x) == INTSXP) INTEGER_GET_REGION(x, first, count, values);
    if (TYPEOF(x) == LGLSXP) LOGICAL_GET_REGION(x, first, count, values);
    kiln_check(kiln_upload(node, first, count, values));
    R_CheckUserInterrupt();
  }
  UNPROTECT(1);
}

typedef struct {
  kiln_node *source;
  kiln_type type;
} conversion;

static kiln_status convert(void *arguments, kiln_node **result) {
  const conversion *job = arguments;
  return kiln_convert(job->source, job->type, result);
}

SEXP kiln_converted(SEXP handle, kiln_type type) {
  conversion job = {kiln_node_of(handle), type};
  if (job.source->type == type) return handle;
  PROTECT(handle);
  SEXP converted = kiln_make(job.source->device, convert, &job, job.source->length);
  UNPROTECT(1);
  return converted;
}

SEXP kiln_held_handle(SEXP x) { return kiln_handle_on(kiln_current_device(), x); }

SEXP kiln_device_handle(SEXP x) { return kiln_converted(kiln_held_handle(x), kiln_type_of(x)); }

static kiln_status compute(void *node, kiln_node **result) {
  (void)result;
  KILN_TRY(kiln_check_reachable(node));
  return kiln_compute(node);
}

/* Rounds a fresh upload to float32, and frees its doubles without waiting for a collection. */
static SEXP rounded(SEXP upload) {
  SEXP handle = PROTECT(kiln_converted(upload, KILN_FLOAT));
  kiln_node *node = kiln_node_of(handle);
  if (node->length > 1) kiln_run(node->device, compute, node);
  kiln_release_handle(upload);
  UNPROTECT(1);
  return handle;
}

static SEXP upload(kiln_device *device, SEXP x, bool as_float) {
  SEXP handle = kiln_resident_handle(x);
  const void *values = handle != R_NilValue ? DATAPTR_RO(x) : DATAPTR_OR_NULL(x);
  blank array = {device, kiln_type_of(x), XLENGTH(x), XLENGTH(x) == 1 ? kiln_scalar_of(x) : 0};
  handle = PROTECT(kiln_make(device, make_blank, &array, array.length));
  kiln_node *node = kiln_node_of(handle);
  if (array.length > 1 && values != NULL) kiln_check(kiln_upload(node, 0, array.length, values));
  if (array.length > 1 && values == NULL) upload_by_region(x, node);
  if (as_float) handle = rounded(handle);
  UNPROTECT(1);
  return handle;
}

SEXP kiln_handle_on(kiln_device *device, SEXP x) {
  SEXP handle = kiln_resident_handle(x);
  if (handle != R_NilValue && kiln_node_of(handle)->device == device) return handle;
  return upload(device, x, kiln_held_type(x) == KILN_FLOAT);
}

static SEXP with_attributes_of(SEXP x, SEXP handle) {
  SEXP out = PROTECT(kiln_new_vector(handle));
  SHALLOW_DUPLICATE_ATTRIB(out, x);
  kiln_set_class(out, kiln_own_class(x));
  UNPROTECT(1);
  return kiln_settle(out);
}

SEXP ffi_gpu(SEXP x) {
  return TYPEOF(x) == CPLXSXP ? kiln_complex_gpu(x) : with_attributes_of(x, kiln_held_handle(x));
}

/* The values of `x` with every attribute of `like`. */
SEXP ffi_like(SEXP x, SEXP like) { return with_attributes_of(like, kiln_held_handle(x)); }

/* gpu(x) as float32, or else as double. */
SEXP ffi_with_precision(SEXP x, SEXP is_float) {
  const kiln_type type = Rf_asLogical(is_float) == TRUE ? KILN_FLOAT : KILN_DOUBLE;
  if (type == KILN_FLOAT && kiln_resident_handle(x) == R_NilValue) {
    return with_attributes_of(x, upload(kiln_current_device(), x, true));
  }
  return with_attributes_of(x, kiln_converted(kiln_held_handle(x), type));
}

SEXP ffi_is_float(SEXP x) {
  return Rf_ScalarLogical(TYPEOF(x) == REALSXP && kiln_held_type(x) == KILN_FLOAT);
}

typedef struct {
  kiln_node *node;
  void *host;
} download_job;

static kiln_status download(void *arguments, kiln_node **result) {
  (void)result;
  const download_job *job = arguments;
  return kiln_download(job->node, job->host);
}

SEXP ffi_host(SEXP x) {
  if (TYPEOF(x) == CPLXSXP) return kiln_complex_host(x);
  SEXP handle = kiln_resident_handle(x);
  if (handle == R_NilValue && !Rf_inherits(x, "gpuarray")) return x;
  PROTECT(handle);
  const bool is_plain = !ALTREP(x) || !kiln_is_storable(x);
  SEXP out =
      PROTECT(is_plain ? Rf_shallow_duplicate(x) : Rf_allocVector((SEXPTYPE)TYPEOF(x), XLENGTH(x)));
  if (handle != R_NilValue && DATAPTR_OR_NULL(x) == NULL) {
    download_job job = {kiln_node_of(handle), kiln_host_values(out)};
    kiln_run(job.node->device, download, &job);
  } else if (!is_plain && XLENGTH(x) > 0) {
    memcpy(kiln_host_values(out), DATAPTR_RO(x),
           (size_t)XLENGTH(x) * kiln_type_size(kiln_type_of(x)));
  }
  SHALLOW_DUPLICATE_ATTRIB(out, x);
  Rf_setAttrib(out, R_ClassSymbol, kiln_own_class(x));
  UNPROTECT(2);
  return kiln_settle(out);
}

SEXP ffi_sync(SEXP x) {
  if (TYPEOF(x) == CPLXSXP) return kiln_complex_sync(x);
  SEXP handle = PROTECT(kiln_resident_handle(x));
  kiln_device *device = handle != R_NilValue ? kiln_node_of(handle)->device : kiln_current_device();
  if (handle != R_NilValue) kiln_run(device, compute, kiln_node_of(handle));
  kiln_check(kiln_wait(device));
  UNPROTECT(1);
  return kiln_settle(x);
}

SEXP ffi_is_gpu(SEXP x) { return Rf_ScalarLogical(Rf_inherits(x, "gpuarray")); }

SEXP ffi_is_operand(SEXP x) { return Rf_ScalarLogical(kiln_is_operand(x)); }

SEXP ffi_is_resident(SEXP x) { return Rf_ScalarLogical(kiln_resident_handle(x) != R_NilValue); }

SEXP kiln_nodes_of(SEXP arrays, kiln_node **nodes) {
  SEXP handles = PROTECT(Rf_allocVector(VECSXP, XLENGTH(arrays)));
  for (R_xlen_t k = 0; k < XLENGTH(arrays); k++) {
    SEXP array = VECTOR_ELT(arrays, k);
    if (array != R_NilValue) SET_VECTOR_ELT(handles, k, kiln_device_handle(array));
    nodes[k] = array != R_NilValue ? kiln_node_of(VECTOR_ELT(handles, k)) : NULL;
  }
  UNPROTECT(1);
  return handles;
}
