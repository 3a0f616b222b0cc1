# S4 classes and generics. Matrix makes the same names generic; by using R's implicit generics the
# two packages share one method table, in either attach order.

# Each shape has a leading class that extends the base class, so that other packages' S4 methods
# accept a gpuarray.
leading_classes <- c(
  gpulogical = "logical",
  gpuinteger = "integer",
  gpudouble = "numeric",
  gpumatrix = "matrix",
  gpundarray = "array"
)

local({
  for (class in names(leading_classes)) {
    setOldClass(c(class, "gpuarray"), where = topenv())
    setIs(class, leading_classes[[class]], where = topenv())
  }
})

local({
  for (name in c("colSums", "rowSums", "colMeans", "rowMeans")) {
    setGeneric(name, where = topenv())
    setMethod(name, "gpuarray", margin_method(name), where = topenv())
  }
})

setGeneric("drop")
setMethod("drop", "gpuarray", function(x) drop_extents(x))

if (getRversion() < "4.4.0") {
  local({
    for (name in c("crossprod", "tcrossprod")) {
      setGeneric(name, where = topenv())
      method <- eval(bquote(function(x, y = NULL, ...) matrix_product(.(name), x, y)), topenv())
      for (signature in list(c("gpuarray", "ANY"), c("ANY", "gpuarray"), rep("gpuarray", 2L))) {
        setMethod(name, signature, method, where = topenv())
      }
    }
  })
}
