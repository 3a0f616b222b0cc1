\name{gpusparse}
\alias{gpusparse}
\alias{gpusparse-class}
\alias{colSums,gpusparse-method}
\alias{rowSums,gpusparse-method}
\alias{colMeans,gpusparse-method}
\alias{rowMeans,gpusparse-method}
\alias{diag,gpusparse-method}
\alias{which,gpusparse-method}
\alias{drop,gpusparse-method}
\alias{crossprod,gpusparse,ANY-method}
\alias{crossprod,ANY,gpusparse-method}
\alias{crossprod,gpusparse,gpusparse-method}
\alias{crossprod,gpusparse,gpuarray-method}
\alias{crossprod,gpuarray,gpusparse-method}
\alias{tcrossprod,gpusparse,ANY-method}
\alias{tcrossprod,ANY,gpusparse-method}
\alias{tcrossprod,gpusparse,gpusparse-method}
\alias{tcrossprod,gpusparse,gpuarray-method}
\alias{tcrossprod,gpuarray,gpusparse-method}
\alias{\%*\%,gpusparse,ANY-method}
\alias{\%*\%,ANY,gpusparse-method}
\alias{Arith,gpusparse,ANY-method}
\alias{Arith,ANY,gpusparse-method}
\alias{Compare,gpusparse,ANY-method}
\alias{Compare,ANY,gpusparse-method}
\alias{Logic,gpusparse,ANY-method}
\alias{Logic,ANY,gpusparse-method}
\title{Sparse Matrices on the Device}
\description{
  \code{\link{gpu}()} takes any sparse matrix of the package \pkg{Matrix}, and \code{host()} gives a
  \code{dgCMatrix} back. In between, the functions below give \pkg{Matrix}'s answers on the device.
  Nothing turns dense unless you call \code{as.matrix()}.
}
\section{What works}{
  \describe{
    \item{Products}{\code{\%*\%}, \code{crossprod} and \code{tcrossprod}. With a dense matrix or a
      vector on either side the result is a dense \link{gpuarray}; with two sparse matrices it is
      sparse. \code{Diagonal(x = v)} scales rows or columns; \pkg{Matrix} wants a plain \code{v} there,
      so write \code{Diagonal(x = host(v))}, or use \code{sweep}. On a GPU, the last digits of a
      product with at most four dense columns may differ between runs.}
    \item{Sums}{\code{rowSums}, \code{colSums}, \code{rowMeans}, \code{colMeans}, \code{sum},
      \code{mean}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any}, \code{all} and
      \code{anyNA}. Sums are compensated, and repeat bit for bit.}
    \item{Subscripts}{\code{x[i, j]} with numbers, names, logical values or gpuarrays, but no
      \code{NA}; \code{x[i]}, \code{which}, \code{head}, \code{tail} and \code{diag}. One row or column
      drops to a dense vector. To put rows in a new order takes two transposes, so it costs more than to filter
      them.}
    \item{Arithmetic}{Any operator or mathematical function that leaves zero as zero, such as
      \code{log1p(x)}, \code{x^2}, \code{x > 0}, \code{is.na(x)}, \code{x * v}, \code{x / v} and
      \code{x + y}; also \code{sweep} with such an operator, and \code{scale} with
      \code{center = FALSE}.}
    \item{Shape}{\code{t}, \code{cbind} and \code{rbind} of sparse matrices, \code{dim},
      \code{length}, \code{dimnames} and its replacement, \code{print} and \code{str}.}
  }
}
\section{What is refused}{
  \code{exp(x)}, \code{x + 1}, \code{x * NA}, \code{scale(x)}, \code{apply()}, \code{c(x)},
  assignment to cells and the like raise an error of class \code{"kiln_error_dense"}. Call
  \code{as.matrix()} first, or \code{host()}.

  So does division by a vector that holds a zero, since \code{0 / 0} is \code{NaN}. Before
  \code{x / rowSums(x)}, drop the empty rows.

  A matrix holds at most \eqn{2^{31} - 1} entries; a larger result is a \code{"kiln_error_size"}.
}
\section{Differences from Matrix}{
  There is one class. A symmetric or triangular matrix is stored in full, and a logical or pattern
  matrix becomes double unless \code{type = "logical"}. Comparisons give a logical matrix, for which
  \code{host()} gives an \code{lgCMatrix}. \code{scale()} gives a sparse result.

  As in \pkg{Matrix}, a cell that is not stored takes no part in a matrix product, or in \code{*} of
  two sparse matrices: \code{NA} times such a cell is zero.
}
\section{Storage}{
  A gpusparse is a list of the three gpuarrays \code{i}, \code{p} and \code{x}, with the attributes
  \code{"Dim"} and \code{"Dimnames"}, all as in a \code{dgCMatrix}. It can be saved, and read back
  without \pkg{Matrix}; at its first use it goes to the current device and stays there. Indices from
  outside are checked once, so a damaged matrix gets an error.

  Where \pkg{Matrix} has \code{x@x}, write \code{x$x}, which may also be assigned to.

  R's \code{for} loop and \code{is.list()} see that list. So do functions that choose their method by
  a plain first argument, as in \code{c(1, x)} and \code{range(1, x)}, and every function in a
  process that has not loaded kiln, such as a new worker of a cluster.
}
\examples{
if (requireNamespace("Matrix", quietly = TRUE)) {
  counts <- gpu(abs(Matrix::rsparsematrix(200, 50, 0.1)))
  counts <- counts[rowSums(counts > 0) >= 3, colSums(counts) > 0]
  shares <- log1p(100 * counts / rowSums(counts))
  print(shares)
  print(head(shares \%*\% rep(1, ncol(shares))))
  class(host(crossprod(shares)))
}
}
