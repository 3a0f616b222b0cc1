# use = "pairwise.complete.obs", where each pair of columns has rows of its own.

pairwise_association <- function(x, y, method, is_cor) {
  if (method == "pearson") {
    return(pairwise_pearson(x, y, is_cor))
  }
  x <- whole_ranks(x)
  y <- whole_ranks(y)
  on.exit(discard(x, y))
  found <- compare_ranks(method, x, y, TRUE)
  if (found$has_flat) {
    warn_of_no_spread()
  }
  found$result
}

# Sums are taken about the centres of whole columns. A pair is left in doubt if moving to the means
# of its common rows cancels more than five bits, or if its squares may be out of range.
pairwise_pearson <- function(x, y, is_cor) {
  side_of <- function(z) if (!is.null(z)) rough_centring(z, TRUE) %||% careful_centring(z)
  job <- comoment_job("pearson", side_of(x), side_of(y), nrow(x), is_cor)
  found <- compare_pairs(job, comoment_tile, 1)
  has_flat_doubt <- found$has_doubt && redo_doubts(found$result, x, y, is_cor)
  if (found$has_flat || has_flat_doubt) {
    warn_of_no_spread()
  }
  found$result
}

careful_centring <- function(x) {
  moments <- rescaled_moments(sample_of(x))
  is_constant <- is_constant_column(moments$limits)
  centres <- moments$origins / moments$units + moments$centres
  list(
    count = ncol(x),
    values = x,
    centres = select_values(is.finite(centres) & !is_constant, centres, 0),
    factors = select_values(is_constant, 0, 1 / moments$units)
  )
}

# Overwrites the doubts in `result`. Gives whether any of those pairs has no correlation for lack of
# spread.
redo_doubts <- function(result, x, y, is_cor) {
  height <- as.double(ncol(x))
  budget <- values_per_block(nrow(x) * count_columns(x, y) + length(result))
  has_flat <- FALSE
  redo <- function(cells) {
    left <- cells %% height
    right <- cells %/% height
    found <- paired_pearson(x, left, y %||% x, right, is_cor)
    has_flat <<- has_flat || found$has_flat
    overwrite(result, cells + 1, found$values)
    if (is.null(y)) {
      overwrite(result, left * height + right + 1, found$values)
    }
  }
  upper <- function(cells) gather_values(cells, which_values(cells %% height <= cells %/% height))
  each_doubt(result, budget, budget / nrow(x), redo, if (is.null(y)) upper else identity)
  has_flat
}

# list(values, has_flat) for each `left` column of `x` with that `right` column of `y`, about their
# own means. Each pair has two common rows or more.
paired_pearson <- function(x, left, y, right, is_cor) {
  count <- length(left)
  pairs <- list(stored(columns_at(x, left)), stored(columns_at(y, right)))
  on.exit(do.call(discard, pairs))
  gaps <- function() is.na(pairs[[1L]]) | is.na(pairs[[2L]])
  common <- function(values) {
    where_common <- function(z) apply_op("replace_where", gaps(), NA, z, like = z)
    rescaled_moments(transformed(sample_of(values), where_common))
  }
  a <- common(pairs[[1L]])
  b <- common(pairs[[2L]])
  counts <- reduce_lanes(!gaps(), "sum", count)
  sums <- reduce_lanes(deviations_of(a) * deviations_of(b), "sum", count, na.rm = TRUE)
  is_infinite <- has_infinite_value(a$limits) | has_infinite_value(b$limits)
  covariances <- select_values(is_infinite, NaN, sums / (counts - 1))
  if (!is_cor) {
    # The units' own product could overflow.
    values <- covariances * pmin(a$units, b$units) * pmax(a$units, b$units)
    return(list(values = values, has_flat = FALSE))
  }
  r <- covariances / (a$spreads * b$spreads)
  r <- apply_op("replace_where", abs(r) >= 1 - 4 * .Machine$double.eps, sign(r), r, like = r)
  is_flat <- is_constant_column(a$limits) | is_constant_column(b$limits)
  list(values = select_values(is_flat, NA_real_, r), has_flat = any(is_flat))
}
