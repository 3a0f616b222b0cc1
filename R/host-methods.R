# Base functions that the class of a gpuarray would mislead. Each gets the plain value.

host_method <- function(name, package = "base") {
  first <- formals(getExportedValue(package, name))[1L]
  body <- bquote(call_on_host(.(name), .(package), .(as.name(names(first))), ...))
  as.function(c(first, formals(function(...) NULL), body), envir = topenv())
}

# These generics would go by a class that may be stale: base::drop() of a matrix leaves "matrix".
edit.gpuarray <- host_method("edit", "utils")
boxplot.gpuarray <- host_method("boxplot", "graphics")
as.raster.gpuarray <- host_method("as.raster", "grDevices")

# These ask is.vector(), which is false for anything with a class.
barplot.gpuarray <- host_method("barplot", "graphics")
diffinv.gpuarray <- host_method("diffinv", "stats")
kernapply.gpuarray <- host_method("kernapply", "stats")

host_mask <- function(name, package, data) {
  mask(name, package, gpu_among(data), call("call_on_host", name, package))
}

call_on_host <- function(.name, .package, ...) {
  on_host(.name, list(...), stays = FALSE, from = asNamespace(.package))
}

rle <- host_mask("rle", "base", "x")

is.vector <- mask("is.vector", "base", gpu_among("x"), quote(is_vector_but_for_class()))

is_vector_but_for_class <- function(x, mode) base::is.vector(.Call(ffi_set_classed, x, FALSE), mode)

# match() would compare a classed vector as text.
mtfrm.gpuarray <- function(x) host_vector(x)

relist.gpuarray <- function(flesh, skeleton = attr(flesh, "skeleton")) {
  utils::relist(host_vector(flesh), host_vector(skeleton))
}

all.equal.gpuarray <- function(target, current, ...) {
  all.equal(host_vector(target), host_vector(current), ...)
}

# subset() evaluates `select` in its caller's frame.
subset.gpuarray <- function(x, ...) {
  call <- sys.call()
  call <- match.call(base::subset, call, envir = parent.frame())
  call[[1L]] <- base::subset
  call$x <- host_vector(x)
  eval(call, parent.frame())
}

as.data.frame.gpuarray <- function(x, row.names = NULL, optional = FALSE, ...) {
  plain <- host_vector(x)
  result <- as.data.frame(plain, row.names = row.names, optional = optional, ...)
  # A vector's column is named after the expression that gave it.
  if (length(dim(x)) < 2L && identical(names(result), "plain")) {
    names(result) <- deparse1(substitute(x))
  }
  result
}
