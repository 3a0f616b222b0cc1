/* The NVIDIA libraries that load on first use, so that the package itself loads without them.
 * kiln declares the few entry points that it uses, so it also builds without their headers. Each
 * returns 0 on success. Loading is safe from any thread. */
#ifndef KILN_LIBRARIES_H
#define KILN_LIBRARIES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  bool is_loaded;
  char failure[768]; /* Names the file, the places tried and the fix. */
} kiln_library;

typedef enum {
  KILN_DRIVER,
  KILN_NVRTC,
  KILN_CUBLAS,
  KILN_CUFFT,
  KILN_CUSOLVER,
  KILN_CUSPARSE,
  KILN_NVBLAS,
  KILN_VENDORS
} kiln_vendor;

/* A list of these ends with a null name. */
typedef struct {
  const char *name;
  void *function; /* Where its address goes. */
} kiln_entry_point;

void kiln_load(kiln_library *library, kiln_vendor vendor, const kiln_entry_point *entry_points);

typedef struct {
  kiln_library library;
  int (*load_module)(void **module, const void *image);
  int (*unload_module)(void *module);
  int (*get_function)(void **function, void *module, const char *name);
  int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                void **arguments, void **extra);
} kiln_driver;

typedef struct {
  kiln_library library;
  int (*version)(int *major, int *minor);
  int (*create)(void **program, const char *source, const char *name, int header_count,
                const char *const *headers, const char *const *header_names);
  int (*compile)(void *program, int option_count, const char *const *options);
  int (*log_size)(void *program, size_t *size);
  int (*log)(void *program, char *log);
  int (*cubin_size)(void *program, size_t *size);
  int (*cubin)(void *program, char *cubin);
  int (*destroy)(void **program);
} kiln_nvrtc;

typedef struct {
  kiln_library library;
  int (*create)(int *plan);
  int (*set_auto_allocation)(int plan, int allocates);
  int (*make_plan)(int plan, int rank, long long *extents, long long *in_embed, long long in_stride,
                   long long in_distance, long long *out_embed, long long out_stride,
                   long long out_distance, int type, long long batch, size_t *work_bytes);
  int (*set_stream)(int plan, void *stream);
  int (*set_work_area)(int plan, void *work);
  int (*execute)(int plan, void *in, void *out, int direction);
  int (*destroy)(int plan);
} kiln_cufft;

const kiln_driver *kiln_load_driver(void);
const kiln_nvrtc *kiln_load_nvrtc(void);
const kiln_cufft *kiln_load_cufft(void);

#endif
