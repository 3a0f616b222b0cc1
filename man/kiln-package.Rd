\name{kiln-package}
\alias{kiln-package}
\alias{kiln}
\docType{package}
\title{Fused Array Arithmetic on the GPU and on All CPU Cores}
\description{
  Write \code{x <- gpu(x)} and keep the rest of your code. Element-wise calls are recorded, and
  run as one pass over memory when a result is needed: on an NVIDIA GPU if there is one, and on
  all CPU cores otherwise. The answers are base R's.
}
\details{
  \tabular{ll}{
    \code{\link{gpu}}, \code{\link{host}} \tab To and from the device. \cr
    \link{gpuarray} \tab What runs on the device. \cr
    \code{\link{gpu_full}}, \code{\link{gpu_runif}} \tab Arrays and random draws made on the device. \cr
    \link{kiln-algebra}, \code{\link{gpu_svds}}, \link{gpu_batch} \tab Linear algebra. \cr
    \link{kiln-statistics}, \code{\link{gpu_knn}} \tab Correlations, distances, clusters and components. \cr
    \code{\link{gpu_lm}}, \code{\link{gpu_granger}}, \code{\link{gpu_mutual_info}} \tab Models, and tests of all pairs. \cr
    \link{gpusparse} \tab Sparse matrices. \cr
    \code{\link{gpu_run}} \tab The GPU for a script that does not use kiln. \cr
    \link{kiln-departures} \tab Where a gpuarray differs from a plain value. \cr
    \link{kiln-migration} \tab The functions of other GPU packages, in kiln. \cr
    \code{\link{gpu_backend}}, \code{\link{gpu_info}} \tab Which device is in use, and why. \cr
    \code{\link{gpu_profile}} \tab Where the time and the transfers go.
  }
}
\section{Errors}{
  Every error has the class \code{kiln_error}, and one of these. Arrays are intact after each but
  the last.
  \describe{
    \item{\code{kiln_error_type}}{Input that is not logical, integer, double or complex.}
    \item{\code{kiln_error_subscript}}{A subscript that is out of bounds, or not valid.}
    \item{\code{kiln_error_shape}}{Shapes that do not conform.}
    \item{\code{kiln_error_singular}}{A matrix that is singular, or not positive definite.}
    \item{\code{kiln_error_convergence}}{An iteration that did not converge.}
    \item{\code{kiln_error_dense}}{A call that would make a sparse matrix dense.}
    \item{\code{kiln_error_size}}{A result that is larger than R, or a CUDA library, allows.}
    \item{\code{kiln_error_memory}}{No room on the device, even after collecting garbage.}
    \item{\code{kiln_error_argument}}{Any other bad argument.}
    \item{\code{kiln_error_backend}}{A GPU or a CUDA library that cannot be used.}
    \item{\code{kiln_error_script}}{A script of \code{\link{gpu_run}()} that failed.}
    \item{\code{kiln_error_device}}{A failure that CUDA reported.}
  }
}
\section{Long computations}{
  Fits, and functions of all pairs, can be interrupted between their steps. In an interactive session
  they show a progress bar after two seconds. \code{options(kiln.progress = )} turns it on or off.
}
\section{Environment variables}{
  \describe{
    \item{\env{KILN_BACKEND}}{\code{cuda} or \code{cpu}. With \code{cuda}, having no usable GPU is
      an error.}
    \item{\env{KILN_EXECUTOR}}{How the GPU runs a program. \code{auto}, the default, interprets it
      at once, and compiles it in the background when it has been used enough. \code{interpreter}
      never compiles, and \code{compiled} always waits for the compiler. Results are the same, bit
      for bit.}
    \item{\env{KILN_CACHE_DIR}}{Where compiled kernels are kept: at most 509 files, of at most 1 MB
      each. The default is \file{kernels} in \code{tools::R_user_dir("kiln", "cache")}. It can be
      deleted at any time.}
    \item{\env{OMP_NUM_THREADS}, \env{OMP_THREAD_LIMIT}}{The CPU threads, for computing and for
      transfers. Results do not depend on their number.}
  }
}
\examples{
x <- gpu(faithful$eruptions)
sum(dnorm(x, mean(x), sd(x), log = TRUE))
}
\keyword{package}
