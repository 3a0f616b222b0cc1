# cov.wt(), cov2cor() and mahalanobis().

cov.wt <- mask(
  "cov.wt",
  "stats",
  bquote(.(gpu_among("x")) || is_sparse(x) || !missing(wt) && .(gpu_among("wt"))),
  quote(device_cov_wt()),
  optional = "wt"
)

device_cov_wt <- function(x, wt, cor, center, method) {
  data <- frame_as_matrix(x)
  has_weights <- !missing(wt)
  chosen <- chosen_from(method, c("unbiased", "ML"))
  has_path <- is_full_matrix(data) && is_flag(cor) && !is.null(chosen)
  if (!has_path || !is_centring(center) || has_weights && !are_finite_weights(wt)) {
    given <- c(
      list(x),
      if (has_weights) list(wt),
      list(cor = cor, center = center, method = method)
    )
    return(cov_wt_on_host(given))
  }
  values <- as_observations(data)
  if (!is_all_finite(values)) {
    stop_in_stats_words("argument", "'x' must contain finite values only")
  }
  rows <- nrow(values)
  shares <- if (has_weights) shares_of(wt, rows) else 1 / rows
  if (isTRUE(center)) {
    center <- with_attributes(
      reduce_lanes(values * shares, "sum", ncol(data)),
      names = colnames(data)
    )
  } else if (!isFALSE(center) && length(center) != ncol(data)) {
    stop_in_stats_words("shape", "length of 'center' must equal the number of columns in 'x'")
  }
  divisor <- if (chosen == "ML") 1 else 1 - if (has_weights) sum(shares * shares) else 1 / rows
  products <- weighted_products(values, recycle_values(shares, rows), center, divisor)
  labelled <- function(result) {
    labels <- dense_labels(rep(side_labels(data, 2L), 2L))
    with_attributes(result, dim = pair_extents(values, NULL), dimnames = labels)
  }
  c(
    list(cov = labelled(products), center = if (isFALSE(center)) 0 else center, n.obs = rows),
    if (has_weights) list(wt = with_attributes(shares, names = names(wt))),
    if (cor) list(cor = labelled(scaled_by_diagonal(products, ncol(data))))
  )
}

weighted_products <- function(x, shares, center, divisor) {
  products <- sum_of_products(row_blocks(dim(x)), function(block) {
    roots <- stored(sqrt(view_values(shares, block[2L], 1, block[1L])))
    on.exit(discard(roots))
    list(about_centre(row_range(x, block), center) * roots)
  })
  finish_products(products, list(count = ncol(x)), NULL, nrow(x), FALSE, FALSE, divisor)
}

cov_wt_on_host <- function(arguments) {
  found <- fit_on_host("cov.wt", arguments)
  is_array <- names(found) %among% c("cov", "wt", "cor")
  found[is_array] <- lapply(found[is_array], gpu)
  found
}

is_bare_vector <- function(x) {
  is_operand(x) && all(names(attributes(without_class(without_float(x)))) == "names")
}

is_centring <- function(center) is_flag(center) || is_bare_vector(center) && !is.logical(center)

are_finite_weights <- function(wt) is_bare_vector(wt) && is_all_finite(wt)

shares_of <- function(wt, rows) {
  if (length(wt) != rows) {
    stop_in_stats_words("shape", "length of 'wt' must equal the number of rows in 'x'")
  }
  wt <- widened(wt)
  limits <- extremes(wt)
  if (limits[1L] < 0 || limits[2L] == 0) {
    stop_in_stats_words("argument", "weights must be non-negative and not all zero")
  }
  wt / sum(wt)
}

# `center` is FALSE, one number, or one for each column. The result is always a new array.
about_centre <- function(x, center) {
  x - along_side(recycle_values(as.double(widened(center)), ncol(x)), dim(x), 2L)
}

# The factors are multiplied first, so that a symmetric matrix stays so.
scaled_by_diagonal <- function(x, order, factors = 1 / sqrt(view_values(x, order, order + 1))) {
  x * for_each_pair(factors, factors, `*`)
}

with_unit_diagonal <- function(x, order) select_values(compare_indices(c(order, order), `==`), 1, x)

device_cov2cor <- function(x) {
  if (!is_full_matrix(x) || is.logical(x)) {
    return(on_host("cov2cor", list(x), from = asNamespace("stats")))
  }
  if (!is_square(x)) {
    stop_in_stats_words("shape", "'V' is not a square numeric matrix")
  }
  order <- nrow(x)
  values <- widened(x)
  inverses <- 1 / view_values(values, order, order + 1)
  factors <- if (isTRUE(all(inverses > 0 & inverses < Inf))) {
    sqrt(inverses)
  } else {
    factors_as_stats(diagonal_of(values, order))
  }
  result <- with_unit_diagonal(scaled_by_diagonal(values, order, factors), order)
  kept <- attributes(without_class(without_float(x)))
  .Call(ffi_with_attributes, result, kept[names(kept) != "class"])
}

# What a variance that is not a positive number gives, and in what words stats warns, depends on
# R's version. So stats scales a small matrix that has one of each kind.
factors_as_stats <- function(variances) {
  is_odd <- !is.finite(1 / variances) | 1 / variances <= 0
  odd <- variances[is_odd]
  is_number <- is.finite(odd)
  odd[is_number] <- sign(odd[is_number]) * 1e-320^(odd[is_number] > 0)
  kinds <- unique(odd)
  trial <- base::matrix(1, length(kinds) + 1L, length(kinds) + 1L)
  base::diag(trial) <- c(1, kinds)
  factors <- sqrt(1 / abs(variances))
  factors[is_odd] <- as_own_conditions(stats::cov2cor(trial))[1L + base::match(odd, kinds)]
  with_attributes(factors)
}

mahalanobis <- mask(
  "mahalanobis",
  "stats",
  bquote(.(gpu_among("x", "center", "cov")) || is_sparse(x)),
  quote(device_mahalanobis())
)

device_mahalanobis <- function(x, center, cov, inverted, ...) {
  data <- frame_as_matrix(x)
  is_one_point <- is_bare_vector(data)
  if (is_one_point) {
    data <- t(data)
  }
  has_path <- is_full_matrix(data) && is_full_matrix(cov) && all(dim(cov) == ncol(data))
  has_centre <- has_path && is_operand(center) && length(center) %among% c(1L, ncol(data))
  if (!has_centre || !is_flag(inverted)) {
    arguments <- list(x, center, cov, inverted, ...)
    return(on_host("mahalanobis", arguments, stays = !is_one_point, from = asNamespace("stats")))
  }
  inverse <- as_observations(if (inverted) cov else inverse_of(cov, ...))
  values <- as_observations(data)
  center <- widened(center)
  blocks <- aligned_runs(nrow(values), values_per_block(4 * length(values)) / ncol(values))
  distances <- join_over(blocks, function(block) {
    rows <- row_range(values, block)
    deviations <- about_centre(rows, center)
    weighted <- matrix_product("%*%", deviations, inverse)
    terms <- weighted * deviations
    on.exit(discard(rows, deviations, weighted, terms))
    reduce_lanes(terms, "sum", block[2L], by_row = TRUE)
  })
  if (is_one_point) {
    return(.Call(ffi_element, distances, 0))
  }
  with_attributes(distances, names = rownames(data))
}

inverse_of <- function(x, ...) {
  if (is_gpu(x)) solve(without_float(x), ...) else as_own_conditions(solve(x, ...), "singular")
}
