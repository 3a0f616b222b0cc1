# Statistics of rows and of columns.

# The doubles that kiln_reduce() gives for `x` as a matrix of `lanes` rows or columns, under a name
# that finish_named() knows.
reduce_lanes <- function(x, statistic, lanes, by_row = FALSE, na.rm = FALSE) {
  .Call(ffi_with_attributes, .Call(ffi_margin, x, lanes, by_row, statistic, na.rm), NULL)
}

margin_method <- function(name) {
  by_row <- startsWith(name, "row")
  statistic <- if (endsWith(name, "Means")) "mean" else "sum"
  function(x, na.rm = FALSE, dims = 1, ...) {
    extents <- dim(x)
    has_margin <- is.numeric(dims) && length(dims) == 1L && dims %among% seq_along(extents[-1L])
    if (!is_operand(x) || !has_margin || !is_flag(na.rm) || ...length() > 0L) {
      return(on_host(name, list(x, na.rm = na.rm, dims = dims, ...)))
    }
    kept <- if (by_row) seq_len(dims) else -seq_len(dims)
    extents <- extents[kept]
    labels <- dimnames(x)[kept]
    result <- .Call(ffi_margin, x, prod(extents), by_row, statistic, na.rm)
    result <- in_precision_of(result, x)
    if (length(extents) == 1L) {
      return(with_attributes(result, names = labels[[1L]]))
    }
    with_attributes(result, dim = extents, dimnames = labels)
  }
}

scale.gpuarray <- function(x, center = TRUE, scale = TRUE) {
  if (!is_operand(x) || length(x) == 0L || !is_scaling(center) || !is_scaling(scale)) {
    return(on_host("scale", list(x, center, scale)))
  }
  if (!is.matrix(x)) {
    x <- as.matrix(x)
  }
  columns <- dim(x)[2L]
  # An attribute has no class, so it is an ordinary vector, but it downloads only if it is read.
  labelled <- function(values) {
    .Call(ffi_set_classed, with_attributes(values, names = dimnames(x)[[2L]]), FALSE)
  }
  if (identical(center, TRUE) && identical(scale, TRUE)) {
    moments <- reduce_lanes(x, "scale", columns, na.rm = TRUE)
    scale <- labelled(view_values(moments, columns, 1))
    center <- labelled(view_values(moments, columns, 1, offset = columns))
  } else if (isTRUE(center)) {
    center <- labelled(reduce_lanes(x, "mean", columns, na.rm = TRUE))
  }
  result <- x
  if (!isFALSE(center)) {
    result <- result - down_columns(center, dim(x), "center")
  }
  if (isTRUE(scale)) {
    scale <- labelled(reduce_lanes(result^2, "root_mean", columns, na.rm = TRUE))
  }
  if (!isFALSE(scale)) {
    result <- result / down_columns(scale, dim(x), "scale")
  }
  labels <- attributes(x)
  labels$class <- NULL
  if (!isFALSE(center)) {
    labels[["scaled:center"]] <- without_class(center)
  }
  if (!isFALSE(scale)) {
    labels[["scaled:scale"]] <- without_class(scale)
  }
  in_precision_of(.Call(ffi_with_attributes, result, labels), x)
}

is_scaling <- function(how) is_flag(how) || (is_operand(how) && !is.logical(how))

# Repeats each value down its column.
down_columns <- function(values, extents, argument) {
  if (length(values) != extents[2L]) {
    text <- sprintf("length of '%s' must equal the number of columns of 'x'", argument)
    stop_in_base_words("shape", text)
  }
  down_rows(values, extents[1L])
}
