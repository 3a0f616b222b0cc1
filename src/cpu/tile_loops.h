/* Defines KILN_TILES, the loops of tiles.h for one instruction set. */
#include "cpu/slab_loops.h"
#include "cpu/tiles.h"
#include "cpu/vectors.h"

#include "cpu/centre_loops.h"
#include "cpu/comoment_loops.h"
#include "cpu/distance_loops.h"
#include "cpu/kendall_loops.h"
#include "cpu/merge_loops.h"

const kiln_tiles KILN_TILES = {
    .rows = KILN_TILE_ROWS,
    .columns = KILN_ACROSS,
    .add_slab_gram = add_slab_gram,
    .multiply_slab = multiply_slab,
    .distances = &distance_loops,
    .copy_distances = copy_distances,
    .search_row = search_row,
    .link_rows = link_rows,
    .seek_centres = seek_centres,
    .deviate = deviate,
    .share_gaps = share_gaps,
    .add_comoments = add_comoments,
    .kendall = kendall,
};
