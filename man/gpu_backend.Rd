\name{gpu_backend}
\alias{gpu_backend}
\alias{gpu_device}
\title{Choose Where New Work Runs}
\description{
  Get or set the back end and the GPU. The default is GPU 0 if it can be used, and the CPU
  otherwise; \env{KILN_BACKEND} changes it.
}
\usage{
gpu_backend(backend = NULL)
gpu_device(device = NULL)
}
\arguments{
  \item{backend}{\code{"cuda"} or \code{"cpu"}.}
  \item{device}{The number of a GPU, counted from 0 as CUDA does. Setting it selects the CUDA back
    end.}
}
\details{
  Arrays stay where they were made. One that is used on another device is copied there for that
  call; \code{x <- gpu(x)} moves it for good.

  A forked process, as in \code{parallel::mclapply()}, computes on one CPU thread, and gets an error
  for an array whose values are only on a GPU.
}
\value{
  With no argument, the current setting; \code{gpu_device()} is \code{NA} on the CPU. Otherwise the
  previous setting, invisibly: \code{NULL} or \code{NA} if none had been made.
}
\examples{
previous <- gpu_backend()
gpu_backend("cpu")
gpu(1:3) * 2
gpu_backend(previous)
gpu_device()
}
