/* The primitives that a back end supplies. Algorithms are written above this interface.
 *
 * Work is queued in order on each device, and may still be running when a call returns. */
#ifndef KILN_BACKEND_H
#define KILN_BACKEND_H

#include <stddef.h>

#include "core/order_tasks.h"
#include "core/program.h"
#include "core/qr_tasks.h"
#include "core/scan_tasks.h"
#include "core/signal_tasks.h"
#include "core/sparse_product_tasks.h"
#include "core/status.h"
#include "core/triangle_tasks.h"

typedef struct kiln_device kiln_device;
typedef struct kiln_batch kiln_batch;
typedef struct kiln_quantile_task kiln_quantile_task;
typedef struct kiln_histogram_task kiln_histogram_task;
typedef struct kiln_spectral_task kiln_spectral_task;
typedef struct kiln_column_task kiln_column_task;
typedef struct kiln_distance_task kiln_distance_task;
typedef struct kiln_neighbour_task kiln_neighbour_task;
typedef struct kiln_centre_task kiln_centre_task;
typedef struct kiln_tally_task kiln_tally_task;
typedef struct kiln_merge_task kiln_merge_task;
typedef struct kiln_gram_task kiln_gram_task;
typedef struct kiln_slab_product kiln_slab_product;
typedef struct kiln_comoment_task kiln_comoment_task;
typedef struct kiln_granger_task kiln_granger_task;
typedef struct kiln_spline_task kiln_spline_task;

/* A pass reports its warnings by setting bits in one of the device's flag words. Word 0 is never
 * read. */
enum { KILN_FLAG_WORDS = 256 };

/* out (rows x columns) = op(a) %*% op(b). No extent is 0, and rows > 1. */
typedef struct {
  const void *a, *b;
  void *out;
  kiln_type type; /* Double; or float32, for a back end that `multiplies_floats`. */
  int32_t rows, columns, inner;
  bool transpose_a, transpose_b;
  bool is_symmetric; /* One operand is the other's transpose: `out` must be exactly symmetric. */
  /* These two are for a result of more than KILN_LARGE_PRODUCT values, with no short side. */
  bool adds;         /* To what `out` holds. */
  bool skips_mirror; /* Only the upper triangle of a symmetric result counts. */
} kiln_product;

enum { KILN_LARGE_PRODUCT = 1 << 21, KILN_SHORT_SIDE = 16 };

/* out[positions[i]] = values[i], counting positions from 1. An NA position writes nothing. */
typedef struct {
  void *out;
  const void *positions, *values;
  int64_t length, count; /* Of `out`, and of `positions`. */
  kiln_type type, position_type;
  bool has_one_value; /* values[0] goes to every position. */
  bool may_collide;   /* A position may repeat with another value. The last one wins. */
} kiln_scatter;

enum { KILN_MARK_TILE = 8192 };

/* Finds the TRUE values of a logical array, and the NA ones too if `keeps_na`. */
typedef struct {
  const int32_t *marks;
  int64_t length;
  bool keeps_na;
  int64_t *starts; /* How many are found before each tile, and then in all. */
  void *out;       /* Their positions, from 1; NA for an NA. */
  kiln_type type;
} kiln_marks;

typedef struct {
  const char *name;
  bool survives_fork, multiplies_floats;
  size_t least_cached; /* Smaller blocks go straight back to `release`. */
  kiln_status (*allocate)(kiln_device *device, size_t bytes, void **data);
  void (*release)(kiln_device *device, void *data, size_t bytes);
  /* Gives the memory that the back end itself has kept back to the system. */
  void (*trim)(kiln_device *device);
  /* `from` may be reused on return. */
  kiln_status (*upload)(kiln_device *device, void *to, const void *from, size_t bytes);
  /* `to` is complete on return. */
  kiln_status (*download)(kiln_device *device, void *to, const void *from, size_t bytes);
  kiln_status (*store)(kiln_device *device, const kiln_program *program,
                       const kiln_store_pass *pass, int flag_word);
  kiln_status (*reduce)(kiln_device *device, const kiln_program *program,
                        const kiln_reduce_pass *pass, int flag_word);
  kiln_status (*multiply)(kiln_device *device, const kiln_product *product);
  /* `*failed_at` is 0, or the place on the diagonal, from 1, of the first pivot that is unfit. */
  kiln_status (*factor_lu)(kiln_device *device, const kiln_lu *task, int *failed_at);
  /* Reads the upper triangle of `from`, and leaves zeros below the factor. */
  kiln_status (*cholesky)(kiln_device *device, const void *from, kiln_matrix to, int *failed_at);
  kiln_status (*solve_triangle)(kiln_device *device, const kiln_triangle_solve *task);
  /* chol2inv() in place, of a factor with no zero on its diagonal. May be null. */
  void (*invert_cholesky)(kiln_matrix factor);
  const kiln_qr_routines *qr;
  bool (*has_slabs)(kiln_device *device); /* Whether the next two may be called. */
  kiln_status (*weighted_gram)(kiln_device *device, const kiln_gram_task *task);
  kiln_status (*multiply_slabs)(kiln_device *device, const kiln_slab_product *task);
  /* `*info` is positive if the values did not converge, and negative if there is no routine. */
  kiln_status (*decompose)(kiln_device *device, const kiln_spectral_task *task, int *info);
  kiln_status (*batch)(kiln_device *device, const kiln_batch *task);
  kiln_status (*scatter)(kiln_device *device, const kiln_scatter *scatter);
  kiln_status (*count_marks)(kiln_device *device, const kiln_marks *marks); /* Fills `starts`. */
  kiln_status (*place_marks)(kiln_device *device, const kiln_marks *marks); /* Then `out`. */
  kiln_status (*sort)(kiln_device *device, const kiln_sorting *sorting);
  kiln_status (*rank)(kiln_device *device, const kiln_ranking *ranking);
  kiln_status (*search)(kiln_device *device, const kiln_search *search);
  kiln_status (*match)(kiln_device *device, const kiln_matching *matching);
  kiln_status (*quantiles)(kiln_device *device, const kiln_quantile_task *task);
  kiln_status (*histogram)(kiln_device *device, const kiln_histogram_task *task);
  kiln_status (*on_columns)(kiln_device *device, const kiln_column_task *task);
  kiln_status (*scan)(kiln_device *device, const kiln_scan *scan, uint32_t *findings);
  kiln_status (*total_groups)(kiln_device *device, const kiln_group_totals *task);
  /* With more groups than this, each group's values must lie together, in one column. */
  int32_t most_mixed_in_scan, most_mixed_in_totals;
  kiln_status (*fourier)(kiln_device *device, const kiln_fourier *task); /* Null for R's own. */
  kiln_status (*convolve)(kiln_device *device, const kiln_convolution *task);
  kiln_status (*recur)(kiln_device *device, const kiln_recurrence *task); /* One step of it. */
  int64_t ample_series; /* So many recursive filters at once need not be cut up. */
  kiln_status (*multiply_sparse)(kiln_device *device, const kiln_sparse_product *task);
  kiln_status (*transpose_sparse)(kiln_device *device, const kiln_sparse_transposition *task);
  /* The rows in a tile, or 0 if tiles would not pay. Both are null where they never do. */
  int32_t (*tile_rows)(kiln_device *device, const kiln_compressed *matrix);
  kiln_status (*bound_tiles)(kiln_device *device, const kiln_compressed *matrix,
                             const kiln_row_tiles *tiles);
  kiln_status (*distances)(kiln_device *device, const kiln_distance_task *task);
  kiln_status (*neighbours)(kiln_device *device, const kiln_neighbour_task *task);
  kiln_status (*seek_centres)(kiln_device *device, const kiln_centre_task *task);
  kiln_status (*tally_centres)(kiln_device *device, const kiln_tally_task *task);
  kiln_status (*agglomerate)(kiln_device *device, const kiln_merge_task *task);
  kiln_status (*comoments)(kiln_device *device, const kiln_comoment_task *task);
  kiln_status (*granger)(kiln_device *device, const kiln_granger_task *task);
  kiln_status (*weigh_by_splines)(kiln_device *device, const kiln_spline_task *task);
  /* Finishes all queued work, and adds the bits that it set to device->flags. */
  kiln_status (*wait)(kiln_device *device);
} kiln_backend;

/* Defined in pool.c. */
typedef struct {
  size_t live;             /* Bytes in arrays, unreachable ones included. */
  size_t peak;             /* The most that `live` has been. */
  size_t after_collection; /* The least `live` since the last collection. */
  size_t after_full;       /* The least `live` since the last full one. */
  size_t allowance;        /* How far `live` may grow before the next. */
  double collected_at;
} kiln_pool;

enum { KILN_CACHED_BLOCKS = 1024 };

/* Defined in block_cache.c. */
typedef struct {
  struct {
    void *data;
    size_t bytes;
  } blocks[KILN_CACHED_BLOCKS]; /* Oldest first. */
  int count;
  size_t bytes;
} kiln_block_cache;

struct kiln_device {
  const kiln_backend *backend;
  int ordinal;
  char name[256];
  size_t capacity;      /* Bytes of memory. */
  size_t garbage_limit; /* The most that unreachable arrays should hold. */
  void *scratch; /* KILN_SCRATCH_BYTES, for reading an array that has no room to be stored. */
  kiln_pool pool;
  kiln_block_cache cache;
  uint32_t flags[KILN_FLAG_WORDS];
  int flag_words_used;
};

enum { KILN_SCRATCH_BYTES = 4 << 20 };

static inline size_t kiln_type_size(kiln_type type) {
  return type == KILN_DOUBLE ? sizeof(double) : sizeof(int32_t);
}

/* Each gives the same device every time. A device lives as long as the process. */
kiln_status kiln_cpu_open(kiln_device **device);
kiln_status kiln_cuda_open(int ordinal, kiln_device **device);

#endif
