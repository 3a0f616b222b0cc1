\name{gpu_granger}
\alias{gpu_granger}
\title{Granger Causality Tests for All Pairs of Series}
\description{
  For each ordered pair of columns, tests whether the past of one helps to predict the other,
  beyond an intercept and that other's own past.
}
\usage{
gpu_granger(x, lag = 1L)
}
\arguments{
  \item{x}{at least two series, as the columns of a gpuarray, a plain matrix, a time series or a
    numeric data frame. The values must be finite, and there must be at least
    \code{3 * lag + 2} rows.}
  \item{lag}{how many past values of each series enter the regressions.}
}
\details{
  The effect, less its first \code{lag} values, is regressed on an intercept and its own
  \code{lag} lags, and then on the cause's lags as well. The test is that of
  \code{\link[stats]{anova}} for the two \code{\link[stats]{lm}} fits. It has \code{lag} and
  \code{nrow(x) - 3 * lag - 1} degrees of freedom, unless some lags are collinear.

  As in \code{lm}, a lag is left out if the earlier terms leave less than \code{1e-7} of it.
  Here that is measured after centring, so a series far from the origin is not taken for the
  intercept. A lag is also left out if what remains is below 16 roundings of its mean.

  There is no test, and \code{df1} is 0, if the cause adds no lag, as when it is constant or a
  copy of the effect; or if the effect's own past predicts it exactly, as for a constant or a
  straight line. If the cause makes the prediction exact, the statistic is \code{Inf}. Exactly
  means to \code{1e-12} of the effect's spread, or to 16 roundings of its mean.

  All pairs come from products of orthonormal bases of the lags, in double precision. A pair
  that would lose more than five digits that way is redone by orthogonalisation, which is slower.
  The bases are made for a few series at a time, and never held whole.

  The p-values are not adjusted for the number of tests: see \code{\link[stats]{p.adjust}}. The F
  distribution assumes stationary series.
}
\value{
  A list of square gpuarray matrices. Element \code{[i, j]} tests whether column \code{i} helps
  to predict column \code{j}, so the dimnames are named \code{cause} and \code{effect}. The
  diagonals are \code{NA}.
  \item{statistic}{the F statistics, or \code{NA} where there is no test.}
  \item{p.value}{their upper tail probabilities.}
  \item{df1, df2}{the degrees of freedom of their numerators and denominators, as integers.}
}
\references{
  Granger, C. W. J. (1969) Investigating causal relations by econometric models and
  cross-spectral methods. \emph{Econometrica} \bold{37}, 424--438.
}
\seealso{\code{\link{gpu_mutual_info}}}
\examples{
returns <- diff(log(EuStockMarkets))
found <- gpu_granger(returns, lag = 2)
round(found$p.value, 3)

found$statistic["SMI", "DAX"]
dax <- embed(returns[, "DAX"], 3)
smi <- embed(returns[, "SMI"], 3)
anova(lm(dax[, 1] ~ dax[, -1]), lm(dax[, 1] ~ dax[, -1] + smi[, -1]))$F[2]
}
