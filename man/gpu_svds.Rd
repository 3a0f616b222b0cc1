\name{gpu_svds}
\alias{gpu_svds}
\title{Leading Singular Values and Vectors}
\description{
  Finds the \code{k} largest singular values of \code{scale(x, center, scale)}, and their
  vectors, without forming that matrix. A sparse \code{x} stays sparse.
}
\usage{
gpu_svds(x, k, nu = k, nv = k, center = FALSE, scale = FALSE, tol = NULL,
         maxit = 2000L)
}
\arguments{
  \item{x}{a real matrix with finite values: a gpuarray, a plain matrix, a numeric data frame, a
    sparse matrix from \code{\link{gpu}}, or one of package \pkg{Matrix}.}
  \item{k}{how many singular values to find, from 1 to \code{min(dim(x))}.}
  \item{nu, nv}{how many left and right vectors to return, from 0 to \code{min(dim(x))}.}
  \item{center, scale}{as in \code{\link[base]{scale}}: \code{TRUE}, \code{FALSE}, or a number for
    each column. A scale of zero, which a constant column has, is an error.}
  \item{tol}{the largest residual, relative to its singular value. The default is \code{1e-8}, or
    \code{1e-4} for float32. With 0, only rounding limits the accuracy.}
  \item{maxit}{the most steps to take, once there are enough vectors for a result. A step
    multiplies a block of vectors by the matrix and by its transpose.}
}
\details{
  Write \eqn{A} for the centred and scaled matrix. A triplet \eqn{(d_j, u_j, v_j)}{(d[j], u[j],
  v[j])} has the residuals \eqn{\|A v_j - d_j u_j\|}{|A v[j] - d[j] u[j]|} and
  \eqn{\|A^T u_j - d_j v_j\|}{|A' u[j] - d[j] v[j]|}. One of them is zero but for rounding. The
  other is computed from \code{x} at the end, and must be at most \code{tol * d[j]}, or else at
  the level of rounding: \code{32 * eps * max(dim(x))^0.25} times the sum of \code{d[1]} and the
  norm of what centring subtracts after a product. A singular value is within its residual of a
  true one, and usually far closer. If the triplets do not converge, they are returned with a
  warning of class \code{kiln_warning_convergence}.

  The method is a block Lanczos iteration with thick restarts. It first works on the square of
  the matrix, and starts again without squaring if that has lost the small values. If it finds
  as many copies of one value as a block has vectors, it starts again with wider blocks. Centres
  that dwarf the columns' spread are subtracted before the products, so no digits cancel.

  The starting vectors are the same in every call, and R's random seed is neither read nor
  changed. As with \code{\link[base]{svd}}, the signs of the vectors are arbitrary.

  On a GPU a sparse matrix is held in both storage orders during the call, which doubles its
  memory. When \code{k} is a large share of \code{min(dim(x))}, \code{svd} is the faster.
}
\value{
  A list with the components
  \item{d}{the singular values, largest first.}
  \item{u, v}{the left and right vectors, as columns. Absent if \code{nu} or \code{nv} is 0.}
  \item{center, scale}{the centres and scales that were used, or \code{FALSE}.}
  \item{iterations}{the number of steps.}
  \item{residuals}{the residual of each of the \code{k} triplets, as a plain vector.}
  \item{converged}{whether they met the tolerance.}
  The arrays are gpuarrays. \code{d}, \code{u} and \code{v} are float32 if \code{x} is.
}
\seealso{\code{\link[base]{svd}}, \code{\link[stats]{prcomp}}}
\examples{
found <- gpu_svds(USArrests, 2, center = TRUE, scale = TRUE)
found$d / sqrt(nrow(USArrests) - 1)
prcomp(USArrests, scale. = TRUE)$sdev[1:2]
}
