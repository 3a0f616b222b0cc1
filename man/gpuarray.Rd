\name{gpuarray}
\alias{gpuarray}
\alias{gpuarray-class}
\alias{gpulogical-class}
\alias{gpuinteger-class}
\alias{gpudouble-class}
\alias{gpumatrix-class}
\alias{gpundarray-class}
\alias{ifelse}
\alias{pmin}
\alias{pmax}
\alias{var}
\alias{sd}
\alias{pnorm}
\alias{qnorm}
\alias{dnorm}
\alias{plogis}
\alias{qlogis}
\alias{is.vector}
\alias{rle}
\alias{embed}
\alias{mahalanobis}
\alias{toeplitz}
\alias{\%*\%}
\alias{crossprod}
\alias{tcrossprod}
\alias{colSums}
\alias{rowSums}
\alias{colMeans}
\alias{rowMeans}
\alias{drop}
\alias{colSums,gpuarray-method}
\alias{rowSums,gpuarray-method}
\alias{colMeans,gpuarray-method}
\alias{rowMeans,gpuarray-method}
\alias{drop,gpuarray-method}
\alias{toeplitz,gpuarray-method}
\alias{crossprod,gpuarray,ANY-method}
\alias{crossprod,ANY,gpuarray-method}
\alias{crossprod,gpuarray,gpuarray-method}
\alias{tcrossprod,gpuarray,ANY-method}
\alias{tcrossprod,ANY,gpuarray-method}
\alias{tcrossprod,gpuarray,gpuarray-method}
\title{Arrays on the Device}
\description{
  A gpuarray is a logical, integer or double vector, matrix or array whose values live on a device.
  It is a real R vector: a function that knows nothing of kiln reads it through one download, and
  \code{saveRDS()} writes a plain vector that opens without kiln.
}
\section{What runs on the device}{
  All take base R's arguments, and follow its rules for recycling, types, missing values and
  attributes. An argument that has no device path, such as \code{mean(trim = )}, runs base R on the
  host. See \link{kiln-departures} for the differences.
  \tabular{ll}{
    Operators \tab \code{+ - * / ^ \%\% \%/\% == != < <= > >= & | !}, \code{xor} \cr
    Maths \tab The \code{\link[base:groupGeneric]{Math}} group, but for the cumulative functions \cr
    Tests \tab \code{is.na}, \code{is.nan}, \code{is.finite}, \code{is.infinite} \cr
    Selection \tab \code{ifelse}, \code{pmin}, \code{pmax} \cr
    Distributions \tab \code{pnorm}, \code{qnorm}, \code{dnorm}, \code{plogis}, \code{qlogis} \cr
    Coercion \tab \code{as.numeric}, \code{as.integer}, \code{as.logical}, \code{as.vector},
      \code{as.matrix} \cr
    Shape \tab \code{t}, \code{drop}, \code{dim<-}, \code{names<-}, \code{dimnames<-} \cr
    Summaries \tab \code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any},
      \code{all}, \code{anyNA}, \code{mean}, \code{sd}, \code{var} of a vector \cr
    Margins \tab \code{colSums}, \code{rowSums}, \code{colMeans}, \code{rowMeans} \cr
    Products \tab \code{\%*\%}, \code{crossprod}, \code{tcrossprod}
  }
  A summary is a plain value, so \code{if} and \code{optim()} work. Every other result is a
  gpuarray. A plain operand is uploaded at each call, so give \code{gpu()} the data that a loop
  uses again.

  Called from a package that does not import kiln, the coercions return plain values.

  \code{print()} and \code{str()} name the device, and fetch only the values that they show.
}
\section{Masked functions}{
  Functions that are not generic are exported under their own names: \code{ifelse}, \code{pmin},
  \code{pmax}, \code{var}, \code{sd}, the distributions, \code{is.vector}, \code{rle}, \code{embed},
  \code{mahalanobis} and, before R 4.3, \code{\%*\%}. Given plain input, each calls
  the function that would have been found without kiln. See \code{?base::ifelse} and so on for their
  arguments.

  The margins, \code{drop}, \code{toeplitz} and, before R 4.4, \code{crossprod} and \code{tcrossprod} are S4 generics
  that kiln shares with the Matrix package.
}
\examples{
x <- gpu(iris[1:4])
setosa <- gpu(iris$Species == "setosa")
minus_loglik <- function(b) {
  e <- drop(x \%*\% b)
  sum(b^2) - sum(setosa * e - log1p(exp(e)))
}
optim(numeric(4), minus_loglik, method = "BFGS")$par
}
