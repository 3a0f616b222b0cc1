\name{gpu_knn}
\alias{gpu_knn}
\title{Exact Nearest Neighbours}
\description{
  Finds the \code{k} rows of \code{x} that are nearest to each query, by Euclidean distance,
  without storing all the distances.
}
\usage{
gpu_knn(x, k, query = NULL)
}
\arguments{
  \item{x}{the points, one in each row: a gpuarray, a plain matrix or a numeric data frame, with
    finite values. A vector is one column.}
  \item{k}{how many neighbours to find: from 1 to \code{nrow(x)}, or to \code{nrow(x) - 1}
    without \code{query}.}
  \item{query}{the points whose neighbours are wanted, in any of the forms of \code{x}. Columns
    are matched by position. With \code{NULL}, each row of \code{x} is a query, and is not its own
    neighbour, though its duplicates are.}
}
\details{
  The search is exact. One pass over all pairs, with a bound on its rounding error, rules out most
  rows, and the distances of the rest are computed from differences. So near-duplicate rows and data far
  from the origin keep their digits, and a duplicate is at exactly 0. Of rows at the same computed
  distance, the one with the lower index comes first. All arithmetic is in double precision, also
  for float32 input.

  The time grows as \code{nrow(x) * nrow(query) * ncol(x)}. It is longer where few rows can be
  ruled out: for a \code{k} in the hundreds, or when most distances tie with the \code{k}-th. The
  work goes in runs of queries, which take bounded memory. It can be interrupted, and shows a
  progress bar in an interactive session.
}
\value{
  A list of two gpuarray matrices, with a row for each query and \code{k} columns, nearest first.
  They have the queries' row names.
  \item{index}{the neighbours' row numbers in \code{x}, as integers.}
  \item{distance}{their distances.}
}
\seealso{\code{\link[stats]{dist}}}
\examples{
found <- gpu_knn(scale(USArrests), 2)
head(found$distance)
rownames(USArrests)[host(found$index["Ohio", ])]

# Classify every tenth flower by its nearest among the others.
held <- seq(10, 150, by = 10)
nearest <- gpu_knn(iris[-held, 1:4], 1, query = iris[held, 1:4])$index
table(iris$Species[-held][host(nearest)], iris$Species[held])
}
