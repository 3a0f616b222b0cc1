#include "cpu/cpu.h"

static kiln_status wait_for_nothing(kiln_device *device) {
  (void)device;
  return KILN_OK;
}

static void trim_nothing(kiln_device *device) { (void)device; }

static const kiln_backend cpu_backend = {
    .name = "cpu",
    .survives_fork = true,
    .least_cached = 64 << 10,
    .allocate = kiln_cpu_allocate,
    .release = kiln_cpu_release,
    .trim = trim_nothing,
    .upload = kiln_cpu_copy,
    .download = kiln_cpu_copy,
    .store = kiln_cpu_store,
    .reduce = kiln_cpu_reduce,
    .multiply = kiln_cpu_multiply,
    .factor_lu = kiln_cpu_factor_lu,
    .cholesky = kiln_cpu_cholesky,
    .solve_triangle = kiln_cpu_solve_triangle,
    .invert_cholesky = kiln_cpu_invert_cholesky,
    .qr = &kiln_cpu_qr,
    .has_slabs = kiln_cpu_has_slabs,
    .weighted_gram = kiln_cpu_weighted_gram,
    .multiply_slabs = kiln_cpu_multiply_slabs,
    .decompose = kiln_cpu_decompose,
    .batch = kiln_cpu_batch,
    .comoments = kiln_cpu_comoments,
    .granger = kiln_cpu_granger,
    .weigh_by_splines = kiln_cpu_weigh_by_splines,
    .scatter = kiln_cpu_scatter,
    .count_marks = kiln_cpu_count_marks,
    .place_marks = kiln_cpu_place_marks,
    .sort = kiln_cpu_sort,
    .rank = kiln_cpu_rank,
    .search = kiln_cpu_search,
    .match = kiln_cpu_match,
    .quantiles = kiln_cpu_quantiles,
    .histogram = kiln_cpu_histogram,
    .seek_centres = kiln_cpu_seek_centres,
    .tally_centres = kiln_cpu_tally_centres,
    .on_columns = kiln_cpu_on_columns,
    .distances = kiln_cpu_distances,
    .neighbours = kiln_cpu_neighbours,
    .scan = kiln_cpu_scan,
    .total_groups = kiln_cpu_total_groups,
    .most_mixed_in_scan = INT32_MAX,
    .most_mixed_in_totals = INT32_MAX,
    .multiply_sparse = kiln_cpu_multiply_sparse,
    .transpose_sparse = kiln_cpu_transpose_sparse,
    .convolve = kiln_cpu_convolve,
    .recur = kiln_cpu_recur,
    .ample_series = 16,
    .agglomerate = kiln_cpu_agglomerate,
    .wait = wait_for_nothing,
};

kiln_status kiln_cpu_open(kiln_device **device) {
  static double scratch[KILN_SCRATCH_BYTES / sizeof(double)];
  static kiln_device cpu = {.backend = &cpu_backend, .name = "the CPU", .scratch = scratch};
  if (cpu.capacity == 0) {
    cpu.capacity = kiln_cpu_capacity();
    cpu.garbage_limit = cpu.capacity / 16; /* R and other programs need this memory too. */
  }
  *device = &cpu;
  return KILN_OK;
}
