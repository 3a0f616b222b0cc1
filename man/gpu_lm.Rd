\name{gpu_lm}
\alias{gpu_lm}
\alias{gpu_glm}
\alias{lm.fit}
\alias{.lm.fit}
\alias{lm.wfit}
\alias{lsfit}
\alias{glm.fit}
\title{Linear and Generalised Linear Models}
\description{
  \code{gpu_lm()} and \code{gpu_glm()} are \code{\link[stats]{lm}()} and \code{\link[stats]{glm}()}
  with the design matrix built and fitted on the device. They return ordinary \code{lm} and
  \code{glm} objects.

  \code{lm.fit()}, \code{.lm.fit()}, \code{lm.wfit()}, \code{lsfit()} and \code{glm.fit()} keep their
  names and arguments, and fit on the device if their data hold a \link{gpuarray}. See
  \code{?stats::lm.fit} and so on.
}
\usage{
gpu_lm(formula, data, subset, weights, na.action, method = "qr",
       model = TRUE, x = FALSE, y = FALSE, qr = TRUE, singular.ok = TRUE,
       contrasts = NULL, offset, tol = 1e-07)

gpu_glm(formula, family = stats::gaussian, data, weights, subset, na.action,
        start = NULL, etastart, mustart, offset, control = list(...),
        model = TRUE, method = "glm.fit", x = FALSE, y = TRUE,
        singular.ok = TRUE, contrasts = NULL, ...)
}
\arguments{
  \item{formula, subset, weights, na.action, offset, contrasts, singular.ok, model, x, y, qr}{as in
    \code{\link[stats]{lm}()}.}
  \item{data}{a data frame, list or environment, whose variables may be gpuarrays; a gpuarray
    matrix with column names, such as \code{gpu()} makes of a numeric data frame; or an object that
    \code{as.data.frame()} takes, such as a table or a time series.}
  \item{method}{the default, or \code{"model.frame"} for the model frame alone.}
  \item{tol}{the tolerance for aliased columns, as in \code{\link[stats]{lm.fit}()}.}
  \item{family, start, etastart, mustart, control, \dots}{as in \code{\link[stats]{glm}()}.}
}
\details{
  All fits are in double precision, also of float32 data. Aliased columns get \code{NA}, and a
  matrix response fits all its columns at once. Non-convergence and separation warn as in stats.

  \code{data.frame()} downloads a gpuarray. To keep one on the device beside factors, use a list, or
  add it with \code{data$x <- gpu(x)}.

  Every family and link of stats runs on the device. Any other part of a family, such as the
  variance of a negative binomial, is called with plain vectors; the matrix still stays on the
  device. So it is with an \code{na.action} of your own, which gets a plain frame.

  A linear model is solved by a QR decomposition. A tall GLM takes its steps by the normal equations
  while no column's variance inflation factor passes \eqn{2^{20}}{2^20}, and by QR from then on. The
  coefficients of a badly conditioned fit of one response are refined, and usually have several more
  correct digits than those of stats.

  For a tall matrix of up to 126 columns, \code{qr$qr}, the effects and the residuals are computed when
  first read. Until then the fit keeps \code{x} on the device in their place.
}
\value{
  What the function of stats returns. If a variable is a gpuarray, then so are the components with a
  row for each case: residuals, fitted values, effects, weights and \code{qr$qr}. Coefficients are
  plain. \code{\link{host}()} of the fit gives the plain object, and a saved fit opens without kiln.

  The methods are those of stats, and work on the host. \code{summary()} and \code{vcov()} fetch at
  most a few vectors. \code{predict()} and the influence measures download the data or the
  decomposition. \code{drop1()}, \code{add1()}, and \code{anova()} of one GLM refit on the host: for
  large data, fit the smaller model with \code{update()} and give both to \code{anova()}.
}
\section{Differences from stats}{
  \itemize{
    \item \code{gpu_lm()} refuses a factor, text or complex numbers as its response.
    \item \code{glm.fit()} has an error of its own for a response of the wrong length.
    \item A response loses its class, such as that of \code{I()}, a date or a duration.
    \item The part of \code{qr} past the rank is rounding noise, and differs. See
      \link{kiln-algebra} for the rank itself. With factors, rounding may also flip the sign of a
      row of R and of its effect.
    \item A GLM whose means end within rounding of a boundary, as with \code{binomial("log")}, may
      stop at another iteration or with other warnings.
  }
}
\examples{
fit <- gpu_lm(mpg ~ wt + factor(cyl), gpu(mtcars))
summary(fit)
residuals(fit)

x <- cbind(1, matrix(gpu_rnorm(2000), 1000))
y <- gpu_runif(1000) < plogis(x[, 2])
glm.fit(x, y, family = binomial())$coefficients
}
