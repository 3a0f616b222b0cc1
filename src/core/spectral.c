#include "core/spectral.h"

#include <stdlib.h>

#include "core/evaluate.h"
#include "core/matrix.h"
#include "core/process.h"

enum { VALUES, VECTORS, TRANSPOSED, MATRIX, ARRAYS };

static kiln_status make_arrays(const kiln_spectral_problem *problem, kiln_node **arrays) {
  kiln_device *device = problem->x->device;
  const kiln_spectral_kind kind = problem->kind;
  const kiln_type type =
      kiln_working_type(device, problem->x->type == KILN_FLOAT && !problem->by_lapack);
  const int64_t rows = problem->rows, columns = problem->columns, count = kiln_min(rows, columns);
  const bool is_complete = kind == KILN_SVD_COMPLETE;
  KILN_TRY(kiln_working_copy(problem->x, type, &arrays[MATRIX]));
  KILN_TRY(
      kiln_new_stored(device, type, count * (kind == KILN_EIGEN_GENERAL ? 2 : 1), &arrays[VALUES]));
  if (!problem->wants_vectors) return KILN_OK;
  if (kind == KILN_EIGEN_SYMMETRIC) {
    arrays[VECTORS] = kiln_retain(arrays[MATRIX]);
    return KILN_OK;
  }
  KILN_TRY(kiln_new_stored(device, type, rows * (is_complete ? rows : count), &arrays[VECTORS]));
  if (kind != KILN_SVD_THIN && !is_complete) return KILN_OK;
  return kiln_new_stored(device, type, columns * (is_complete ? columns : count),
                         &arrays[TRANSPOSED]);
}

static kiln_status run_task(kiln_device *device, const kiln_spectral_problem *problem,
                            kiln_type type, void *const *data, bool *is_known) {
  const kiln_spectral_task task = {problem->kind,
                                   {data[MATRIX], type, problem->rows, problem->columns},
                                   data[VALUES],
                                   data[VECTORS],
                                   data[TRANSPOSED]};
  int info = 0;
  KILN_TRY(device->backend->decompose(device, &task, &info));
  *is_known = info == 0;
  if (info <= 0 || !problem->by_lapack) return KILN_OK;
  return kiln_fail(KILN_ERROR_CONVERGENCE, "The %s did not converge (error code %d).",
                   problem->kind >= KILN_SVD_THIN ? "singular values" : "eigenvalues", info);
}

/* Fills `copies` with host memory, which the caller frees. */
static kiln_status run_on_copies(kiln_device *cpu, const kiln_spectral_problem *problem,
                                 kiln_node *const *arrays, void **copies, bool *is_known) {
  kiln_device *device = problem->x->device;
  void *data[ARRAYS] = {NULL};
  for (int i = MATRIX; i >= 0; i--) {
    if (arrays[i] == NULL) continue;
    const bool is_in_place = i != MATRIX && arrays[i] == arrays[MATRIX];
    if (!is_in_place) copies[i] = malloc(kiln_node_bytes(arrays[i]));
    data[i] = copies[is_in_place ? MATRIX : i];
    if (data[i] == NULL) return kiln_fail_host_memory();
  }
  KILN_TRY(device->backend->download(device, data[MATRIX], arrays[MATRIX]->data,
                                     kiln_node_bytes(arrays[MATRIX])));
  KILN_TRY(run_task(cpu, problem, KILN_DOUBLE, data, is_known));
  for (int i = 0; i < MATRIX; i++) {
    if (arrays[i] == NULL) continue;
    KILN_TRY(device->backend->upload(device, arrays[i]->data, data[i], kiln_node_bytes(arrays[i])));
  }
  return KILN_OK;
}

static kiln_status fill_arrays(const kiln_spectral_problem *problem, kiln_node *const *arrays,
                               bool *is_known) {
  kiln_device *device = problem->x->device, *cpu = NULL;
  KILN_TRY(kiln_cpu_open(&cpu));
  const double started_at = kiln_now(), bytes = (double)kiln_node_bytes(arrays[MATRIX]);
  void *data[ARRAYS] = {NULL};
  if (problem->by_lapack && device != cpu) {
    const kiln_status status = run_on_copies(cpu, problem, arrays, data, is_known);
    for (int i = 0; i < ARRAYS; i++) free(data[i]);
    KILN_TRY(status);
    return kiln_log_kernel(device, "small spectrum, by LAPACK", bytes, started_at);
  }
  for (int i = 0; i < ARRAYS; i++) data[i] = arrays[i] == NULL ? NULL : arrays[i]->data;
  KILN_TRY(run_task(device, problem, arrays[MATRIX]->type, data, is_known));
  return kiln_log_kernel(device, "spectrum", bytes, started_at);
}

kiln_status kiln_decompose(const kiln_spectral_problem *problem, kiln_node *results[3]) {
  kiln_node *arrays[ARRAYS] = {NULL};
  bool is_known = false;
  kiln_status status = make_arrays(problem, arrays);
  if (status == KILN_OK) status = fill_arrays(problem, arrays, &is_known);
  for (int i = 0; i < ARRAYS; i++) {
    if (status == KILN_OK && is_known && i != MATRIX) {
      results[i] = arrays[i];
    } else {
      kiln_drop(arrays[i]);
    }
  }
  return status;
}
