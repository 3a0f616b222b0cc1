# Changes of shape and of labels. None moves a value.

with_attributes <- function(x, ...) .Call(ffi_with_attributes, x, list(...))

# Base R sets the attribute, on an array that has no class for the moment; the class is then made
# to fit the new shape.
replace_attribute <- function(replace, x, value) {
  here <- sys.nframe()
  x <- withCallingHandlers(
    replace(.Call(ffi_set_classed, x, FALSE), host(value)),
    error = function(condition) resignal(as_kiln_error(condition, "shape"), entry_call(here))
  )
  .Call(ffi_set_classed, x, TRUE)
}

`dim<-.gpuarray` <- function(x, value) replace_attribute(`dim<-`, x, value)
`dimnames<-.gpuarray` <- function(x, value) replace_attribute(`dimnames<-`, x, value)
`names<-.gpuarray` <- function(x, value) replace_attribute(`names<-`, x, value)

drop_extents <- function(x) {
  .Call(ffi_set_classed, base::drop(.Call(ffi_set_classed, x, FALSE)), TRUE)
}

t.gpuarray <- function(x) {
  rank <- length(dim(x))
  if (!is_operand(x) || rank > 2L || (rank < 2L && length(x) > .Machine$integer.max)) {
    return(on_host("t", list(x)))
  }
  if (rank == 2L) {
    values <- .Call(ffi_transpose, x, dim(x))
    shape <- list(dim = rev(dim(x)), dimnames = rev(dimnames(x)))
  } else {
    values <- x
    shape <- list(dim = c(1L, length(x)), dimnames = rev(column_labels(x)))
  }
  others <- attributes(x)
  others[c("dim", "dimnames", "names", "class")] <- NULL
  .Call(ffi_with_attributes, values, c(shape, others))
}

# The dimnames of a vector or a one-dimensional array, taken as one column.
column_labels <- function(x) {
  if (!is.null(names(x))) c(dimnames(x) %||% list(names(x)), list(NULL))
}
