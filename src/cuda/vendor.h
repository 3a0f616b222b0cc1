/* What the callers of cuBLAS, cuSOLVER and cuSPARSE share. Each caller declares the entry points
 * that it uses. For the main thread only. */
#ifndef KILN_VENDOR_H
#define KILN_VENDOR_H

#include "cuda/gpu.h"
#include "cuda/libraries.h"

/* The values that the libraries' headers give these. */
enum { KILN_FILL_LOWER = 0, KILN_FILL_UPPER = 1 };
enum { KILN_R_32F = 0, KILN_R_64F = 1, KILN_C_64F = 5 };

static inline int kiln_data_type(kiln_type type) {
  return type == KILN_FLOAT ? KILN_R_32F : KILN_R_64F;
}

/* Points to 0, 1 or -1 as a number of that type. */
const void *kiln_constant(kiln_type type, int value);

/* Fills in at least one entry point, unless that has been done. */
kiln_status kiln_bind(kiln_vendor vendor, const kiln_entry_point *entry_points);

/* Binds, makes the device current, and gives the library's handle for its stream. */
kiln_status kiln_use_vendor(kiln_device *device, kiln_vendor vendor,
                            const kiln_entry_point *entry_points, void **handle);

kiln_status kiln_vendor_status(kiln_vendor vendor, int code);

/* One call of cuSOLVER: begin, ask the routine for the two sizes, reserve, call it, and end. */
typedef struct {
  kiln_device *device;
  void *handle, *params;
  size_t work_bytes, host_bytes;
  void *work, *host_work;
  int *info; /* On the device. */
} kiln_solver;

/* Holds nothing. */
kiln_status kiln_begin_solver(kiln_device *device, const kiln_entry_point *entry_points,
                              kiln_solver *solver);
/* `code` is what the question about sizes returned. Holds nothing on failure. */
kiln_status kiln_reserve_solver(kiln_solver *solver, int code);
/* `code` is what the routine returned. Waits for it, and releases the work areas. A negative
 * `*info` is a failure, and so is a positive one if `info` is null. */
kiln_status kiln_end_solver(kiln_solver *solver, int code, int *info);

#endif
