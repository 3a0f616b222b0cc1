/* The library that gpu_run() preloads. It sends large products to NVBLAS, and the rest to R's BLAS.
 *
 * NVBLAS itself is not preloaded, because it returns as usual when the GPU fails, as in a forked
 * child or on a full card, with the result unwritten. It would also start CUDA in every shell. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/libraries.h"

/* The last two arguments are the lengths that Fortran passes with its strings. */
typedef void gemm_routine(const char *transpose_a, const char *transpose_b, const int *rows,
                          const int *columns, const int *inner, const double *alpha,
                          const double *a, const int *a_rows, const double *b, const int *b_rows,
                          const double *beta, double *c, const int *c_rows, size_t, size_t);
typedef void syrk_routine(const char *triangle, const char *transpose, const int *order,
                          const int *inner, const double *alpha, const double *a, const int *a_rows,
                          const double *beta, double *c, const int *c_rows, size_t, size_t);

__attribute__((visibility("default"))) gemm_routine dgemm_, zgemm_;
__attribute__((visibility("default"))) syrk_routine dsyrk_;

typedef struct {
  gemm_routine *dgemm, *zgemm;
  syrk_routine *dsyrk;
} routines;

static routines own, nvblas;
static kiln_library library;
static pid_t r_process;

static void find_own(const char *name, void *function) {
  void *address = dlsym(RTLD_NEXT, name);
  memcpy(function, (const void *)&address, sizeof address);
}

/* R's start-up scripts pass the preload on. R itself does not: other programs bring their own BLAS.
 */
__attribute__((constructor)) static void start(void) {
  if (dlsym(RTLD_DEFAULT, "R_NilValue") == NULL) return;
  r_process = getpid();
  find_own("dgemm_", (void *)&own.dgemm);
  find_own("zgemm_", (void *)&own.zgemm);
  find_own("dsyrk_", (void *)&own.dsyrk);
  const char *preloads = getenv("LD_PRELOAD");
  const char *others = preloads != NULL ? strchr(preloads, ':') : NULL;
  (void)(others != NULL ? setenv("LD_PRELOAD", others + 1, 1) : unsetenv("LD_PRELOAD"));
}

static void load_nvblas(void) {
  const kiln_entry_point entry_points[] = {{"dgemm_", (void *)&nvblas.dgemm},
                                           {"zgemm_", (void *)&nvblas.zgemm},
                                           {"dsyrk_", (void *)&nvblas.dsyrk},
                                           {NULL, NULL}};
  kiln_load(&library, KILN_NVBLAS, entry_points);
  if (!library.is_loaded) (void)fprintf(stderr, "%s\n", library.failure);
}

/* In multiplications. Less does not repay the trip over the bus. */
enum { LEAST_WORK = 1 << 30, LEAST_WORK_PER_VALUE = 250 };

/* NVBLAS pins the operands, which two threads must not do to the same memory. */
static pthread_mutex_t gpu_in_use = PTHREAD_MUTEX_INITIALIZER;

/* A NaN that no arithmetic makes. */
static const uint64_t unwritten = 0x7ff80000deadbeefULL;

/* The result of a product, which has `parts` doubles for each value. */
typedef struct {
  double *values;
  int64_t rows, columns, stride, parts;
} result;

static double *last_of(result c) {
  return c.values + ((c.columns - 1) * c.stride + c.rows - 1) * c.parts;
}

/* Whether to try the GPU. If so, marks the result as unwritten. A product that adds to its result
 * could not be done again after a failure. */
static bool tries_gpu(result c, int64_t inner, const double *beta) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const double rows = (double)c.rows, columns = (double)c.columns;
  const double work = rows * columns * (double)(inner * c.parts);
  const double values = rows * columns + (rows + columns) * (double)inner;
  if (work < LEAST_WORK || work < LEAST_WORK_PER_VALUE * values) return false;
  if (c.rows < 1 || c.columns < 1 || c.stride < c.rows) return false; /* R's BLAS will object. */
  if (beta[0] != 0 || beta[c.parts - 1] != 0 || getpid() != r_process) return false;
  (void)pthread_once(&once, load_nvblas);
  if (!library.is_loaded || pthread_mutex_trylock(&gpu_in_use) != 0) return false;
  memcpy(c.values, &unwritten, sizeof unwritten);
  memcpy(last_of(c), &unwritten, sizeof unwritten);
  return true;
}

/* Ends a try. */
static bool gpu_has_written(result c) {
  (void)pthread_mutex_unlock(&gpu_in_use);
  uint64_t first = 0, last = 0;
  memcpy(&first, c.values, sizeof first);
  memcpy(&last, last_of(c), sizeof last);
  return first != unwritten && last != unwritten;
}

#define DEFINE_GEMM(name, parts)                                                                   \
  void name##_(const char *transpose_a, const char *transpose_b, const int *rows,                  \
               const int *columns, const int *inner, const double *alpha, const double *a,         \
               const int *a_rows, const double *b, const int *b_rows, const double *beta,          \
               double *c, const int *c_rows, size_t length_a, size_t length_b) {                   \
    const result out = {c, *rows, *columns, *c_rows, parts};                                       \
    if (tries_gpu(out, *inner, beta)) {                                                            \
      nvblas.name(transpose_a, transpose_b, rows, columns, inner, alpha, a, a_rows, b, b_rows,     \
                  beta, c, c_rows, length_a, length_b);                                            \
      if (gpu_has_written(out)) return;                                                            \
    }                                                                                              \
    own.name(transpose_a, transpose_b, rows, columns, inner, alpha, a, a_rows, b, b_rows, beta, c, \
             c_rows, length_a, length_b);                                                          \
  }

DEFINE_GEMM(dgemm, 1)
DEFINE_GEMM(zgemm, 2)

void dsyrk_(const char *triangle, const char *transpose, const int *order, const int *inner,
            const double *alpha, const double *a, const int *a_rows, const double *beta, double *c,
            const int *c_rows, size_t length_a, size_t length_b) {
  const result out = {c, *order, *order, *c_rows, 1};
  if (tries_gpu(out, *inner, beta)) {
    nvblas.dsyrk(triangle, transpose, order, inner, alpha, a, a_rows, beta, c, c_rows, length_a,
                 length_b);
    if (gpu_has_written(out)) return;
  }
  own.dsyrk(triangle, transpose, order, inner, alpha, a, a_rows, beta, c, c_rows, length_a,
            length_b);
}
