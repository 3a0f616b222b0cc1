# Squared distances between pairs of rows, by array operations.
#
# A matrix here is a stored gpuarray of any real type, and is widened only as it is read. Rows are
# counted from 0, and a run of them is c(skipped, count).

# Up to here terms are added one by one, as stats adds them, which gives its very bits.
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

# The sum of `term(a, b)` over the columns, for each pair. It may be lazy.
reduce_pairs <- function(pairs, term) {
  terms_in <- function(run) do.call(term, pairs$sides(run))
  if (pairs$columns > few_columns) {
    return(reduce_lanes(terms_in(c(0, pairs$columns)), "sum", pairs$count, by_row = TRUE))
  }
  result <- terms_in(c(0, 1))
  for (skipped in seq_len(pairs$columns - 1L)) {
    before <- result
    result <- apply_op("+", before, terms_in(c(skipped, 1)))
    discard(before)
  }
  result
}

squared_difference <- function(a, b) (a - b)^2

squared_norms <- function(x) {
  squares <- x^2
  norms <- reduce_lanes(squares, "sum", nrow(x), by_row = TRUE)
  discard(squares)
  norms
}

# A squared distance by products differs from one by differences by less than this times the sum of
# the centred rows' squared norms. A product takes up to `columns` roundings in any order of
# addition; the rest covers the centring, the norms, the differences and the root.
product_error <- function(columns) (columns + 64) * .Machine$double.eps
