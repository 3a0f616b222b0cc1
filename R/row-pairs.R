# Distances between pairs of rows from their differences, and the parts of the shortcut by products.
#
# A matrix here is a stored gpuarray of any real type, and is widened only as it is read. Rows are
# counted from 0, and a run of them is c(skipped, count).

# Up to here terms are added one by one, as stats adds them. That gives its very bits, and so its
# ties, which decide hclust()'s merges.
few_columns <- 16

# A set of pairs is list(count, columns, sides). `sides(run)` gives the two rows' values in a run of
# columns, with the pairs counting fastest. It makes new nodes each time, because a lazy node that
# is read twice may be stored, and these are as long as the pairs times the columns.

# Each of the `x_rows` with each of the `y_rows`, the first counting fastest.
crossed_pairs <- function(x, x_rows, y, y_rows) {
  side <- function(values, rows, strides, run) {
    step <- nrow(values)
    extents <- c(x_rows[2L], y_rows[2L], run[2L])
    bare_doubles(view_values(values, extents, c(strides, step), rows[1L] + step * run[1L]))
  }
  list(
    count = x_rows[2L] * y_rows[2L],
    columns = ncol(x),
    sides = function(run) list(side(x, x_rows, c(1, 0), run), side(y, y_rows, c(0, 1), run))
  )
}

# Rows i[k] of `x` and j[k] of `y`, for stored gpuarrays `i` and `j`.
listed_pairs <- function(x, i, y, j) {
  side <- function(values, rows, run) {
    starts <- (zero_based(run[2L]) + run[1L]) * nrow(values) + 1
    bare_doubles(gather_values(values, along_side(starts, c(length(rows), run[2L]), 2L) + rows))
  }
  list(
    count = length(i),
    columns = ncol(x),
    sides = function(run) list(side(x, i, run), side(y, j, run))
  )
}

# The "sum" or the "max" of `term(a, b)` over the columns, for each pair. It may be lazy.
reduce_pairs <- function(pairs, term, statistic = "sum") {
  terms_in <- function(run) do.call(term, pairs$sides(run))
  if (pairs$columns > few_columns) {
    return(reduce_lanes(terms_in(c(0, pairs$columns)), statistic, pairs$count, by_row = TRUE))
  }
  result <- terms_in(c(0, 1))
  for (skipped in seq_len(pairs$columns - 1L)) {
    before <- result
    result <- apply_op(if (statistic == "sum") "+" else "pmax", before, terms_in(c(skipped, 1)))
    discard(before)
  }
  result
}

squared_difference <- function(a, b) (a - b)^2

absolute_difference <- function(a, b) abs(a - b)

canberra_term <- function(a, b) abs(a - b) / (abs(a) + abs(b))

# Stats takes a subnormal sum for 0, and an infinite difference for a very large one.
guarded_canberra_term <- function(a, b) {
  ratio <- apply_op("ifelse", abs(a) + abs(b) > .Machine$double.xmin, canberra_term(a, b), NA)
  apply_op("ifelse", abs(a - b) == Inf, 1, ratio)
}

# The distance of each pair, by stats' rules. The flags say which of those the values call for.
pair_distances <- function(
  pairs,
  method = "euclidean",
  power = 2,
  may_be_missing = FALSE,
  has_extremes = FALSE
) {
  if (method == "binary") {
    return(binary_distances(pairs, may_be_missing))
  }
  term <- switch(
    method,
    euclidean = squared_difference,
    canberra = if (has_extremes) guarded_canberra_term else canberra_term,
    minkowski = function(a, b) abs(a - b)^power,
    absolute_difference
  )
  statistic <- if (method == "maximum") "max" else "sum"
  total <- if (may_be_missing) {
    reduce_present(pairs, term, statistic, if (method == "canberra") term else `-`)
  } else {
    reduce_pairs(pairs, term, statistic)
  }
  switch(
    method,
    euclidean = consume_op("sqrt", total),
    minkowski = consume_op("^", total, 1 / power),
    total
  )
}

# Leaves out missing terms, and scales a sum up for them. NA where all are missing. `probe` is
# missing where `term` is, and may cost less.
reduce_present <- function(pairs, term, statistic, probe) {
  total <- reduce_pairs(pairs, function(a, b) apply_op("pmax_na_rm", term(a, b), 0), statistic)
  left_out <- reduce_pairs(pairs, function(a, b) is.na(probe(a, b)))
  used <- consume_op("-", pairs$columns, left_out)
  if (statistic == "sum") {
    total <- consume_op("/", total, apply_op("/", used, pairs$columns))
  }
  consume_op("ifelse", used, total, NA)
}

binary_distances <- function(pairs, may_be_missing) {
  are_finite <- function(a, b) is.finite(a) & is.finite(b)
  count <- function(test) {
    reduce_pairs(pairs, if (may_be_missing) function(a, b) test(a, b) & are_finite(a, b) else test)
  }
  either <- count(function(a, b) a | b)
  share <- consume_op("/", count(function(a, b) (!a) != (!b)), consume_op("pmax", either, 1))
  if (may_be_missing) consume_op("ifelse", reduce_pairs(pairs, are_finite), share, NA) else share
}

# A finite value near the middle of each column: the low median of a few rows. Unlike a mean it
# leaves whole numbers whole, and an outlier does not move it.
central_values <- function(x) {
  count <- min(31, 2 * (nrow(x) %/% 32) + 1)
  step <- nrow(x) %/% count
  taken <- bare_doubles(view_values(x, c(count, ncol(x)), c(step, nrow(x)), step %/% 2))
  middle <- if (count > 1) select_quantiles(taken, ncol(x), 0.5, 1L, TRUE)$values else taken
  centre <- stored(apply_op("ifelse", is.finite(middle), middle, 0))
  discard(taken, middle)
  centre
}

# A lazy matrix: a run of rows, less a value for each column.
centred_rows <- function(x, rows, centre) {
  as_doubles(row_range(x, rows)) - down_rows(centre, rows[2L])
}

squared_norms <- function(x) {
  squares <- x^2
  norms <- reduce_lanes(squares, "sum", nrow(x), by_row = TRUE)
  discard(squares)
  norms
}

# The products of each row of `x` with each row of `y`, as a bare vector.
row_products <- function(x, y) with_attributes(matrix_product("tcrossprod", x, y))

# A squared distance by products differs from one by differences by less than this times the sum of
# the centred rows' squared norms. A product takes up to `columns` roundings in any order of
# addition; the rest covers the centring, the norms, the differences and the root.
product_error <- function(columns) (columns + 64) * .Machine$double.eps

# list(row, column), stored, for positions from 1 in a matrix of `height` rows. They count from
# `origin`.
rows_and_columns <- function(positions, height, origin = c(0, 0)) {
  column <- consume_op("floor", consume_op("/", positions - 1, height))
  row <- consume_op("-", positions + (origin[1L] - 1), column * height)
  list(row = stored(row), column = stored(consume_op("+", column, origin[2L])))
}
