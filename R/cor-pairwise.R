# use = "pairwise.complete.obs", where each pair of columns has rows of its own.

# Marks among the results, until they are settled. Neither is a correlation, and a covariance that
# does overflow is only computed twice.
no_spread_mark <- Inf
doubt_mark <- -Inf

pairwise_association <- function(x, y, method, is_cor) {
  result <- if (method == "kendall") {
    pairwise_kendall(x, y)
  } else if (!is.null(y) && ncol(x) == 1L && ncol(y) == 1L) {
    on_common_rows(x, y, if (method == "spearman") paired_spearman else pearson_of_pairs(is_cor))
  } else if (method == "spearman") {
    pairwise_spearman(x, y)
  } else {
    pairwise_pearson(x, y, is_cor)
  }
  if (!is_cor || extremes(result)[2L] < no_spread_mark) {
    return(result)
  }
  warn_of_no_spread()
  apply_op("replace_where", result == no_spread_mark, NA_real_, result, like = result)
}

# Correlations from sums over each pair's common rows, of which there are `counts`.
pair_correlations <- function(products, left_squares, right_squares, counts) {
  # abs(), since a sum that has cancelled may be negative. Such a pair is redone.
  r <- snap_to_one(products / (sqrt(abs(left_squares)) * sqrt(abs(right_squares))))
  is_flat <- left_squares == 0 | right_squares == 0
  select_values(
    counts < 2,
    NA_real_,
    apply_op("replace_where", is_flat, no_spread_mark, r, like = r)
  )
}

pairwise_pearson <- function(x, y, is_cor) {
  left <- present_moments(x)
  right <- if (is.null(y)) left else present_moments(y)
  result <- by_panels(x, y, function(left_run, right_run) {
    masked_pearson(
      moments_in(left, left_run),
      if (!is.null(right_run)) moments_in(right, right_run),
      is_cor
    )
  })
  if (is_cor && is.null(y)) {
    # A column's products and its squares come from different kernels, which round apart.
    is_one <- compare_indices(pair_extents(x, y), `==`) & is.finite(result)
    result <- apply_op("replace_where", is_one, 1, result, like = result)
  }
  result <- stored(result)
  redo_pairs(result, result == doubt_mark, x, y, pearson_of_pairs(is_cor))
}

# The `centres` of the values that are present, and which columns are `constant`. Unless all are
# ordinary, also the `units` in which to take deviations.
present_moments <- function(x) {
  moments <- moments_of(x)
  if (are_ordinary(moments, FALSE)) {
    return(list(values = x, centres = moments$centres, constant = recycle_values(FALSE, ncol(x))))
  }
  moments <- rescaled_moments(x)
  list(
    values = x,
    centres = moments$origins + moments$centres * moments$units,
    units = moments$units,
    constant = is_constant_column(moments$limits)
  )
}

# The same for a run of the columns.
moments_in <- function(moments, run) {
  c(
    list(values = columns_in(moments$values, run)),
    lapply(moments[names(moments) != "values"], view_values, run[2L], 1, run[1L])
  )
}

# All pairs by products, about the means of the whole columns. A pair is left in doubt if moving to
# the means of its common rows cancels more than five bits, or if its squares may have underflowed.
masked_pearson <- function(left, right, is_cor) {
  extents <- pair_extents(left$values, right$values)
  sums <- masked_sums(left, right)
  if (is.null(right)) {
    sums$right <- transposed_values(sums$left, extents)
    sums$right_squares <- transposed_values(sums$left_squares, extents)
    right <- left
  }
  counts <- sums$counts
  products <- sums$products - sums$left * sums$right / counts
  left_squares <- sums$left_squares - sums$left^2 / counts
  right_squares <- sums$right_squares - sums$right^2 / counts
  result <- if (is_cor) {
    pair_correlations(products, left_squares, right_squares, counts)
  } else {
    select_values(counts < 2, NA_real_, in_own_units(products / (counts - 1), left, right))
  }
  is_kept <- function(centred, squares, moments, side) {
    centred > squares / 32 + 2^-800 | along_side(moments$constant, extents, side)
  }
  is_sure <- counts < 2 |
    is_kept(left_squares, sums$left_squares, left, 1L) &
      is_kept(right_squares, sums$right_squares, right, 2L)
  apply_op("replace_where", is_sure, result, doubt_mark, like = result)
}

# Over each pair's common rows: their number, and the sums of deviations, squares and products.
masked_sums <- function(left, right) {
  cells <- as.double(length(left$values)) + length(right$values)
  rows <- nrow(left$values)
  # Short blocks would spend their time in adding up.
  blocks <- even_runs(rows, max(512, values_per_block(cells) / cells * rows))
  sum_over(blocks, function(block) {
    a <- masked_terms(left, block)
    b <- if (!is.null(right)) masked_terms(right, block)
    on.exit(do.call(discard, c(a, b)))
    sums <- list(
      counts = column_products(a$present, b$present),
      products = column_products(a$deviations, b$deviations),
      left = column_products(a$deviations, (b %||% a)$present),
      left_squares = column_products(a$squares, (b %||% a)$present)
    )
    if (!is.null(b)) {
      sums$right <- column_products(a$present, b$deviations)
      sums$right_squares <- column_products(a$present, b$squares)
    }
    sums
  })
}

masked_terms <- function(moments, block) {
  moments$values <- row_range(moments$values, block)
  on.exit(discard(moments$values))
  deviations <- deviations_of(moments)
  if (!is.null(moments$units)) {
    deviations <- deviations * along_side(1 / moments$units, dim(deviations), 2L)
  }
  is_missing <- is.na(moments$values)
  deviations <- select_values(is_missing, 0, deviations)
  list(present = 1 - is_missing, deviations = deviations, squares = deviations^2)
}

pearson_of_pairs <- function(is_cor) function(a, b) paired_pearson(a, b, is_cor)

# Of each column of `a` with the same column of `b`, about their own means.
paired_pearson <- function(a, b, is_cor) {
  left <- rescaled_moments(a)
  right <- rescaled_moments(b)
  counts <- reduce_lanes(!is.na(a), "sum", ncol(a))
  products <- deviations_of(left) * deviations_of(right)
  found <- reduce_lanes(products, "sum", ncol(a), na.rm = TRUE) / (counts - 1)
  left_infinite <- has_infinite_value(left$limits)
  right_infinite <- has_infinite_value(right$limits)
  found <- select_values(left_infinite | right_infinite, NaN, found)
  if (!is_cor) {
    return(select_values(counts < 2, NA_real_, times_units(found, left$units, right$units)))
  }
  pair_correlations(
    found,
    select_values(left_infinite, 1, left$spreads^2),
    select_values(right_infinite, 1, right$spreads^2),
    counts
  )
}

# Only a pair with a missing value needs ranks of its own.
pairwise_spearman <- function(x, y) {
  left <- centred_ranks(x)
  right <- if (!is.null(y)) centred_ranks(y)
  squares_of <- function(ranks) reduce_lanes(ranks^2, "sum", ncol(ranks))
  left_squares <- squares_of(left)
  right_squares <- if (is.null(y)) left_squares else squares_of(right)
  products <- column_products(left, right)
  counts <- recycle_values(nrow(x), length(products))
  result <- for_each_pair(left_squares, right_squares, function(a, b) {
    pair_correlations(products, a, b, counts)
  })
  marked <- for_each_pair(is.na(left_squares), is.na(right_squares), `|`)
  redo_pairs(result, marked, left, right, paired_spearman)
}

centred_ranks <- function(x) column_ranks(x) - (nrow(x) + 1) / 2

paired_spearman <- function(a, b) {
  sums <- function(values) reduce_lanes(values, "sum", ncol(a), na.rm = TRUE)
  a <- column_ranks(a)
  b <- column_ranks(b)
  counts <- sums(!is.na(a))
  centres <- along_side((counts + 1) / 2, dim(a), 2L)
  pair_correlations(
    sums((a - centres) * (b - centres)),
    sums((a - centres)^2),
    sums((b - centres)^2),
    counts
  )
}
