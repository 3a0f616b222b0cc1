/* Kendall's score by one sweep. Rows come in the order of one column, and a tally of the other
 * column's ranks so far tells each row how many lie below it and above.
 *
 * The tally is a tree whose nodes have KILN_FAN children. A node holds, for each child, how many
 * ranks lie in the children before it. So a count is one load a level, and a new rank one vector
 * sum a level. A leaf counts the rank itself too, which gives its ties. */
#include "core/comoment_tasks.h"

typedef int32_t tally_part __attribute__((vector_size(KILN_WIDTH * sizeof(double))));

KILN_INLINE void count_from(int32_t *node, uint32_t child) {
  static const int32_t steps[2 * KILN_FAN] = {
      [KILN_FAN] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
#pragma GCC unroll 4
  for (size_t at = 0; at < KILN_FAN; at += sizeof(tally_part) / sizeof(int32_t)) {
    tally_part counts, step;
    memcpy(&counts, node + at, sizeof counts);
    memcpy(&step, steps + KILN_FAN - child + at, sizeof step);
    counts += step;
    memcpy(node + at, &counts, sizeof counts);
  }
}

KILN_INLINE int32_t below_in_leaf(const int32_t *leaves, uint32_t rank) {
  const uint32_t has_lower = rank % KILN_FAN != 0;
  return leaves[rank - has_lower] & -(int32_t)has_lower;
}

typedef struct {
  int32_t *levels[8];
  int depth;
} rank_tally;

KILN_INLINE void add_rank(const rank_tally *tally, uint32_t rank) {
  count_from(tally->levels[0] + (rank - rank % KILN_FAN), rank % KILN_FAN);
  for (int level = 1; level < tally->depth; level++) {
    rank /= KILN_FAN;
    count_from(tally->levels[level] + (rank - rank % KILN_FAN), rank % KILN_FAN + 1);
  }
}

KILN_INLINE int32_t listed_row(int32_t entry) { return entry < 0 ? ~entry : entry; }

static double kendall(const kiln_comoment_task *task, const int32_t *ranks, const int32_t *order,
                      int64_t count, int32_t *zeros) {
  rank_tally tally = {{zeros}, 1};
  for (int64_t size = task->rows; size > KILN_FAN; tally.depth++) {
    size = (size + KILN_FAN - 1) / KILN_FAN;
    tally.levels[tally.depth] = tally.levels[tally.depth - 1] + size * KILN_FAN;
  }
  const int32_t *leaves = zeros;
  int64_t rows = 0, score = 0, left_ties = 0, right_untied = 0;
  for (int64_t first = 0, end = 0; first < count; first = end) {
    /* Rows that the order ties are all scored before any is tallied. */
    do {
      const int32_t given = ranks[listed_row(order[end++])];
      if (given == KILN_NA_INT) continue;
      uint32_t rank = (uint32_t)given - 1;
      int64_t below = below_in_leaf(leaves, rank);
      const int64_t tied = leaves[rank] - below;
      for (int level = 1; level < tally.depth; level++) {
        rank /= KILN_FAN;
        below += tally.levels[level][rank];
      }
      score += below - (rows - below - tied);
      right_untied += rows;
    } while (end < count && order[end] >= 0);
    for (int64_t at = first; at < end; at++) {
      const int32_t given = ranks[listed_row(order[at])];
      if (given == KILN_NA_INT) continue;
      const uint32_t rank = (uint32_t)given - 1;
      left_ties += leaves[rank] - below_in_leaf(leaves, rank);
      add_rank(&tally, rank);
      rows++;
    }
  }
  const int64_t left_untied = rows * (rows - 1) / 2 - left_ties;
  return kiln_rank_result(task, rows, (double)score, (double)left_untied, (double)right_untied);
}
