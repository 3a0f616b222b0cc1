#define _GNU_SOURCE
#include "cuda/libraries.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "config.h"

enum { TOOLKIT = CUDART_VERSION / 1000 };

static const struct {
  const char *stem;
  int version; /* Not every library is numbered as its toolkit is. */
} files[] = {[KILN_DRIVER] = {"cuda", 1},
             [KILN_NVRTC] = {"nvrtc", TOOLKIT},
             [KILN_CUBLAS] = {"cublas", TOOLKIT},
             [KILN_CUFFT] = {"cufft", TOOLKIT - 1},
             [KILN_CUSOLVER] = {"cusolver", TOOLKIT - 1},
             [KILN_CUSPARSE] = {"cusparse", 12},
             [KILN_NVBLAS] = {"nvblas", TOOLKIT}};

void kiln_load(kiln_library *library, kiln_vendor vendor, const kiln_entry_point *entry_points) {
  char file[64], path[4096];
  (void)snprintf(file, sizeof file, "lib%s.so.%d", files[vendor].stem, files[vendor].version);
  (void)snprintf(path, sizeof path, "%s/%s", KILN_CUDA_LIBDIR, file);
  void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (handle == NULL) handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  for (; handle != NULL && entry_points->name != NULL; entry_points++) {
    void *address = dlsym(handle, entry_points->name);
    if (address == NULL) break;
    memcpy(entry_points->function, (const void *)&address, sizeof address);
  }
  library->is_loaded = handle != NULL && entry_points->name == NULL;
  if (library->is_loaded) return;
  (void)snprintf(library->failure, sizeof library->failure,
                 "Cannot load %s from %.250s or from the system's library path (%.200s).\n"
                 "Install that part of the CUDA toolkit, or add its folder to LD_LIBRARY_PATH.",
                 file, KILN_CUDA_LIBDIR, dlerror());
}

static kiln_driver driver;
static kiln_nvrtc nvrtc;
static kiln_cufft cufft;

static void load_driver(void) {
  const kiln_entry_point entry_points[] = {{"cuModuleLoadData", (void *)&driver.load_module},
                                           {"cuModuleUnload", (void *)&driver.unload_module},
                                           {"cuModuleGetFunction", (void *)&driver.get_function},
                                           {"cuLaunchKernel", (void *)&driver.launch},
                                           {NULL, NULL}};
  kiln_load(&driver.library, KILN_DRIVER, entry_points);
}

static void load_nvrtc(void) {
  const kiln_entry_point entry_points[] = {{"nvrtcVersion", (void *)&nvrtc.version},
                                           {"nvrtcCreateProgram", (void *)&nvrtc.create},
                                           {"nvrtcCompileProgram", (void *)&nvrtc.compile},
                                           {"nvrtcGetProgramLogSize", (void *)&nvrtc.log_size},
                                           {"nvrtcGetProgramLog", (void *)&nvrtc.log},
                                           {"nvrtcGetCUBINSize", (void *)&nvrtc.cubin_size},
                                           {"nvrtcGetCUBIN", (void *)&nvrtc.cubin},
                                           {"nvrtcDestroyProgram", (void *)&nvrtc.destroy},
                                           {NULL, NULL}};
  kiln_load(&nvrtc.library, KILN_NVRTC, entry_points);
}

static void load_cufft(void) {
  const kiln_entry_point entry_points[] = {
      {"cufftCreate", (void *)&cufft.create},
      {"cufftSetAutoAllocation", (void *)&cufft.set_auto_allocation},
      {"cufftMakePlanMany64", (void *)&cufft.make_plan},
      {"cufftSetStream", (void *)&cufft.set_stream},
      {"cufftSetWorkArea", (void *)&cufft.set_work_area},
      {"cufftExecZ2Z", (void *)&cufft.execute},
      {"cufftDestroy", (void *)&cufft.destroy},
      {NULL, NULL}};
  kiln_load(&cufft.library, KILN_CUFFT, entry_points);
}

const kiln_driver *kiln_load_driver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, load_driver);
  return &driver;
}

const kiln_nvrtc *kiln_load_nvrtc(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, load_nvrtc);
  return &nvrtc;
}

const kiln_cufft *kiln_load_cufft(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, load_cufft);
  return &cufft;
}
