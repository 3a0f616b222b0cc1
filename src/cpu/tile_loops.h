/* Defines KILN_TILES, the loops of tiles.h for one instruction set. */
#include "cpu/tiles.h"
#include "cpu/vectors.h"

#include "cpu/comoment_loops.h"
#include "cpu/kendall_loops.h"

const kiln_tiles KILN_TILES = {
    .rows = KILN_TILE_ROWS,
    .columns = KILN_ACROSS,
    .deviate = deviate,
    .share_gaps = share_gaps,
    .add_comoments = add_comoments,
    .kendall = kendall,
};
