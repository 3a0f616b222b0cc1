/* The store pass. It walks the elements as a matrix, in tiles: long single columns as a rule, and
 * several short ones side by side when that makes a transposed input's cache lines last. */
#include "cpu/cpu.h"
#include "cpu/interpreter.h"

enum { PLAIN_ROWS = 16 * KILN_BLOCK, TILE_COLUMNS = 64 };

typedef struct {
  const kiln_store_pass *pass;
  int64_t rows, tile_rows, tile_columns, tiles_down;
} tiling;

static void store_block(const kiln_store_pass *pass, int64_t at, int count, kiln_worker *worker) {
  if (pass->type == KILN_DOUBLE) {
    (void)kiln_run_block(worker, pass->first + at, count, (double *)pass->out + at);
  } else {
    const double *values = kiln_run_block(worker, pass->first + at, count, NULL);
    worker->simd->narrow((int32_t *)pass->out + at, values, count);
  }
}

static void store_tile(const void *context, int64_t tile, kiln_worker *worker) {
  const tiling *tiles = context;
  const int64_t top = tile % tiles->tiles_down * tiles->tile_rows;
  const int64_t bottom = kiln_min(top + tiles->tile_rows, tiles->rows);
  const int64_t left = tile / tiles->tiles_down * tiles->tile_columns;
  for (int64_t column = left; column < left + tiles->tile_columns; column++) {
    const int64_t end = kiln_min(column * tiles->rows + bottom, tiles->pass->count);
    for (int64_t at = column * tiles->rows + top; at < end; at += KILN_BLOCK) {
      store_block(tiles->pass, at, (int)kiln_min(KILN_BLOCK, end - at), worker);
    }
  }
}

kiln_status kiln_cpu_store(kiln_device *device, const kiln_program *program,
                           const kiln_store_pass *pass, int flag_word) {
  tiling tiles = {pass, PLAIN_ROWS, PLAIN_ROWS, 1, 1};
  if (program->transposed_rows > KILN_BLOCK) {
    const int64_t rows = program->transposed_rows;
    tiles = (tiling){pass, rows, KILN_BLOCK, TILE_COLUMNS, kiln_ceil_div(rows, KILN_BLOCK)};
  }
  const int64_t tiles_across = kiln_ceil_div(pass->count, tiles.rows * tiles.tile_columns);
  return kiln_run_tasks(program, pass->count, tiles.tiles_down * tiles_across, store_tile, &tiles,
                        &device->flags[flag_word]);
}
