/* The current device, and the entry points that describe and steer the back ends. */
#include "api/entries.h"

#include "config.h"
#include "core/planner.h"
#include "core/process.h"
#include "cpu/simd.h"
#include "cuda/control.h"

static kiln_device *selected;

kiln_device *kiln_current_device(void) {
  if (kiln_is_forked()) kiln_check(kiln_cpu_open(&selected));
  if (selected == NULL) kiln_call_r("choose_default_device", R_NilValue);
  return selected;
}

/* Selects a GPU by number, or the CPU by NULL. */
SEXP ffi_select_device(SEXP ordinal) {
  kiln_device *device = NULL;
  kiln_check(ordinal == R_NilValue ? kiln_cpu_open(&device)
                                   : kiln_cuda_open(Rf_asInteger(ordinal), &device));
  /* Warnings still on their way from the old device would otherwise be lost. */
  if (selected != NULL && !kiln_is_forked()) (void)kiln_wait(selected);
  selected = device;
  return kiln_settle(R_NilValue);
}

static SEXP describe_device(const kiln_device *device) {
  const char *fields[] = {"backend", "ordinal", "name", "memory", "in_use", "threads", "simd", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, fields));
  SET_VECTOR_ELT(out, 0, Rf_mkString(device->backend->name));
  SET_VECTOR_ELT(out, 1, Rf_ScalarInteger(device->ordinal));
  SET_VECTOR_ELT(out, 2, Rf_mkString(device->name));
  SET_VECTOR_ELT(out, 3, Rf_ScalarReal((double)device->capacity));
  SET_VECTOR_ELT(out, 4, Rf_ScalarReal((double)device->pool.live));
  SET_VECTOR_ELT(out, 5, Rf_ScalarInteger(kiln_threads()));
  SET_VECTOR_ELT(out, 6, Rf_mkString(kiln_cpu_simd()->name));
  UNPROTECT(1);
  return out;
}

SEXP ffi_current_device(void) { return describe_device(kiln_current_device()); }

/* The most bytes that the current device's arrays and work areas have held since the last call. */
SEXP ffi_take_peak(void) {
  kiln_pool *pool = &kiln_current_device()->pool;
  const size_t peak = pool->peak;
  pool->peak = pool->live;
  return Rf_ScalarReal((double)peak);
}

/* The device that holds `x`, or NULL if only the host does. */
SEXP ffi_residence(SEXP x) {
  SEXP handle = kiln_resident_handle(x);
  return handle != R_NilValue ? describe_device(kiln_node_of(handle)->device) : R_NilValue;
}

static SEXP string_or_null(const char *text) {
  return text != NULL ? Rf_mkString(text) : R_NilValue;
}

static SEXP describe_gpus(int count) {
  const char *columns[] = {"name", "architecture", "memory", ""};
  SEXP gpus = PROTECT(Rf_mkNamed(VECSXP, columns));
  SEXP names = SET_VECTOR_ELT(gpus, 0, Rf_allocVector(STRSXP, count));
  int *architectures = INTEGER(SET_VECTOR_ELT(gpus, 1, Rf_allocVector(INTSXP, count)));
  double *memory = REAL(SET_VECTOR_ELT(gpus, 2, Rf_allocVector(REALSXP, count)));
  for (int i = 0; i < count; i++) {
    kiln_gpu_identity identity;
    kiln_check(kiln_cuda_identify(i, &identity));
    SET_STRING_ELT(names, i, Rf_mkChar(identity.name));
    architectures[i] = identity.architecture;
    memory[i] = (double)identity.capacity;
  }
  UNPROTECT(1);
  return gpus;
}

SEXP ffi_cuda_report(void) {
  const char *fields[] = {"compiler", "architectures", "runtime", "driver",   "nvrtc",    "cublas",
                          "problem",  "gpus",          "cufft",   "cusolver", "cusparse", ""};
  const kiln_cuda_report report = kiln_cuda_describe();
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, fields));
  SET_VECTOR_ELT(out, 0, string_or_null(report.compiler));
  SET_VECTOR_ELT(out, 1, string_or_null(report.architectures));
  SET_VECTOR_ELT(out, 2, Rf_ScalarInteger(report.runtime_version));
  SET_VECTOR_ELT(out, 3, Rf_ScalarInteger(report.driver_version));
  SET_VECTOR_ELT(out, 4, string_or_null(report.nvrtc));
  SET_VECTOR_ELT(out, 5, string_or_null(report.cublas));
  int count = 0;
  if (kiln_cuda_count(&count) != KILN_OK) SET_VECTOR_ELT(out, 6, Rf_mkString(kiln_failure()));
  SET_VECTOR_ELT(out, 7, describe_gpus(count));
  SET_VECTOR_ELT(out, 8, string_or_null(report.cufft));
  SET_VECTOR_ELT(out, 9, string_or_null(report.cusolver));
  SET_VECTOR_ELT(out, 10, string_or_null(report.cusparse));
  UNPROTECT(1);
  return out;
}

SEXP ffi_built_with_cuda(void) {
#ifdef KILN_HAVE_CUDA
  return Rf_ScalarLogical(TRUE);
#else
  return Rf_ScalarLogical(FALSE);
#endif
}

/* Changes one setting. Returns whether the value could be used. */
SEXP ffi_tune(SEXP setting, SEXP value) {
  const char *name = CHAR(STRING_ELT(setting, 0));
  bool accepted = true;
  if (strcmp(name, "executor") == 0) {
    kiln_cuda_set_executor((kiln_executor)Rf_asInteger(value));
  } else if (strcmp(name, "cache") == 0) {
    kiln_cuda_set_cache(Rf_translateChar(STRING_ELT(value, 0)));
  } else if (strcmp(name, "threads") == 0) {
    kiln_set_threads(Rf_asInteger(value));
  } else if (strcmp(name, "memory") == 0) {
    kiln_current_device()->capacity = (size_t)Rf_asReal(value);
  } else {
    accepted = strcmp(name, "simd") == 0 && kiln_cpu_choose_simd(CHAR(STRING_ELT(value, 0)));
  }
  return Rf_ScalarLogical(accepted);
}

/* Compiles the kernels of a lazy array that is one program, without running them. */
SEXP ffi_try_compiling(SEXP x, SEXP architecture) {
  kiln_plan *plan = (kiln_plan *)R_alloc(1, sizeof *plan);
  kiln_node *node = kiln_node_of(PROTECT(kiln_device_handle(x)));
  if (kiln_make_plan(node, true, plan) != NULL) kiln_stop("argument", "`x` is not one program.");
  kiln_check(kiln_cuda_try_compiling(&plan->program, Rf_asInteger(architecture)));
  UNPROTECT(1);
  return kiln_settle(R_NilValue);
}

SEXP ffi_quiesce(void) {
  kiln_cuda_quiesce();
  return R_NilValue;
}
