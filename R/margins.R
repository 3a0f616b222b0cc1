# Sums and means of rows and of columns.

margin_method <- function(name) {
  by_row <- startsWith(name, "row")
  is_mean <- endsWith(name, "Means")
  function(x, na.rm = FALSE, dims = 1, ...) {
    extents <- dim(x)
    has_margin <- is.numeric(dims) && length(dims) == 1L && dims %in% seq_along(extents[-1L])
    if (!is_operand(x) || !has_margin || !is_flag(na.rm) || ...length() > 0L) {
      return(on_host(name, list(x, na.rm = na.rm, dims = dims, ...)))
    }
    kept <- if (by_row) seq_len(dims) else -seq_len(dims)
    extents <- extents[kept]
    labels <- dimnames(x)[kept]
    result <- .Call(ffi_margin, x, prod(extents), by_row, is_mean, na.rm)
    if (length(extents) == 1L) {
      return(with_attributes(result, names = labels[[1L]]))
    }
    with_attributes(result, dim = extents, dimnames = labels)
  }
}
