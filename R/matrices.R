# What the functions of linear algebra share.

is_square <- function(x) is.matrix(x) && nrow(x) == ncol(x)

# The matrices that have a device path. Base R judges the empty ones, which cost nothing to move.
is_full_matrix <- function(x) is_operand(x) && is.matrix(x) && length(x) > 0L

are_finite_extremes <- function(seen) all(is.finite(seen[1:2])) && all(seen[3:4] == 0)

is_all_finite <- function(x) length(x) == 0L || are_finite_extremes(extremes(x))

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

# Lazy, with no labels.
column_range <- function(x, skipped, count) {
  rows <- nrow(x)
  values <- view_values(x, as.double(rows) * count, 1, as.double(rows) * skipped)
  with_attributes(values, dim = as.integer(c(rows, count)))
}

# Of a square matrix of this `order`, as plain doubles.
diagonal_of <- function(x, order) as.double(host_vector(view_values(x, order, order + 1)))

# The upper triangle: lazy, with zeros below it and no labels.
triangle_of <- function(x) {
  extents <- dim(x)
  is_kept <- compare_indices(extents, `<=`)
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

stop_not_finite_input <- function() {
  stop_in_base_words("argument", "infinite or missing values in 'x'")
}

# The largest magnitude in `x`, which must be finite.
largest_finite <- function(x) {
  seen <- extremes(x)
  if (!are_finite_extremes(seen)) {
    stop_not_finite_input()
  }
  max(abs(seen[1:2]))
}

# The power of two that brings `largest` near to 1, as far as the type of `x` can hold that power.
unit_scale <- function(largest, x) {
  most <- if (is_float(x)) 126 else 1022
  if (largest == 0) 1 else 2^-max(-most, min(most, floor(log2(largest))))
}

rounding_unit <- function(x) if (is_float(x)) 2^-23 else .Machine$double.eps

# A plain number for each column of `like`, at each of its cells and in its precision.
by_column <- function(values, like) along_side(in_precision_of(gpu(values), like), dim(like), 2L)

# Between -1/2 and 1/2, always the same, in the length and precision of `like`.
fixed_noise <- function(like) in_precision_of(draw("draw_uniform", length(like), 1) - 0.5, like)

# on_host() for a function that gives a list of arrays.
list_on_host <- function(name, arguments) {
  found <- on_host(name, arguments)
  is_array <- !vapply(found, is.null, NA)
  found[is_array] <- lapply(lapply(found[is_array], gpu), in_precision_of, arguments[[1L]])
  found
}
