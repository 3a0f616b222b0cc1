# What the functions of linear algebra share.

is_square <- function(x) is.matrix(x) && nrow(x) == ncol(x)

# The matrices that have a device path. Base R judges the empty ones, which cost nothing to move.
is_full_matrix <- function(x) is_operand(x) && is.matrix(x) && length(x) > 0L

is_one_number <- function(x) is.numeric(x) && length(x) == 1L && !is.object(x) && !is.na(x)

is_all_finite <- function(x) {
  if (length(x) == 0L) {
    return(TRUE)
  }
  seen <- extremes(x)
  all(is.finite(seen[1:2])) && all(seen[3:4] == 0)
}

# max() of at least one value, as a double, at a fifth of its fixed cost.
largest_of <- function(x) {
  seen <- extremes(x)
  if (seen[3L] > 0) {
    NA_real_
  } else if (seen[4L] > 0) {
    NaN
  } else {
    seen[2L]
  }
}

# The first `rows` and `columns` of a matrix or a vector, lazily, with no labels.
corner_of <- function(x, rows, columns) {
  extents <- as.integer(c(rows, columns))
  if (prod(extents) < length(x)) {
    x <- view_values(x, extents, c(1, NROW(x)))
  }
  with_attributes(.Call(ffi_gpu, x), dim = extents)
}

# Of a square matrix of this `order`, as plain doubles.
diagonal_of <- function(x, order) as.double(host_vector(view_values(x, order, order + 1)))

# Lazy, with zeros elsewhere and no labels.
triangle_of <- function(x, upper = TRUE) {
  extents <- dim(x)
  rows <- along_side(zero_based(extents[1L]), extents, 1L)
  columns <- along_side(zero_based(extents[2L]), extents, 2L)
  is_kept <- if (upper) rows <= columns else rows >= columns
  with_attributes(in_precision_of(apply_op("ifelse", is_kept, x, 0), x), dim = extents)
}

# Raises the error that base R raises for `trial`, with `found` in the place of its `figure`. The
# words, and even whether there is an error, depend on R's version.
stop_as_base <- function(trial, figure, found) {
  failure <- tryCatch(trial, error = identity)
  if (inherits(failure, "error")) {
    stop_kiln("singular", gsub(figure, found, conditionMessage(failure), fixed = TRUE))
  }
}
