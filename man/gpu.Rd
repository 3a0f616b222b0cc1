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
gpu(x)
host(x)
gpu_sync(x = NULL)
}
\arguments{
  \item{x}{For \code{gpu()}, a logical, integer or double vector, matrix or array, or a data frame
    of such columns, which becomes a matrix. For the others, any value; they look inside lists and
    data frames.}
}
\details{
  Attributes are kept. Numbers with a class of their own, such as a time series or a table, keep
  it, and its methods run on the host; use \code{gpu(unclass(x))} or \code{as.vector()} to compute
  on the device.

  \code{gpu()} of an array that is already on the current device costs nothing.

  Only timing needs \code{gpu_sync()}: arithmetic is lazy, and a GPU works while R goes on. With no
  argument it waits for the work that has been started.
}
\value{
  \code{gpu()} returns a gpuarray, and \code{host()} a plain value. \code{gpu_sync()} returns
  \code{x}, invisibly.
}
\examples{
x <- gpu(USArrests)
share <- x / rowSums(x)
share
head(host(share))
system.time(gpu_sync(exp(x)))
}
