# S4 methods of the sparse class, for the generics that kiln shares with Matrix.

setOldClass("gpusparse")

local({
  for (name in c("colSums", "rowSums", "colMeans", "rowMeans")) {
    method <- specialise(name = name, function(x, na.rm = FALSE, dims = 1, ...) {
      sparse_margin(name, x, na.rm, dims, ...)
    })
    setMethod(name, "gpusparse", method, where = topenv())
  }
})

setMethod("diag", "gpusparse", function(x = 1, nrow, ncol, names = TRUE) {
  sparse_diagonal(x, diag_options(environment()))
})

setMethod("which", "gpusparse", function(x, arr.ind = FALSE, useNames = TRUE) {
  sparse_which(x, arr.ind, useNames)
})

setMethod("cov2cor", "gpusparse", function(V) stop_dense("`cov2cor`"))

setMethod("drop", "gpusparse", function(x) if (any(dim(x) == 1L)) x[seq_len(nrow(x)), ] else x)

# Beside an operand from Matrix, R looks for S4 methods first, and would find Matrix's for "ANY".
local({
  signatures <- list(c("gpusparse", "ANY"), c("ANY", "gpusparse"), rep("gpusparse", 2L))
  mixed <- list(c("gpusparse", "gpuarray"), c("gpuarray", "gpusparse"))
  for (signature in c(signatures, mixed)) {
    for (name in c("crossprod", "tcrossprod")) {
      method <- specialise(name = name, function(x, y = NULL, ...) sparse_product(name, x, y))
      setMethod(name, signature, method, where = topenv())
    }
  }
  for (signature in signatures[1:2]) {
    # Until then `%*%` is a mask, which setMethod() would replace.
    if (getRversion() >= "4.3.0") {
      method <- specialise(function(x, y) sparse_product("%*%", x, y))
      setMethod("%*%", signature, method, where = topenv())
    }
    method <- specialise(function(e1, e2) sparse_operator(.Generic, e1, e2))
    for (group in c("Arith", "Compare", "Logic")) {
      setMethod(group, signature, method, where = topenv())
    }
  }
})
