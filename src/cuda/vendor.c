#include "cuda/vendor.h"

#include <stdlib.h>
#include <string.h>

#include "core/block_cache.h"
#include "core/pool.h"

typedef struct {
  const char *name;
  int out_of_memory; /* Its status for that. */
  const char *create, *set_stream;
} vendor_facts;

static const vendor_facts facts[KILN_VENDORS] = {
    [KILN_CUBLAS] = {"cuBLAS", 3, "cublasCreate_v2", "cublasSetStream_v2"},
    [KILN_CUFFT] = {"cuFFT", 2, NULL, NULL},
    [KILN_CUSOLVER] = {"cuSOLVER", 2, "cusolverDnCreate", "cusolverDnSetStream"},
    [KILN_CUSPARSE] = {"cuSPARSE", 2, "cusparseCreate", "cusparseSetStream"}};

const void *kiln_constant(kiln_type type, int value) {
  static const double doubles[] = {-1, 0, 1};
  static const float floats[] = {-1, 0, 1};
  return type == KILN_FLOAT ? (const void *)&floats[value + 1] : &doubles[value + 1];
}

kiln_status kiln_vendor_status(kiln_vendor vendor, int code) {
  if (code == 0) return KILN_OK;
  (void)cudaGetLastError(); /* Or the next launch would report it. */
  return kiln_fail(code == facts[vendor].out_of_memory ? KILN_ERROR_MEMORY : KILN_ERROR_DEVICE,
                   "%s failed with status %d.", facts[vendor].name, code);
}

kiln_status kiln_bind(kiln_vendor vendor, const kiln_entry_point *entry_points) {
  const kiln_entry_point *last = entry_points;
  while (last[1].name != NULL) last++;
  void *address = NULL;
  memcpy((void *)&address, last->function, sizeof address);
  if (address != NULL) return KILN_OK;
  kiln_library library;
  kiln_load(&library, vendor, entry_points);
  return library.is_loaded ? KILN_OK : kiln_fail(KILN_ERROR_BACKEND, "%s", library.failure);
}

typedef struct {
  int (*create)(void **handle);
  int (*set_stream)(void *handle, void *stream);
} handle_routines;

static handle_routines routines[KILN_VENDORS];
static int (*create_params)(void **params);

static kiln_status create_handle(kiln_gpu *gpu, kiln_vendor vendor) {
  handle_routines *own = &routines[vendor];
  const kiln_entry_point entry_points[] = {{facts[vendor].create, (void *)&own->create},
                                           {facts[vendor].set_stream, (void *)&own->set_stream},
                                           {NULL, NULL}};
  KILN_TRY(kiln_bind(vendor, entry_points));
  void *handle = NULL;
  if (own->create(&handle) != 0) {
    /* A lack of memory does not always come with its own status. */
    kiln_empty_block_cache(&gpu->device);
    KILN_TRY(kiln_vendor_status(vendor, own->create(&handle)));
  }
  gpu->handles[vendor] = handle;
  return kiln_vendor_status(vendor, own->set_stream(handle, gpu->stream));
}

kiln_status kiln_use_vendor(kiln_device *device, kiln_vendor vendor,
                            const kiln_entry_point *entry_points, void **handle) {
  kiln_gpu *gpu = kiln_use_gpu(device);
  KILN_TRY(kiln_bind(vendor, entry_points));
  if (gpu->handles[vendor] == NULL) KILN_TRY(create_handle(gpu, vendor));
  *handle = gpu->handles[vendor];
  return KILN_OK;
}

kiln_status kiln_begin_solver(kiln_device *device, const kiln_entry_point *entry_points,
                              kiln_solver *solver) {
  static const kiln_entry_point own[] = {{"cusolverDnCreateParams", (void *)&create_params},
                                         {NULL, NULL}};
  static void *params;
  *solver = (kiln_solver){.device = device};
  KILN_TRY(kiln_use_vendor(device, KILN_CUSOLVER, entry_points, &solver->handle));
  KILN_TRY(kiln_bind(KILN_CUSOLVER, own));
  if (params == NULL) KILN_TRY(kiln_vendor_status(KILN_CUSOLVER, create_params(&params)));
  solver->params = params;
  return KILN_OK;
}

static void release_work(kiln_solver *solver) {
  if (solver->info != NULL) kiln_release(solver->device, solver->info, sizeof *solver->info);
  if (solver->work != NULL) kiln_release(solver->device, solver->work, solver->work_bytes);
  free(solver->host_work);
  solver->info = solver->work = solver->host_work = NULL;
}

static kiln_status reserve_work(kiln_solver *solver) {
  KILN_TRY(kiln_allocate(solver->device, solver->work_bytes, &solver->work));
  KILN_TRY(kiln_allocate(solver->device, sizeof *solver->info, (void **)&solver->info));
  if (solver->host_bytes > 0) {
    solver->host_work = malloc(solver->host_bytes);
    if (solver->host_work == NULL) return kiln_fail_host_memory();
  }
  cudaStream_t stream = kiln_use_gpu(solver->device)->stream;
  return kiln_cuda_status(cudaMemsetAsync(solver->info, 0, sizeof *solver->info, stream));
}

kiln_status kiln_reserve_solver(kiln_solver *solver, int code) {
  KILN_TRY(kiln_vendor_status(KILN_CUSOLVER, code));
  const kiln_status status = reserve_work(solver);
  if (status != KILN_OK) release_work(solver);
  return status;
}

kiln_status kiln_end_solver(kiln_solver *solver, int code, int *info) {
  int found = 0;
  const kiln_status status = kiln_cuda_download(solver->device, &found, solver->info, sizeof found);
  release_work(solver);
  KILN_TRY(kiln_vendor_status(KILN_CUSOLVER, code));
  KILN_TRY(status);
  if (found < 0 || (found > 0 && info == NULL)) {
    return kiln_fail(KILN_ERROR_DEVICE, "cuSOLVER failed with info %d.", found);
  }
  if (info != NULL) *info = found;
  return KILN_OK;
}
