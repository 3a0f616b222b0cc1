# S4 classes and generics. Matrix makes the same names generic; by using R's implicit generics the
# two packages share one method table, in either attach order.

# Each shape has a leading class that extends the base class, so that other packages' S4 methods
# accept a gpuarray.
leading_classes <- c(
  gpulogical = "logical",
  gpuinteger = "integer",
  gpudouble = "numeric",
  gpucomplex = "complex",
  gpumatrix = "matrix",
  gpundarray = "array"
)

local(
  for (class in names(leading_classes)) {
    setOldClass(c(class, "gpuarray"), where = topenv())
  }
)

# Only a relation that is set in the running session reaches class unions: those that exist, and
# those that are defined later. A package that is loaded later brings its unions ready made, so for
# Matrix the relations are set again.
extend_base_classes <- function(where) {
  for (class in names(leading_classes)) {
    setIs(class, leading_classes[[class]], where = where)
  }
}

# setIs() wants definitions that it may change, and the namespace is locked by now.
extend_for_matrix <- function(...) {
  definitions <- mget(vapply(names(leading_classes), classMetaName, ""), topenv())
  extend_base_classes(list2env(definitions, parent = topenv()))
}

local({
  for (name in c("colSums", "rowSums", "colMeans", "rowMeans")) {
    setGeneric(name, where = topenv())
    setMethod(name, "gpuarray", margin_method(name), where = topenv())
  }
})

# It asks is.vector(), which is false for anything with a class.
setGeneric("toeplitz")
setMethod("toeplitz", "gpuarray", function(x, ...) call_on_host("toeplitz", "stats", x, ...))
# From R 4.3 the implicit generic's own default would lose the further arguments.
setMethod("toeplitz", "ANY", function(x, ...) stats::toeplitz(x, ...))

setGeneric("which")
setMethod("which", "gpuarray", device_which)

setGeneric("drop")
setMethod("drop", "gpuarray", function(x) drop_extents(x))

setGeneric("diag")
setMethod("diag", "gpuarray", function(x = 1, nrow, ncol, names = TRUE) {
  device_diag(x, diag_options(environment()))
})

setGeneric("chol2inv")
setMethod("chol2inv", "gpuarray", function(x, ...) device_chol2inv(x, ...))

setGeneric("cov2cor")
setMethod("cov2cor", "gpuarray", function(V) device_cov2cor(V))

setGeneric("norm")
setMethod("norm", c("gpuarray", "ANY"), function(x, type, ...) device_norm(x, type, ...))
setMethod("norm", c("gpuarray", "missing"), function(x, type, ...) device_norm(x, "O", ...))
# The implicit generic's own default would go on to base R's norm(), and miss Matrix's methods.
setMethod("norm", c("ANY", "missing"), function(x, type, ...) norm(x, "O", ...))

setGeneric("rcond")
setMethod("rcond", c("gpuarray", "ANY"), function(x, norm, ...) device_rcond(x, norm, ...))
setMethod("rcond", c("gpuarray", "missing"), function(x, norm, ...) device_rcond(x, "O", ...))

# The implicit generic's own default would want `norm`.
setMethod("rcond", c("ANY", "missing"), function(x, norm, ...) rcond(x, "O", ...))

setGeneric("diag<-")
setMethod("diag<-", "gpuarray", function(x, value) device_set_diag(x, value))

local(
  for (signature in list(c("gpuarray", "ANY"), c("ANY", "gpuarray"), rep("gpuarray", 2L))) {
    method <- specialise(function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
      device_kronecker(X, Y, FUN, make.dimnames, ...)
    })
    setMethod("kronecker", signature, method, where = topenv())
  }
)

if (getRversion() < "4.4.0") {
  local({
    for (name in c("crossprod", "tcrossprod")) {
      setGeneric(name, where = topenv())
      method <- specialise(name = name, function(x, y = NULL, ...) matrix_product(name, x, y))
      for (signature in list(c("gpuarray", "ANY"), c("ANY", "gpuarray"), rep("gpuarray", 2L))) {
        setMethod(name, signature, method, where = topenv())
      }
    }
  })
}
