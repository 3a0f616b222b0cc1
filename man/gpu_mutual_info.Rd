\name{gpu_mutual_info}
\alias{gpu_mutual_info}
\title{Mutual Information of All Pairs of Columns}
\description{
  Estimates the mutual information of each pair of columns, in bits, from histograms that are
  smoothed by B-splines.
}
\usage{
gpu_mutual_info(x, bins = 10L, order = 3L, y = NULL)
}
\arguments{
  \item{x}{observations in rows: a gpuarray, a plain matrix or vector, or a numeric data frame.}
  \item{bins}{how many bins each column has, from 2 to 1024.}
  \item{order}{the order of the B-splines, from 1 to \code{bins}: the number of bins among which
    a value is shared.}
  \item{y}{\code{NULL}, or further variables with as many rows, to pair with those of \code{x}.}
}
\details{
  Each column's range is cut into \code{bins - order + 1} equal spans, whose ends are the knots.
  The first and the last knot count \code{order} times. A value's weights in the bins are the
  B-splines at that value, and add up to 1. Order 1 is plain binning: a bin holds its lower edge,
  and the last bin both edges.

  The mean weights give a column's entropy, and the mean products of two columns' weights give
  their joint entropy. The information is \eqn{H(x) + H(y) - H(x, y)}. The diagonal follows the
  same formula, so above order 1 it is less than the column's entropy. The estimate's upward bias
  in small samples is not corrected.

  A column with a missing or infinite value gives \code{NA} with every column, itself included.
  Otherwise a constant column gives 0.

  The work is in double precision. Its time grows with the rows, the pairs and \code{bins^2}. It
  is done in blocks, so the weights and the histograms are never held whole.
}
\value{
  A gpuarray matrix with a row for each column of \code{x} and a column for each of \code{y},
  named after them. Without \code{y} it pairs \code{x} with itself, and is symmetric.
}
\references{
  Daub, C. O., Steuer, R., Selbig, J. and Kloska, S. (2004) Estimating mutual information using
  B-spline functions: an improved similarity measure for analysing gene expression data.
  \emph{BMC Bioinformatics} \bold{5}, 118.
}
\seealso{\code{\link[stats]{cor}}, \code{\link{gpu_granger}}}
\examples{
round(gpu_mutual_info(iris[1:4]), 2)

# It sees a dependence that correlation does not.
u <- seq(-1, 1, length.out = 200)
gpu_mutual_info(u, y = cbind(square = u^2, shuffled = sample(u)))
cor(u, u^2)
}
