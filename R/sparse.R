# The sparse class: three gpuarrays as in a dgCMatrix, and the attributes "Dim" and "Dimnames".

new_sparse <- function(i, p, x, extents, labels = NULL) {
  parts <- list(i = with_attributes(i), p = with_attributes(p), x = with_attributes(x))
  attributes(parts) <- list(
    names = names(parts),
    Dim = as.integer(extents),
    Dimnames = labels %||% list(NULL, NULL),
    class = "gpusparse"
  )
  parts
}

is_sparse <- function(x) inherits(x, "gpusparse")

sparse_parts <- function(x) .subset(x, c("i", "p", "x"))

is_matrix_sparse <- function(x) isS4(x) && methods::is(x, "sparseMatrix")

sparse_from_matrix <- function(x, type = NULL) {
  for (class in c("CsparseMatrix", "generalMatrix", "dMatrix")) {
    x <- methods::as(x, class)
  }
  new_sparse(gpu(x@i), gpu(x@p), gpu(x@x, type), x@Dim, x@Dimnames)
}

host_sparse <- function(x) {
  parts <- lapply(sparse_parts(x), host_vector)
  class <- methods::getClass("dgCMatrix", where = asNamespace("Matrix"))
  methods::new(class, i = parts$i, p = parts$p, x = parts$x, Dim = dim(x), Dimnames = attr(x, "Dimnames"))
}

dim.gpusparse <- function(x) attr(x, "Dim")

dimnames.gpusparse <- function(x) attr(x, "Dimnames")
