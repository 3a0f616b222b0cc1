# Kendall's tau-b. The score of two columns is how many pairs of rows they put in the same order,
# less how many in opposite orders. All that is added up is whole, so both routes are exact.

kendall <- function(x, y, is_cor, is_pairwise) {
  x <- column_ranks(x, "min")
  y <- if (!is.null(y)) column_ranks(y, "min")
  # A value has one less than its rank below it.
  untied_of <- function(ranks) reduce_lanes(ranks - 1, "sum", ncol(ranks))
  left <- untied_of(x)
  right <- if (is.null(y)) left else untied_of(y)
  scores <- if (prefers_signs(x, y, products = 1)) {
    scores_by_signs(x, y)
  } else {
    scores_by_sorting(x, y, left, right)
  }
  # stats counts each pair of rows both ways round.
  result <- if (is_cor) snap_to_one(scores / sqrt(for_each_pair(left, right, `*`))) else 2 * scores
  if (isTRUE(all(left > 0) && (is.null(y) || all(right > 0)))) {
    return(result)
  }
  flaws <- function(untied) {
    list(missing = is.na(untied), infinite = FALSE, constant = !is.na(untied) & untied == 0)
  }
  mark_flawed_columns(result, flaws(left), if (!is.null(y)) flaws(right), is_cor, is_pairwise)
}

pairwise_kendall <- function(x, y) {
  x <- column_ranks(x, "min")
  y <- if (!is.null(y)) column_ranks(y, "min")
  if (prefers_signs(x, y, products = 3)) {
    return(by_sign_panels(x, y, pairwise_tau_by_signs))
  }
  count <- prod(pair_extents(x, y))
  redo_sorted(recycle_values(0, count), recycle_values(TRUE, count), x, y, function(a, b) {
    found <- paired_scores(a, b)
    pair_correlations(
      found$scores,
      found$left,
      found$right,
      reduce_lanes(!is.na(a), "sum", ncol(a))
    )
  })
}

# Costs are in the time to make one sign. A product's term takes about a hundredth of that, and a
# level of count_inversions() about three for each value, after a fixed cost.
prefers_signs <- function(x, y, products) {
  rows <- as.double(nrow(x))
  pairs <- prod(pair_extents(x, y)) / if (is.null(y)) 2 else 1
  by_signs <- rows^2 / 2 * products * (count_columns(x, y) + pairs / 100)
  by_sorting <- (log2(rows) + 8) * (3 * rows * pairs + 3e4)
  by_signs < by_sorting
}

count_columns <- function(x, y) ncol(x) + if (is.null(y)) 0 else as.double(ncol(y))

# By products of signs: for short columns, or many.

by_sign_panels <- function(x, y, compute) {
  by_panels(x, y, function(left, right) {
    compute(columns_in(x, left), if (!is.null(right)) columns_in(y %||% x, right))
  })
}

scores_by_signs <- function(x, y) {
  by_sign_panels(x, y, function(a, b) {
    sum_over_signs(a, b, function(left, right) list(column_products(left, right)))[[1L]]
  })
}

pairwise_tau_by_signs <- function(x, y) {
  terms_of <- function(signs) {
    known <- select_values(is.na(signs), 0, signs)
    list(signs = known, untied = abs(known), present = 1 - is.na(signs))
  }
  sums <- sum_over_signs(x, y, function(left, right) {
    a <- terms_of(left)
    b <- if (!is.null(right)) terms_of(right)
    on.exit(do.call(discard, c(a, b)))
    c(
      list(scores = column_products(a$signs, b$signs)),
      list(left = column_products(a$untied, (b %||% a)$present)),
      if (!is.null(b)) list(right = column_products(a$present, b$untied))
    )
  })
  right <- sums$right %||% transposed_values(sums$left, pair_extents(x, y))
  counts <- prepared_products(x, y, function(ranks) 1 - is.na(ranks))
  pair_correlations(sums$scores, sums$left, right, counts)
}

# Adds up compute(signs of `x`, signs of `y`) over blocks that hold each pair of rows once.
sum_over_signs <- function(x, y, compute) {
  rows <- nrow(x)
  twice <- function(ranks) with_attributes(join_values(list(ranks, ranks), ncol(ranks)))
  left_twice <- twice(x)
  right_twice <- if (!is.null(y)) twice(y)
  most <- max(1024, values_per_block(length(x)) / count_columns(x, y))
  sum_over(shift_blocks(rows, most), function(block) {
    left <- shifted_signs(left_twice, rows, block)
    right <- if (!is.null(y)) shifted_signs(right_twice, rows, block)
    on.exit(discard(left, right))
    compute(left, right)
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

# By sorting, in n log n for each pair: for long columns.

# `left` and `right` count each column's untied pairs of rows, which is its score with itself.
scores_by_sorting <- function(x, y, left, right) {
  extents <- pair_extents(x, y)
  marked <- for_each_pair(left, right, function(a, b) a > 0 & b > 0)
  known <- recycle_values(0, prod(extents))
  if (is.null(y)) {
    marked <- marked & compare_indices(extents, `!=`)
    known <- with_attributes(diagonal_matrix(left, extents))
  }
  redo_sorted(known, marked, x, y, function(a, b) paired_scores(a, b)$scores)
}

redo_sorted <- function(result, marked, x, y, compute) {
  redo_pairs(result, marked, with_even_halves(x), if (!is.null(y)) with_even_halves(y), compute)
}

# count_inversions() halves a lane until it has at most this many values.
shortest_halved <- 8

# Adds missing rows, so that those halves are equal.
with_even_halves <- function(ranks) {
  unit <- 2^max(0, ceiling(log2(nrow(ranks) / shortest_halved)))
  rows <- ceiling(nrow(ranks) / unit) * unit
  check_extents(rows)
  padding <- recycle_values(NA_integer_, (rows - nrow(ranks)) * ncol(ranks))
  with_attributes(join_values(list(ranks, padding), ncol(ranks)), dim = c(rows, ncol(ranks)))
}

# list(scores, left, right) for each column of `a` with the same column of `b`. The last two count
# the pairs of rows that are not tied. Missing rows sort last, and so are in no inversion.
paired_scores <- function(a, b) {
  lanes <- ncol(a)
  by_both <- order_by_keys(list(with_attributes(a), with_attributes(b)), lanes, FALSE, TRUE)
  a <- stored(gather_in_lanes(a, by_both, lanes))
  b <- stored(gather_in_lanes(b, by_both, lanes))
  by_b <- order_lanes(b, lanes)
  is_present <- !is.na(a)
  places <- along_side(as.integer(zero_based(length(a) / lanes)), c(length(a) / lanes, lanes), 1L)
  # A value differs from all those before its run.
  count_untied <- function(starts) {
    reduce_lanes(scan_lanes(starts * places, "cummax", lanes) * is_present, "sum", lanes)
  }
  left <- count_untied(starts_run(a))
  right <- count_untied(starts_run(gather_in_lanes(b, by_b, lanes)))
  either <- count_untied(starts_run(a) | starts_run(b))
  list(
    scores = left + right - either - 2 * count_inversions(by_b, lanes),
    left = left,
    right = right
  )
}

# Each lane is a permutation of 1 to a length that with_even_halves() gives. Gives up `values`.
#
# A level has groups, each a permutation of 1 to `size`. It counts the inversions between a group's
# low and high values. Then it moves a lane's low values, in order, before its high ones, which
# makes each half a group of the next level.
count_inversions <- function(values, lanes) {
  count <- length(values)
  span <- count / lanes
  places <- zero_based(count) + 1
  middles <- along_side(zero_based(lanes) * span + span / 2, c(span, lanes), 2L)
  inversions <- 0
  size <- span
  while (size > shortest_halved) {
    half <- as.integer(size / 2)
    groups <- span / size
    is_high <- values > half
    highs <- scan_lanes(is_high, "cumsum", lanes)
    # The running count also holds the earlier groups' high values, and rises at this group's own.
    surplus <- groups * half * ((groups - 1) * half + (half + 1) / 2)
    inversions <- inversions + (reduce_lanes(highs, "sum", lanes) - surplus)
    high_places <- middles + highs
    low_places <- places - highs
    targets <- select_values(is_high, high_places, low_places)
    excess <- is_high * half
    lowered <- values - excess
    moved <- assign_values(recycle_values(0L, count), targets, lowered, may_repeat = FALSE)
    discard(values, is_high, highs, high_places, low_places, targets, excess, lowered)
    values <- moved
    size <- size / 2
  }
  inversions + inversions_in_groups(values, size, lanes)
}

inversions_in_groups <- function(values, size, lanes) {
  groups <- length(values) / size
  nth <- lapply(seq_len(size) - 1, function(offset) view_values(values, groups, size, offset))
  found <- 0
  for (later in seq_len(size)[-1L]) {
    for (earlier in seq_len(later - 1L)) {
      found <- found + (nth[[earlier]] > nth[[later]])
    }
  }
  reduce_lanes(found, "sum", lanes)
}
