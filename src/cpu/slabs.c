/* Passes over a tall, narrow matrix. A part is a run of slabs, and how many there are depends on
 * the shape alone, so the threads change no sum. */
#include "core/pool.h"
#include "core/process.h"
#include "cpu/cpu.h"
#include "cpu/tiles.h"

enum { MOST_PARTS = 64, LEAST_PART_SLABS = 16 };

typedef struct {
  kiln_tall_matrix x;
  int64_t parts, slab_size,
      own_size; /* The sizes are in values: a slab, and all that a thread has. */
  double *shared, *own;
  const kiln_gram_task *gram;
  const kiln_slab_product *product;
  kiln_packed_square square;
} slab_pass;

static int64_t rounded_up(int64_t count, int64_t unit) { return kiln_ceil_div(count, unit) * unit; }

static slab_pass pass_over(kiln_tall_matrix x, int64_t sums) {
  const int64_t slab_size = rounded_up(x.columns + 1, KILN_GRAM_TILE) * KILN_SLAB_PITCH;
  const int64_t parts = kiln_ceil_div(x.rows, (int64_t)KILN_SLAB_ROWS * LEAST_PART_SLABS);
  return (slab_pass){.x = x,
                     .parts = kiln_min(parts, MOST_PARTS),
                     .slab_size = slab_size,
                     .own_size = slab_size + sums};
}

static int64_t first_row(const slab_pass *pass, int64_t part) {
  const int64_t slabs = kiln_ceil_div(pass->x.rows, KILN_SLAB_ROWS);
  return kiln_min(slabs * part / pass->parts * KILN_SLAB_ROWS, pass->x.rows);
}

/* Calls `before`, `task` for each part, and `after`, with so many zeros in pass->shared. */
static kiln_status run_pass(kiln_device *device, slab_pass *pass, int64_t shared_size,
                            void (*before)(slab_pass *), kiln_task task,
                            void (*after)(const slab_pass *)) {
  const double values = (double)pass->x.rows * pass->x.columns;
  const int threads = kiln_threads_for(values * (20 + pass->x.columns), pass->parts);
  const size_t bytes =
      (size_t)(threads * pass->own_size + shared_size) * sizeof(double) + KILN_CACHE_LINE;
  char *memory = NULL;
  KILN_TRY(kiln_allocate(device, bytes, (void **)&memory));
  memset(memory, 0, bytes);
  pass->own = kiln_line_aligned(memory);
  pass->shared = pass->own + threads * pass->own_size;
  if (before != NULL) before(pass);
  kiln_parallel(threads, pass->parts, task, pass);
  if (after != NULL) after(pass);
  kiln_release(device, memory, bytes);
  return KILN_OK;
}

static int64_t gram_places(int32_t columns) {
  return kiln_gram_place(0, rounded_up(columns + 1, KILN_GRAM_TILE));
}

static void gram_of_part(void *context, int64_t part, int thread) {
  const slab_pass *pass = context;
  const int64_t places = gram_places(pass->x.columns), end = first_row(pass, part + 1);
  double *slab = pass->own + thread * pass->own_size, *sums = slab + pass->slab_size;
  for (int64_t first = first_row(pass, part); first < end; first += KILN_SLAB_ROWS) {
    const int count = (int)kiln_min(KILN_SLAB_ROWS, end - first);
    kiln_cpu_tiles()->add_slab_gram(pass->gram, first, count, slab, sums);
  }
  for (int64_t at = 0; at < places * KILN_SLAB_LANES; at++) {
    pass->shared[part * places + at / KILN_SLAB_LANES] += sums[at];
    sums[at] = 0;
  }
}

static void add_parts(const slab_pass *pass) {
  const int order = pass->x.columns + 1;
  const int64_t places = gram_places(pass->x.columns);
  for (int column = 0; column < order; column++) {
    for (int row = 0; row <= column; row++) {
      const double *partials = pass->shared + kiln_gram_place(row, column);
      double sum = 0;
      for (int64_t part = 0; part < pass->parts; part++) sum += partials[part * places];
      pass->gram->gram[column * order + row] = pass->gram->gram[row * order + column] = sum;
    }
  }
}

bool kiln_cpu_has_slabs(kiln_device *device) {
  (void)device;
  return true;
}

kiln_status kiln_cpu_weighted_gram(kiln_device *device, const kiln_gram_task *task) {
  const int64_t places = gram_places(task->x.columns);
  slab_pass pass = pass_over(task->x, places * KILN_SLAB_LANES);
  pass.gram = task;
  return run_pass(device, &pass, pass.parts * places, NULL, gram_of_part, add_parts);
}

static void pack_square(slab_pass *pass) {
  const int columns = pass->x.columns;
  kiln_packed_square *square = &pass->square;
  square->values = pass->shared;
  for (int j = 0; j < columns + pass->product->side_count; j++) {
    for (int k = 0; k < columns; k++) {
      const double value = pass->product->square[j * columns + k];
      square->values[k * square->width + j] = value;
      if (value != 0) square->heights[j] = k + 1;
    }
  }
}

static void multiply_part(void *context, int64_t part, int thread) {
  const slab_pass *pass = context;
  const int64_t end = first_row(pass, part + 1);
  for (int64_t first = first_row(pass, part); first < end; first += KILN_SLAB_ROWS) {
    const int count = (int)kiln_min(KILN_SLAB_ROWS, end - first);
    kiln_cpu_tiles()->multiply_slab(pass->product, &pass->square, first, count,
                                    pass->own + thread * pass->own_size);
  }
}

kiln_status kiln_cpu_multiply_slabs(kiln_device *device, const kiln_slab_product *task) {
  slab_pass pass = pass_over(task->x, 0);
  pass.product = task;
  const int64_t width = rounded_up(task->x.columns + task->side_count, kiln_cpu_tiles()->columns);
  pass.square.width = (int)width;
  return run_pass(device, &pass, width * task->x.columns, pack_square, multiply_part, NULL);
}
