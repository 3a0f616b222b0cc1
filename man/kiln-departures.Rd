\name{kiln-departures}
\alias{kiln-departures}
\title{Where a gpuarray Differs from a Plain Value}
\description{
  After \code{\link{host}()}, a result is the one that base R gives for the same numbers. These are
  the exceptions.
}
\section{Warnings}{
  \dQuote{NaNs produced} and its kin come when the value is computed: at the next kiln call that
  waits for the device. So \code{tryCatch(log(x), warning = )} must have \code{gpu_sync()} inside
  it. The warning names the call that made the value, and comes once, however often the value is
  used. A value that is never computed never warns, nor does one made under
  \code{suppressWarnings()}. A slice of an array too large to store warns only of its own values.

  A warning that base R gives for each value, slice or group comes once. That of a density for a
  count that is not whole does not give the count. \code{beta()} and \code{lbeta()} do not warn of
  overflow or underflow, and complex \code{exp()} warns only if its real part is computed.
}
\section{The class}{
  \code{identical(x, plain)} and \code{all.equal(plain, x)} see the class, and need \code{host(x)}.
  That holds for subsets and for the results of \code{which()}, \code{sort()} and their kin too.

  \code{is.vector()} is false for anything with a class. kiln's own version looks past it, but other
  packages call base R's, so \code{writeBin()}, \code{stack()}, \code{PP.test()} and
  \code{dotchart()} need \code{host(x)} for a vector. \code{poly()} drops its names.

  Base functions may copy the class to a plain result. Such a value works everywhere that a gpuarray
  does, and \code{host()} takes the class off.

  Before R 4.3, an operator cannot choose between two classes that both have methods. With a
  \code{Date}, a \code{difftime}, a time series, a factor or a data frame as the other operand, R
  warns of \dQuote{Incompatible methods} and ignores both: use \code{host(x)}.
}
\section{Other packages}{
  Code that insists on an exact class, such as \code{data.table::fifelse()},
  \code{data.table::rbindlist()}, \code{Matrix::Diagonal()} or a tibble's row subscript, needs \code{host(x)}. So does an S4 method for a class union from a
  package other than Matrix, if that package was loaded after kiln.

  The masked functions of \link{gpuarray} add about 4 microseconds to a call on plain input, and
  evaluate their data arguments even if they then hand over to another package's version. Passed to
  a cluster worker, as in \code{parSapply(cl, x, sd)}, they need kiln to be installed there.

  The S4 generics there hide a version that another package has attached earlier, unless it shares
  the generic as Matrix does. As with any S4 generic, an error in their argument loses its class.

  A finalizer may find that the arrays of its dead object have been released first. Using one is
  then an error.
}
\section{Transfers}{
  These are right, but download the array: calls that R dispatches on a plain first argument, such
  as \code{c(0, x)}, \code{max(0, x)}, \code{plain[x]}, \code{plain[i] <- x} and
  \code{solve(plain, x)}; \code{sapply()};
  calls qualified with \code{base::} or \code{stats::}; and every function that \link{gpuarray} does
  not list. Write \code{c(gpu(0), x)} or \code{append(0, x)} to stay on the device.

  Code that may write to an array, such as \code{saveRDS()} and much compiled
  code, makes the host's copy the true one. Each later use uploads it, until \code{x <- gpu(x)}.
  \code{\link{gpu_profile}()} shows both kinds of transfer.
}
\section{Numbers}{
  \code{+ - * /}, \code{sqrt()}, comparisons, logic, rounding and integer results are identical to
  base R's. Other element-wise functions are within 7 units in the last place of the true value,
  tails included (\code{lgamma()} and \code{digamma()} of a negative number, within 9 of 1); in
  places that is closer than base R is. The densities and p-values other than the normal and logistic
  ones are within about 50 units, times the size of their logarithm where that is above 1. Where
  versions of R disagree on their edge cases, they mostly follow R 4.5.

  Sums, means and products carry about twice the digits of a double, where base R uses a long
  double. They can differ from base R's in the last place, and a product never overflows on the way
  to a finite result. They repeat bit for bit on one back end. Matrix products add in another
  order than R's BLAS, and \link{kiln-algebra} gives the differences of the factorisations.
  \link{kiln-statistics} and \code{\link{gpu_lm}} give those of the statistical functions.

  So it is with scans and \code{rowsum()}, which base R adds in plain double. In a scan, \code{NA}
  replaces an earlier \code{NaN}, as from R 4.5. An even median, a trimmed mean and the \code{"BY"}
  adjustment can differ in the last places. Where 0 and -0 tie, an extreme or a quantile may be
  either. Complex division avoids an overflow in huge numerators. Fourier transforms on a GPU come
  from cuFFT, and round as it does.

  \code{max.col()} breaks ties at random under \code{set.seed()}, but not as base R would for that
  seed.

  Where \code{NA} meets \code{NaN} in arithmetic the result may be either, as in base R.
}
\examples{
x <- gpu(c(4, -1))
y <- sqrt(x) # No warning yet.
tryCatch(host(y), warning = conditionCall)
}
