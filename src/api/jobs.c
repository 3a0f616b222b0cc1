/* Runs the core for an entry point, and has R collect garbage when a device's pool needs it.
 * Collecting runs finalizers, which are arbitrary R code, so it happens only between jobs. */
#include "api/api.h"

#include "core/pool.h"
#include "core/process.h"

static void collect(kiln_device *device, kiln_collection kind) {
  const double started_at = kiln_now();
  kiln_call_r("collect_garbage", Rf_ScalarLogical(kind == KILN_COLLECT_FULL));
  kiln_note_collection(device, kind, started_at);
}

/* The remedies for a failed allocation, cheapest first. False when none is left. */
static bool make_room(kiln_device *device, int attempt) {
  if (attempt == 0) collect(device, KILN_COLLECT_MINOR);
  if (attempt == 1) collect(device, KILN_COLLECT_FULL);
  return attempt <= 1;
}

static void run(kiln_device *device, kiln_job job, void *arguments, const SEXP *handles,
                int count) {
  kiln_node *results[KILN_MAX_RESULTS] = {NULL};
  kiln_status status = job(arguments, results);
  for (int attempt = 0; status == KILN_ERROR_MEMORY && make_room(device, attempt); attempt++) {
    status = job(arguments, results);
  }
  kiln_check(status);
  for (int i = 0; i < count; i++) R_SetExternalPtrAddr(handles[i], results[i]);
  /* After the job and before any wait, so that a GPU works while R collects. */
  const kiln_collection due = kiln_collection_due(device);
  if (due != KILN_COLLECT_NOTHING) collect(device, due);
}

void kiln_run(kiln_device *device, kiln_job job, void *arguments) {
  run(device, job, arguments, NULL, 0);
}

SEXP kiln_make(kiln_device *device, kiln_job job, void *arguments, int64_t length) {
  SEXP handle = PROTECT(kiln_new_handle(length));
  run(device, job, arguments, &handle, 1);
  UNPROTECT(1);
  return handle;
}

SEXP kiln_make_several(kiln_device *device, kiln_job job, void *arguments, int count) {
  SEXP out = PROTECT(Rf_allocVector(VECSXP, count));
  SEXP handles[KILN_MAX_RESULTS] = {NULL};
  for (int i = 0; i < count; i++) handles[i] = SET_VECTOR_ELT(out, i, kiln_new_handle(INT64_MAX));
  run(device, job, arguments, handles, count);
  for (int i = 0; i < count; i++) {
    const bool is_made = R_ExternalPtrAddr(handles[i]) != NULL;
    SET_VECTOR_ELT(out, i, is_made ? kiln_new_vector(handles[i]) : R_NilValue);
  }
  UNPROTECT(1);
  return out;
}

SEXP kiln_settle(SEXP result) {
  PROTECT(result);
  kiln_report_events();
  kiln_raise_warnings();
  UNPROTECT(1);
  return result;
}
