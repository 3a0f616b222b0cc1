\name{gpu_run}
\alias{gpu_run}
\title{Run an Unchanged Script with Its Large Products on the GPU}
\description{
Runs an R script in a new process, with NVIDIA's NVBLAS in front of R's own BLAS. Large products
of plain matrices then use the GPU, in the script and in any package that it calls. The script
need not know of kiln.
}
\usage{
gpu_run(script, blas = TRUE, args = character())
}
\arguments{
  \item{script}{The path of an R script. It runs under \code{Rscript}, in the current directory.}
  \item{blas}{Whether to use NVBLAS. Where kiln is not on a GPU, the script runs on R's own BLAS,
    and a message says why.}
  \item{args}{What \code{commandArgs(trailingOnly = TRUE)} gives the script.}
}
\details{
A product goes to the current \code{\link{gpu_device}} if it takes at least \eqn{2^{30}}{2^30}
multiplications, and 250 for each value of its operands and result: from 1024 x 1024 for square
matrices. That covers \code{\%*\%}, \code{crossprod()} and \code{tcrossprod()}, real and complex,
and compiled code that calls \code{dgemm}, \code{zgemm} or \code{dsyrk} for a new result.

Every product moves its operands to the GPU and its result back. So it gains most for large, square
matrices, and where R's BLAS is slow or has few cores. A \code{\link{gpuarray}} stays on the GPU,
and is far faster.

These stay on R's own BLAS: factorisations such as \code{chol()} and \code{solve()}, matrices with
\code{NA}, forked children, processes that the script starts, and any product that the GPU fails to
do, as when its memory is full.

NVBLAS prints one line when it starts. A script that begins with a byte order mark, which
\code{Rscript} cannot read, runs from a temporary copy without it.
}
\value{
0, invisibly. A script that ends with another status gives an error of class
\code{kiln_error_script}.
}
\examples{
script <- tempfile(fileext = ".R")
writeLines("x <- diag(3) \%*\% diag(3); stopifnot(sum(x) == 3)", script)
gpu_run(script)
unlink(script)
}
