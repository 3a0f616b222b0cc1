# Kendall's tau-b. The score of two columns is how many pairs of rows they put in the same order,
# less how many in opposite orders. All that is added up is whole, so both routes are exact.
# The one for long columns is compare_ranks().

# `x` and `y` are from whole_ranks().
kendall <- function(x, y, is_cor, is_pairwise) {
  side_of <- function(ranks) {
    # A value has one less than its rank below it.
    below <- ranks - 1
    on.exit(discard(below))
    untied <- reduce_lanes(below, "sum", ncol(ranks))
    flaws <- if (!isTRUE(all(untied > 0))) {
      list(missing = is.na(untied), infinite = FALSE, constant = !is.na(untied) & untied == 0)
    }
    list(count = ncol(ranks), factors = if (is_cor) 1 / sqrt(untied), flaws = flaws)
  }
  left <- side_of(x)
  right <- if (!is.null(y)) side_of(y)
  scores <- if (prefers_signs(x, y)) {
    scores_by_signs(x, y)
  } else {
    compare_ranks("kendall", x, y, FALSE)$result
  }
  # stats counts each pair of rows both ways round.
  finish_products(scores, left, right, nrow(x), is_cor, is_pairwise, divisor = 0.5)
}

# Costs are in the time of a product's term.
prefers_signs <- function(x, y) {
  rows <- as.double(nrow(x))
  pairs <- prod(pair_extents(x, y)) / if (is.null(y)) 2 else 1
  costs <- if (is_on_cpu()) c(sign = 100, row = 200) else c(sign = 2500, row = 1500)
  rows / 2 * (costs[["sign"]] * count_columns(x, y) + pairs) < costs[["row"]] * pairs
}

# For short columns, and many: products of signs, over blocks that hold each pair of rows once.
scores_by_signs <- function(x, y) {
  rows <- nrow(x)
  twice <- function(ranks) with_attributes(join_values(list(ranks, ranks), ncol(ranks)))
  left <- twice(x)
  right <- if (!is.null(y)) twice(y)
  on.exit(discard(left, right))
  budget <- values_per_block(rows * count_columns(x, y) + prod(pair_extents(x, y)))
  sum_of_products(shift_blocks(rows, budget / count_columns(x, y)), function(block) {
    lapply(without_null(left, right), shifted_signs, rows, block)
  })
}

# Around a circle, each row meets those up to half way on. Only half of the rows take the shift that
# goes exactly half way. A block is c(rows taken, shifts skipped, shifts), with `most` pairs or so.
shift_blocks <- function(rows, most) {
  full <- (rows - 1) %/% 2
  blocks <- if (full > 0) lapply(even_runs(full, most / rows), function(run) c(rows, run))
  c(blocks, if (rows %% 2 == 0) list(c(rows / 2, full, 1)))
}

# `twice` has each column's ranks two times over.
shifted_signs <- function(twice, rows, block) {
  extents <- c(block[1L], block[3L], length(twice) / (2 * rows))
  later <- view_values(twice, extents, c(1, 1, 2 * rows), block[2L] + 1)
  earlier <- view_values(twice, extents, c(1, 0, 2 * rows))
  with_attributes(sign(later - earlier), dim = as.integer(c(prod(extents[1:2]), extents[3L])))
}
