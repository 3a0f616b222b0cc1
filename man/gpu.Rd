\name{gpu}
\alias{gpu}
\alias{host}
\alias{gpu_sync}
\title{Move Values to and from the Device}
\description{
  \code{gpu()} copies a value to the current device, as a \link{gpuarray}. \code{host()} gives a
  plain R value back. \code{gpu_sync()} computes an array, stores it on its device, and waits.
}
\usage{
gpu(x, type = NULL)
host(x)
gpu_sync(x = NULL)
}
\arguments{
  \item{x}{For \code{gpu()}, a logical, integer, double or complex vector, matrix or array, or a data frame
    of such columns, which becomes a matrix; or a sparse matrix of \pkg{Matrix}, which becomes a
    \link{gpusparse}. For the others, any value; they look inside lists and
    data frames.}
  \item{type}{\code{NULL} to keep the type of \code{x}, or one of \code{"logical"}, \code{"integer"},
    \code{"float32"} and \code{"double"}. A complex \code{x} takes none, and a sparse one
    cannot be integer.}
}
\details{
  Attributes are kept. Numbers with a class of their own, such as a time series or a table, keep
  it, and its methods run on the host; use \code{gpu(unclass(x))} or \code{as.vector()} to compute
  on the device.

  \code{gpu()} of an array that is already on the current device costs nothing.

  Only timing needs \code{gpu_sync()}: arithmetic is lazy, and a GPU works while R goes on. With no
  argument it waits for the work that has been started.
}
\section{Single precision}{
  A \code{"float32"} array takes half the memory, and its arithmetic suits consumer cards, which run
  double 30 to 60 times more slowly. To R it is a double vector whose class includes
  \code{"gpufloat"}; it keeps its precision when saved.

  An R scalar, or a logical or integer array, does not promote it: \code{x == 0.1} compares with 0.1
  rounded to float32. A double array does, plain or not. Sums, means, variances and scans accumulate
  in double; an array result is then rounded, and a plain one is not.

  A GPU computes \code{+ - * /}, squares, comparisons, \code{abs}, \code{pmin}, \code{pmax},
  \code{sqrt}, \code{exp}, \code{expm1}, \code{log}, \code{log1p}, \code{sin}, \code{cos},
  \code{tanh}, \code{plogis}, \code{pnorm} and matrix products in float32; there a product may turn
  \code{NA} into \code{NaN}. Anything else is computed in double and rounded.
}
\value{
  \code{gpu()} returns a gpuarray, and \code{host()} a plain value; for a sparse matrix, a
  gpusparse and a \code{dgCMatrix}. \code{gpu_sync()} returns
  \code{x}, invisibly.
}
\examples{
x <- gpu(USArrests)
share <- x / rowSums(x)
share
head(host(share))
system.time(gpu_sync(exp(x)))
gpu(USArrests, "float32") / 3
}
