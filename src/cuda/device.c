/* Finds and opens CUDA devices, and manages their memory. */
#include <stdio.h>

#include "config.h"
#include "core/process.h"
#include "cuda/control.h"
#include "cuda/gpu.h"
#include "cuda/kernels.h"
#include "cuda/libraries.h"

enum { MAX_GPUS = 16 };

/* CUDA's stream-ordered pool never waits, so it serves the small blocks. Large ones are mapped
 * whole and go through the block cache, as on the CPU. */
enum { LARGE_BLOCK = 16 << 20 };

kiln_status kiln_cuda_status(cudaError_t error) {
  if (error == cudaSuccess) return KILN_OK;
  (void)cudaGetLastError(); /* Or the next launch would report it again. */
  return kiln_fail(error == cudaErrorMemoryAllocation ? KILN_ERROR_MEMORY : KILN_ERROR_DEVICE,
                   "CUDA failed with error %d: %s.", (int)error, cudaGetErrorString(error));
}

kiln_gpu *kiln_use_gpu(kiln_device *device) {
  (void)cudaSetDevice(device->ordinal); /* A failure shows in the call that follows. */
  return (kiln_gpu *)device;
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **data) {
  const kiln_gpu *gpu = kiln_use_gpu(device);
  if (bytes >= LARGE_BLOCK) return kiln_cuda_status(cudaMalloc(data, bytes));
  return kiln_cuda_status(cudaMallocFromPoolAsync(data, bytes, gpu->pool, gpu->stream));
}

static void release(kiln_device *device, void *data, size_t bytes) {
  const kiln_gpu *gpu = kiln_use_gpu(device);
  /* cudaFree() waits for the work that may still use the block. */
  (void)(bytes >= LARGE_BLOCK ? cudaFree(data) : cudaFreeAsync(data, gpu->stream));
}

static void trim(kiln_device *device) {
  const kiln_gpu *gpu = kiln_use_gpu(device);
  (void)cudaStreamSynchronize(gpu->stream);
  (void)cudaMemPoolTrimTo(gpu->pool, 0);
}

static kiln_status finish_work(kiln_device *device) {
  const kiln_gpu *gpu = kiln_use_gpu(device);
  KILN_TRY_CUDA(cudaStreamSynchronize(gpu->stream));
  if (*gpu->any_flag == 0) return KILN_OK;
  KILN_TRY(kiln_cuda_download(device, device->flags, gpu->flags, sizeof device->flags));
  *gpu->any_flag = 0;
  return kiln_cuda_status(cudaMemsetAsync(gpu->flags, 0, sizeof device->flags, gpu->stream));
}

static const kiln_backend cuda_backend = {
    .name = "cuda",
    .survives_fork = false,
    .multiplies_floats = true,
    .least_cached = LARGE_BLOCK,
    .allocate = allocate,
    .release = release,
    .trim = trim,
    .upload = kiln_cuda_upload,
    .download = kiln_cuda_download,
    .store = kiln_cuda_store,
    .reduce = kiln_cuda_reduce,
    .multiply = kiln_cuda_multiply,
    .factor_lu = kiln_cuda_factor_lu,
    .cholesky = kiln_cuda_cholesky,
    .solve_triangle = kiln_cuda_solve_triangle,
    .qr = &kiln_cuda_qr,
    .has_slabs = kiln_cuda_has_slabs,
    .weighted_gram = kiln_cuda_weighted_gram,
    .multiply_slabs = kiln_cuda_multiply_slabs,
    .decompose = kiln_cuda_decompose,
    .batch = kiln_cuda_batch,
    .comoments = kiln_cuda_comoments,
    .granger = kiln_cuda_granger,
    .weigh_by_splines = kiln_cuda_weigh_by_splines,
    .scatter = kiln_cuda_scatter,
    .count_marks = kiln_cuda_count_marks,
    .place_marks = kiln_cuda_place_marks,
    .sort = kiln_cuda_sort,
    .rank = kiln_cuda_rank,
    .search = kiln_cuda_search,
    .match = kiln_cuda_match,
    .quantiles = kiln_cuda_quantiles,
    .histogram = kiln_cuda_histogram,
    .seek_centres = kiln_cuda_seek_centres,
    .tally_centres = kiln_cuda_tally_centres,
    .on_columns = kiln_cuda_on_columns,
    .distances = kiln_cuda_distances,
    .neighbours = kiln_cuda_neighbours,
    .scan = kiln_cuda_scan,
    .total_groups = kiln_cuda_total_groups,
    .most_mixed_in_scan = 0,
    .most_mixed_in_totals = KILN_MOST_MIXED_GROUPS,
    .multiply_sparse = kiln_cuda_multiply_sparse,
    .transpose_sparse = kiln_cuda_transpose_sparse,
    .tile_rows = kiln_cuda_tile_rows,
    .bound_tiles = kiln_cuda_bound_tiles,
    .fourier = kiln_cuda_fourier,
    .convolve = kiln_cuda_convolve,
    .recur = kiln_cuda_recur,
    .ample_series = 8192,
    .agglomerate = kiln_cuda_agglomerate,
    .wait = finish_work,
};

static int driver_version(void) {
  int version = 0;
  (void)cudaDriverGetVersion(&version);
  return version;
}

static const char *look_for(kiln_vendor vendor) {
  static kiln_library libraries[KILN_VENDORS];
  const kiln_entry_point none = {NULL, NULL};
  kiln_load(&libraries[vendor], vendor, &none);
  return libraries[vendor].is_loaded ? "found" : libraries[vendor].failure;
}

kiln_cuda_report kiln_cuda_describe(void) {
  return (kiln_cuda_report){.compiler = KILN_CUDA_COMPILER,
                            .architectures = KILN_CUDA_ARCHS,
                            .runtime_version = CUDART_VERSION,
                            .driver_version = driver_version(),
                            .nvrtc = look_for(KILN_NVRTC),
                            .cublas = look_for(KILN_CUBLAS),
                            .cufft = look_for(KILN_CUFFT),
                            .cusolver = look_for(KILN_CUSOLVER),
                            .cusparse = look_for(KILN_CUSPARSE)};
}

kiln_status kiln_cuda_count(int *count) {
  *count = 0;
  if (kiln_is_forked()) {
    return kiln_fail(KILN_ERROR_BACKEND, "A forked process cannot use CUDA.\n"
                                         "To use a GPU in workers, make a socket cluster.");
  }
  const cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaSuccess && *count > 0) return KILN_OK;
  *count = 0;
  const int driver = driver_version();
  if (driver == 0) {
    return kiln_fail(KILN_ERROR_BACKEND, "No NVIDIA driver was found.\n"
                                         "If this machine has an NVIDIA GPU, install its driver.");
  }
  if (error == cudaErrorInsufficientDriver) {
    return kiln_fail(KILN_ERROR_BACKEND,
                     "The NVIDIA driver supports CUDA %d.%d, but kiln was built with CUDA %d.\n"
                     "Update the driver, or install kiln again with an older toolkit.",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  return kiln_fail(KILN_ERROR_BACKEND,
                   "No GPU is visible (%s).\nCheck nvidia-smi and CUDA_VISIBLE_DEVICES.",
                   cudaGetErrorString(error));
}

kiln_status kiln_cuda_identify(int ordinal, kiln_gpu_identity *identity) {
  struct cudaDeviceProp properties;
  KILN_TRY_CUDA(cudaGetDeviceProperties(&properties, ordinal));
  (void)snprintf(identity->name, sizeof identity->name, "%s", properties.name);
  identity->architecture = 10 * properties.major + properties.minor;
  identity->capacity = properties.totalGlobalMem;
  return KILN_OK;
}

/* Skips what an earlier, failed attempt has already made. */
static kiln_status create_resources(kiln_gpu *gpu) {
  if (gpu->stream == NULL) {
    KILN_TRY_CUDA(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
  }
  if (gpu->pool == NULL) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = gpu->device.ordinal}};
    KILN_TRY_CUDA(cudaMemPoolCreate(&gpu->pool, &properties));
  }
  uint64_t keep_all = UINT64_MAX; /* By default a pool gives its memory back at every wait. */
  KILN_TRY_CUDA(cudaMemPoolSetAttribute(gpu->pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  if (gpu->any_flag == NULL) {
    KILN_TRY_CUDA(
        cudaHostAlloc((void **)&gpu->any_flag, sizeof *gpu->any_flag, cudaHostAllocMapped));
  }
  *gpu->any_flag = 0;
  const struct {
    void **pointer;
    size_t bytes;
  } blocks[] = {
      {&gpu->device.scratch, KILN_SCRATCH_BYTES},
      {(void **)&gpu->flags, sizeof gpu->device.flags},
      {(void **)&gpu->partials,
       (KILN_MAX_PARTIALS + KILN_MAX_MERGED_PARTIALS) * sizeof(kiln_state)},
  };
  for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
    if (*blocks[i].pointer == NULL) KILN_TRY_CUDA(cudaMalloc(blocks[i].pointer, blocks[i].bytes));
  }
  return kiln_cuda_status(cudaMemsetAsync(gpu->flags, 0, sizeof gpu->device.flags, gpu->stream));
}

static kiln_status start(kiln_gpu *gpu, int ordinal) {
  kiln_gpu_identity identity;
  KILN_TRY(kiln_cuda_identify(ordinal, &identity));
  KILN_TRY_CUDA(cudaSetDevice(ordinal));
  const cudaError_t error = kiln_load_interpreter();
  if (error != cudaSuccess && error != cudaErrorMemoryAllocation) {
    return kiln_fail(KILN_ERROR_BACKEND,
                     "kiln was built for %s, and cannot run on the %s (%s).\n"
                     "Install it again with --with-cuda-arch=%d.",
                     KILN_CUDA_ARCHS, identity.name, cudaGetErrorString(cudaGetLastError()),
                     identity.architecture);
  }
  KILN_TRY_CUDA(error);
  kiln_device *device = &gpu->device;
  device->ordinal = ordinal;
  KILN_TRY(create_resources(gpu));
  memcpy(device->name, identity.name, sizeof device->name);
  device->capacity = identity.capacity;
  device->garbage_limit = identity.capacity / 4;
  gpu->architecture = identity.architecture;
  device->backend = &cuda_backend;
  return KILN_OK;
}

kiln_status kiln_cuda_open(int ordinal, kiln_device **device) {
  static kiln_gpu gpus[MAX_GPUS];
  int count = 0;
  KILN_TRY(kiln_cuda_count(&count));
  count = (int)kiln_min(count, MAX_GPUS);
  if (ordinal < 0 || ordinal >= count) {
    return kiln_fail(KILN_ERROR_BACKEND, "There is no GPU %d: they are numbered from 0 to %d.",
                     ordinal, count - 1);
  }
  if (gpus[ordinal].device.backend == NULL) KILN_TRY(start(&gpus[ordinal], ordinal));
  *device = &gpus[ordinal].device;
  return KILN_OK;
}
