\name{gpu_batch}
\alias{gpu_batch}
\alias{gpu_batch_matmul}
\alias{gpu_batch_solve}
\alias{gpu_batch_chol}
\title{Products, Solves and Cholesky Factors of Many Matrices}
\description{
  Applies \code{\link[base:matmult]{\%*\%}}, \code{\link[base]{solve}} or \code{\link[base]{chol}}
  to each slice \code{x[, , i]} of an array, all slices at once.
}
\usage{
gpu_batch_matmul(x, y)
gpu_batch_solve(a, b, tol = .Machine$double.eps)
gpu_batch_chol(x)
}
\arguments{
  \item{x, y, a, b}{Logical, integer, double or float32 arrays of three dimensions, with the same
    number of slices. Plain ones are sent to the device. One of two operands may be a matrix, which
    serves for every slice. With no \code{b}, the result holds the inverses.}
  \item{tol}{A slice of \code{a} whose reciprocal condition number is below this is computationally
    singular. 0 turns the test off.}
}
\details{
  \code{gpu_batch_chol} reads the upper triangle of each slice, and gives an upper triangle with
  zeros below it.

  A slice that is singular, computationally singular or not positive definite raises an error of
  class \code{kiln_error_singular}, with base R's message. The error names the first such slice, and
  holds its number in the field \code{slice}.

  A slice to be factored that holds \code{NA}, \code{NaN} or \code{Inf}, or is nearly singular, is
  computed again by \code{solve} or \code{chol} on its own, and so behaves as it does in the running
  version of R. It does not affect the other slices. That step runs on the host for small slices, and
  takes some tens of microseconds for each, so remove them first if they are many. For float32 it
  works in double, and may take any slice whose condition number passes about \code{1e7}.
}
\value{
  A \code{\link{gpuarray}} of three dimensions: float32 if an operand is and the other is not
  double, and otherwise double. Rows and columns are labelled as base R labels one slice's result.
  The slices take their labels from the first operand that has any.
}
\examples{
# 1,000 regressions at once, each with its own 20 x 3 design.
x <- array(gpu_rnorm(20 * 3 * 1000), c(20, 3, 1000))
y <- gpu_batch_matmul(x, matrix(1:3)) + gpu_rnorm(20 * 1000)
turned <- aperm(x, c(2, 1, 3))
gram <- gpu_batch_matmul(turned, x)
coefficients <- gpu_batch_solve(gram, gpu_batch_matmul(turned, y))
rowMeans(coefficients)

gpu_batch_chol(gram)[, , 1]

gram[, , 7] <- 0
tryCatch(gpu_batch_solve(gram), kiln_error_singular = function(error) error$slice)
}
