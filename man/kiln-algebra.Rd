\name{kiln-algebra}
\alias{kiln-algebra}
\alias{backsolve}
\alias{forwardsolve}
\alias{eigen}
\alias{svd}
\alias{La.svd}
\alias{qr.solve}
\alias{chol2inv,gpuarray-method}
\alias{norm,gpuarray,ANY-method}
\alias{norm,gpuarray,missing-method}
\alias{norm,ANY,missing-method}
\alias{rcond,gpuarray,ANY-method}
\alias{rcond,gpuarray,missing-method}
\alias{rcond,ANY,missing-method}
\alias{qr.Q,qr-method}
\alias{qr.R,qr-method}
\alias{qr.X,qr-method}
\alias{qr.coef,qr-method}
\alias{qr.qy,qr-method}
\alias{qr.qty,qr-method}
\alias{qr.resid,qr-method}
\alias{qr.fitted,qr-method}
\title{Linear Algebra on the Device}
\description{
  These functions of base R take a \link{gpuarray}, with their usual arguments, and return their
  usual structures. See \code{?base::svd} and so on.
  \tabular{ll}{
    Systems \tab \code{solve}, \code{backsolve}, \code{forwardsolve} \cr
    Cholesky \tab \code{chol}, \code{chol2inv} \cr
    QR \tab \code{qr}, \code{qr.Q}, \code{qr.R}, \code{qr.X}, \code{qr.qy}, \code{qr.qty},
      \code{qr.coef}, \code{qr.resid}, \code{qr.fitted}, \code{qr.solve} \cr
    Spectra \tab \code{eigen}, \code{svd}, \code{La.svd} \cr
    Measures \tab \code{determinant}, \code{det}, \code{norm}, \code{rcond}, \code{isSymmetric}
  }
  Matrices and vectors in a result are gpuarrays, and \code{\link{host}()} of a whole list gives base
  R's. The measures are plain values, as are the \code{rank}, \code{qraux} and \code{pivot} of a QR.
}
\section{Hard input}{
  A singular matrix, or one that is not positive definite, gets base R's message in an error of
  class \code{kiln_error_singular}. \code{qr()} finds the rank and moves columns by base R's rule.

  Where kiln takes a faster algorithm than LAPACK's, it checks the result and falls back to a stable
  one. Results are backward stable, and differ from base R's by rounding:
  \itemize{
    \item The signs of eigenvectors and singular vectors may differ.
    \item A singular value is accurate to a few roundings of the largest. Base R may keep more
      digits of the tiny ones, if columns differ greatly in scale.
    \item \code{qr()} tests the true norm of what is left of a column, and base R a running
      estimate. So the rank can differ where norms fall gradually through \code{tol}, and more so
      for a \code{tol} below \code{1e-8}.
    \item \code{eigen()} ignores the names of \code{dim} when it tests for symmetry.
    \item The condition number of a complex matrix does not depend on its scale, as it does in R
      4.5.
  }
}
\section{float32}{
  float32 input gives float32 results. A GPU computes them in float32, so their backward error is
  of that size. It goes over to double for a matrix that only float32 finds singular or not
  positive definite. The CPU computes in double, and rounds. \code{determinant()} and
  \code{rcond()} always work in double.
}
\section{What goes to the host}{
  \itemize{
    \item Complex input, except to \code{solve()} and the products.
    \item \code{chol(pivot = TRUE)}, and empty matrices.
    \item A matrix to be factored that holds \code{NA} or \code{Inf}, where base R does not refuse
      it: its answer depends on the LAPACK in use.
    \item \code{solve(plain, x)}, which R dispatches on its first argument, and \code{solve()} of a QR.
      Write \code{solve(gpu(plain), x)} and \code{qr.solve()}.
    \item \code{eigen()} of a matrix that is not symmetric, before CUDA 12.6 or if the GPU's result
      fails its check.
  }
  On a GPU, small spectra are faster by the host's LAPACK: up to order 96 for a symmetric matrix,
  250 for a general one, and 16,384 values for an SVD. \code{\link{gpu_profile}()} shows those as the
  kernel \dQuote{small spectrum, by LAPACK}.
}
\section{Limits}{
  On a GPU, \code{eigen()} and \code{svd()} take an order of at most 46,340, and need memory for
  several more matrices of that order. \code{qr()} takes \eqn{2^{31}}{2^31} values or more only if
  the matrix is tall and well conditioned. Past these the error has the class
  \code{kiln_error_size}.
}
\seealso{\code{\link{gpu_svds}}, \code{\link{gpu_batch_solve}}, \link{gpusparse}}
\examples{
x <- gpu(cbind(1, as.matrix(mtcars[c("wt", "hp")])))
qr.coef(qr(x), mtcars$mpg)
sqrt(diag(chol2inv(chol(crossprod(x)))))
svd(scale(x[, -1]))$d
tryCatch(solve(crossprod(x[, c(1, 2, 2)])), kiln_error_singular = conditionMessage)
}
