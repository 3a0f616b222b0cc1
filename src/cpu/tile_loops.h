/* Defines KILN_TILES, the loops of tiles.h for one instruction set. */
#include "cpu/tiles.h"
#include "cpu/vectors.h"

#include "cpu/centre_loops.h"

const kiln_tiles KILN_TILES = {
    .rows = KILN_TILE_ROWS,
    .columns = KILN_ACROSS,
    .seek_centres = seek_centres,
};
