\name{gpuarray}
\alias{gpuarray}
\alias{gpuarray-class}
\alias{gpulogical-class}
\alias{gpuinteger-class}
\alias{gpudouble-class}
\alias{gpucomplex-class}
\alias{gpumatrix-class}
\alias{gpundarray-class}
\alias{ifelse}
\alias{pmin}
\alias{pmax}
\alias{sd}
\alias{atan2}
\alias{beta}
\alias{lbeta}
\alias{lchoose}
\alias{pnorm}
\alias{qnorm}
\alias{dnorm}
\alias{plogis}
\alias{qlogis}
\alias{pbeta}
\alias{pchisq}
\alias{pexp}
\alias{pf}
\alias{pgamma}
\alias{pt}
\alias{p.adjust}
\alias{dbeta}
\alias{dbinom}
\alias{dcauchy}
\alias{dchisq}
\alias{dexp}
\alias{dgamma}
\alias{dlnorm}
\alias{dnbinom}
\alias{dpois}
\alias{dt}
\alias{dunif}
\alias{matrix}
\alias{array}
\alias{append}
\alias{embed}
\alias{row}
\alias{col}
\alias{upper.tri}
\alias{lower.tri}
\alias{outer}
\alias{\%o\%}
\alias{\%x\%}
\alias{sweep}
\alias{proportions}
\alias{prop.table}
\alias{order}
\alias{rank}
\alias{is.unsorted}
\alias{match}
\alias{\%in\%}
\alias{findInterval}
\alias{mad}
\alias{IQR}
\alias{fivenum}
\alias{apply}
\alias{max.col}
\alias{which.max}
\alias{which.min}
\alias{ave}
\alias{tapply}
\alias{tabulate}
\alias{table}
\alias{complex}
\alias{fft}
\alias{mvfft}
\alias{convolve}
\alias{is.vector}
\alias{rle}
\alias{\%*\%}
\alias{colSums}
\alias{rowSums}
\alias{colMeans}
\alias{rowMeans}
\alias{diag}
\alias{diag<-}
\alias{drop}
\alias{toeplitz}
\alias{which}
\alias{crossprod}
\alias{tcrossprod}
\alias{kronecker}
\alias{colSums,gpuarray-method}
\alias{rowSums,gpuarray-method}
\alias{colMeans,gpuarray-method}
\alias{rowMeans,gpuarray-method}
\alias{diag,gpuarray-method}
\alias{diag<-,gpuarray-method}
\alias{drop,gpuarray-method}
\alias{toeplitz,gpuarray-method}
\alias{which,gpuarray-method}
\alias{toeplitz,ANY-method}
\alias{crossprod,gpuarray,ANY-method}
\alias{crossprod,ANY,gpuarray-method}
\alias{crossprod,gpuarray,gpuarray-method}
\alias{tcrossprod,gpuarray,ANY-method}
\alias{tcrossprod,ANY,gpuarray-method}
\alias{tcrossprod,gpuarray,gpuarray-method}
\alias{kronecker,gpuarray,ANY-method}
\alias{kronecker,ANY,gpuarray-method}
\alias{kronecker,gpuarray,gpuarray-method}
\title{Arrays on the Device}
\description{
  A gpuarray is a logical, integer, double or complex vector, matrix or array whose values live on a
  device. It is a real R vector: a function that knows nothing of kiln reads it through one
  download, and \code{saveRDS()} writes a plain vector that opens without kiln.
}
\section{What runs on the device}{
  All take base R's arguments, and follow its rules for recycling, types, ties, missing values and
  attributes. See \link{kiln-departures} for the differences.
  \tabular{ll}{
    Operators \tab \code{+ - * / ^ \%\% \%/\% == != < <= > >= & | !}, \code{xor} \cr
    Maths \tab The \code{\link[base:groupGeneric]{Math}} group, \code{atan2}, \code{beta},
      \code{lbeta}, \code{lchoose} \cr
    Tests \tab \code{is.na}, \code{is.nan}, \code{is.finite}, \code{is.infinite} \cr
    Selection \tab \code{ifelse}, \code{pmin}, \code{pmax} \cr
    Coercion \tab \code{as.numeric}, \code{as.integer}, \code{as.logical}, \code{as.complex},
      \code{as.vector}, \code{as.matrix}, \code{as.array} \cr
    Indexing \tab \code{[}, \code{[[}, \code{[<-}, \code{[[<-}, with every kind of subscript;
      \code{which}, \code{head}, \code{tail} \cr
    Joining \tab \code{c}, \code{append}, \code{cbind}, \code{rbind}, \code{rep}, \code{rep_len},
      \code{rep.int}, \code{rev}, \code{length<-} \cr
    Shape \tab \code{t}, \code{aperm}, \code{drop}, \code{matrix}, \code{array}, \code{dim<-},
      \code{names<-}, \code{dimnames<-}, \code{diag}, \code{diag<-}, \code{row}, \code{col},
      \code{upper.tri}, \code{lower.tri}, \code{embed} \cr
    Spreading \tab \code{outer}, \code{\%o\%}, \code{kronecker}, \code{\%x\%}, \code{sweep},
      \code{scale}, \code{proportions}, \code{prop.table} \cr
    Summaries \tab \code{sum}, \code{prod}, \code{min}, \code{max}, \code{range}, \code{any},
      \code{all}, \code{anyNA}, \code{mean}, \code{weighted.mean}, \code{sd}, \code{which.min},
      \code{which.max}; \code{summary} of a vector \cr
    Quantiles \tab \code{median}, \code{quantile}, \code{mad}, \code{IQR}, \code{fivenum} \cr
    Order \tab \code{sort}, \code{order}, \code{rank}, \code{is.unsorted}, \code{unique},
      \code{duplicated}, \code{anyDuplicated}, \code{match}, \code{\%in\%}, \code{findInterval} \cr
    Scans \tab \code{cumsum}, \code{cumprod}, \code{cummax}, \code{cummin}, \code{diff},
      \code{\link{gpu_filter}} \cr
    Margins \tab \code{colSums}, \code{rowSums}, \code{colMeans}, \code{rowMeans}, \code{max.col},
      \code{apply} \cr
    Groups \tab \code{rowsum}, \code{tapply}, \code{ave}, \code{tabulate}, \code{table}, \code{cut} \cr
    Products \tab \code{\%*\%}, \code{crossprod}, \code{tcrossprod} \cr
    Linear algebra \tab \code{solve}, \code{chol}, \code{qr}, \code{eigen}, \code{svd} and their kin:
      see \link{kiln-algebra} \cr
    Statistics \tab \code{var}, \code{cor}, \code{dist}, \code{hclust}, \code{kmeans}, \code{prcomp} and
      their kin: see \link{kiln-statistics}; \code{lm.fit}, \code{glm.fit} and theirs:
      see \code{\link{gpu_lm}} \cr
    Densities \tab \code{dnorm}, \code{dbeta}, \code{dbinom}, \code{dcauchy}, \code{dchisq},
      \code{dexp}, \code{dgamma}, \code{dlnorm}, \code{dnbinom}, \code{dpois}, \code{dt},
      \code{dunif} \cr
    Probabilities \tab \code{pnorm}, \code{qnorm}, \code{plogis}, \code{qlogis}, \code{pbeta},
      \code{pchisq}, \code{pexp}, \code{pf}, \code{pgamma}, \code{pt}, \code{p.adjust} \cr
    New arrays \tab \code{\link{gpu_full}}, \code{gpu_seq}, \code{gpu_diag}; \code{\link{gpu_runif}}
      and the other draws, \code{gpu_sample} \cr
    Complex \tab \code{complex}, \code{Re}, \code{Im}, \code{Mod}, \code{Arg}, \code{Conj},
      \code{fft}, \code{mvfft}, \code{convolve}; \code{+ - * / ^ == !=}, \code{abs}, \code{exp},
      \code{log}, \code{sqrt}, \code{sum}, \code{mean}, \code{cumsum}, \code{diff}, \code{ifelse},
      \code{outer}, the tests, row and column sums and means, subscripts, \code{c}, \code{cbind},
      \code{rbind}, \code{rep}, \code{rev}, \code{t}, \code{aperm}, \code{matrix}, \code{array},
      \code{diag}, the products, \code{solve}
  }
  A summary, a whole array's quantiles, a \code{table()} and a single element are plain values, so
  \code{if} and \code{optim()} work. \code{cut()} gives a factor whose codes stay on the device until
  they are read. Every other result is a gpuarray. A plain operand is uploaded at each call, so give
  \code{gpu()} the data that a loop uses again.

  Called from a package that does not import kiln, the coercions and \code{[} return plain values.

  \code{print()} and \code{str()} name the device, and fetch only the values that they show.
}
\section{Functions of margins and groups}{
  \code{apply()} treats all slices at once if its function is 
  \code{sum}, \code{mean}, \code{var}, \code{sd}, \code{min}, \code{max}, \code{range},
  \code{prod}, \code{any}, \code{all}, \code{median}, \code{mad}, \code{quantile}, \code{which.min},
  \code{which.max}, \code{rank}, \code{sort}, \code{order}, \code{cumsum}, \code{cumprod},
  \code{cummax} or \code{cummin}. \code{tapply()} and \code{ave()} do so for the reducers among
  these and \code{length}, and \code{ave()} for the others too.

  Any other function gets gpuarray slices if they hold 32,768 values or more, and otherwise the
  array is downloaded once. So it is where \code{NA} makes the results differ in length.
}
\section{What goes to the host}{
  An argument that has no device path runs base R on the host, and \code{\link{gpu_profile}()} shows
  that. The usual ones are text, dates or other classed values among the data; \code{ncp};
  \code{incomparables}; \code{partial} and \code{index.return} in \code{sort()}; Hommel's adjustment;
  and more than \eqn{2^{31} - 1}{2^31 - 1} values to sort or to match against.

  Names live on the host. So subscripting, sorting or \code{which()} of an array that has names
  downloads the positions, and groups download their distinct values if the labels are read.
}
\section{Cost}{
  Arithmetic, transposes, repeats, large slices, \code{outer()} and random draws are lazy, and fuse
  into the pass that uses them: \code{sum(exp(-outer(x, y, "-")^2))} never stores the matrix. A slice
  of more than a sixteenth of an array keeps that array alive until it is computed.

  Assigning to part of an array copies it the first time, and then writes in place, so a loop can
  fill a matrix column by column. Other variables never see the change. Growing an array copies it
  each time. A subscript costs tens of microseconds, so use \code{host()} before a loop over single
  elements.
}
\section{Masked functions}{
  The functions in the table that are not generic are exported under their own names, as are
  \code{is.vector}, \code{rle} and, before R 4.3, \code{\%*\%}. Given plain
  input, each calls the function that would have been found without kiln. See \code{?base::ifelse}
  and so on for their arguments.

  The row and column sums and means, \code{diag}, \code{diag<-}, \code{drop}, \code{kronecker},
  \code{toeplitz}, \code{which}, \code{chol2inv}, \code{norm}, \code{rcond}, \code{cov2cor}, the
  functions of a QR and, before R 4.4, \code{crossprod} and \code{tcrossprod} are S4
  generics that kiln shares with the Matrix package.
}
\examples{
x <- gpu(iris[1:4])
setosa <- gpu(iris$Species == "setosa")
minus_loglik <- function(b) {
  e <- drop(x \%*\% b)
  sum(b^2) - sum(setosa * e - log1p(exp(e)))
}
optim(numeric(4), minus_loglik, method = "BFGS")$par

z <- scale(x)
apply(z[order(z[, 1])[1:10], ], 2, median)

# Whole programs: a mixture model, a particle filter, a stencil and others.
list.files(system.file("programs", package = "kiln"))
}
