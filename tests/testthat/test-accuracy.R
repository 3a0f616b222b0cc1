# Each bound allows for kiln's error, given in docs/accuracy.md, and for the reference's. Where
# base R loses digits, the reference is an identity that base R can evaluate well.

between <- function(low, high, n = 2000L) stats::runif(n, low, high)
decades <- function(low, high, n = 2000L) 10^between(low, high, n)
both_signs <- function(x) c(x, -x)

expect_close <- function(f, x, ulps, reference = f, ...) {
  label <- deparse1(substitute(f))
  f <- match.fun(f)
  want <- match.fun(reference)(x, ...)
  expect_base(f(gpu(x), ...), want, ulps = ulps, label = label) # nolint: object_usage_linter.
}

skip_without_x86_long_double <- function() {
  testthat::skip_if_not(identical(.Machine$longdouble.digits, 64L), "no 64-bit long double")
}

test_executors("exponentials are accurate up to overflow and through underflow", {
  set.seed(1)
  x <- c(between(-2, 2), between(-750, 712), between(-746, -707), both_signs(decades(-320, 0)))
  expect_close(exp, x, 2)
  expect_close(expm1, x, 3)
})

test_executors("logarithms are accurate from the subnormals up, and beside 1", {
  set.seed(2)
  x <- c(0, between(0.5, 2), decades(-323, 308), 1 + both_signs(decades(-16, -1)))
  expect_close(log, x, 2)
  expect_close(log2, x, 3)
  expect_close(log10, x, 4)
  expect_close(log1p, c(x, x - 1, -decades(-320, 0)), 2)
  for (base in c(0.1, 2, 3, 10, 1e300)) expect_close(log, x, 3, base = base)
})

test_executors("powers are accurate over the whole range of results", {
  set.seed(3)
  x <- c(between(0.5, 2), decades(-320, 308), 1 + both_signs(decades(-12, -1)))
  y <- between(-750, 712, length(x)) / log(x)
  expect_base(gpu(x)^y, x^y, ulps = 1)
  expect_base(gpu(-x)^round(y), (-x)^round(y), ulps = 1)
})

test_executors("results that a double can hold are exact", {
  expect_base(2^gpu(-1074:1023), 2^(-1074:1023))
  expect_base(gpu(-9:9)^15, Reduce(`*`, rep(list(-9:9), 15L), 1))
  expect_base(10^gpu(1:22), cumprod(rep(10, 22L)))
  expect_base(gpu((1:1000)^2)^0.5, as.double(1:1000))
  expect_base(log2(gpu(2^(-1074:1023))), as.double(-1074:1023))
  expect_base(log(gpu(2^(-1074:1023)), 2), as.double(-1074:1023))
  expect_base(log10(gpu(10^(-300:300))), as.double(-300:300))
  expect_base(log(gpu(10^(-300:300)), 10), as.double(-300:300))
  expect_base(gamma(gpu(2:23)), cumprod(1:22))
  expect_base(lgamma(gpu(1:2)), c(0, 0))
  expect_close(sinpi, -8:8 / 2, 0)
  expect_close(cospi, -8:8 / 2, 0)
  expect_close(tanpi, c(-1.25, -1, -0.25, 0, 0.25, 0.75, 1), 0)
  expect_close(pnorm, c(-40, 0, 9), 0)
})

test_executors("circular functions are accurate for huge angles and beside their zeros", {
  set.seed(4)
  x <- both_signs(c(between(0, 7), decades(-300, 300), decades(0, 10)))
  x <- c(x, round(decades(0, 9)) * pi / 2)
  expect_close(sin, x, 3)
  expect_close(cos, x, 3)
  expect_close(tan, x, 4)

  # Base R is accurate only beside the origin. These shifts from there are exact.
  near <- round(both_signs(decades(-9, log10(0.25))) * 2^32) / 2^32
  x <- near + 2 * round(between(-1e5, 1e5, length(near)))
  expect_base(sinpi(gpu(x + 1)), -sinpi(near), ulps = 4)
  expect_base(sinpi(gpu(x + 0.5)), cospi(near), ulps = 4)
  expect_base(cospi(gpu(x - 0.5)), sinpi(near), ulps = 4)
  expect_base(tanpi(gpu(x + 1)), tanpi(near), ulps = 6)
})

test_executors("inverse circular and hyperbolic functions are accurate", {
  set.seed(5)
  unit <- both_signs(c(between(0, 1), decades(-300, 0), 1 - decades(-16, 0)))
  line <- both_signs(c(between(0, 3), between(0, 712), decades(-300, 308)))
  expect_close(asin, unit, 3)
  expect_close(acos, unit, 2)
  expect_close(atanh, unit, 4)
  expect_close(atan, line, 2)
  expect_close(sinh, line, 4)
  expect_close(cosh, line, 3)
  expect_close(tanh, line, 4)
  expect_close(asinh, line, 4)
  expect_close(acosh, 1 + abs(line), 4)
})

test_executors("gamma() is accurate for large and for negative arguments", {
  skip_without_x86_long_double() # cumprod() is the reference.
  set.seed(6)
  expect_close(gamma, both_signs(c(between(0, 3), decades(-300, 0))), 8)
  for (start in c(0.125, 0.5, 0.9375, 1)) {
    x <- start + 0:169
    expect_base(gamma(gpu(x + 1)), cumprod(c(gamma(start), x))[-1L], ulps = 6)
    x <- start - 2^-20 - 1:160
    expect_base(gamma(gpu(x)), gamma(start - 2^-20) / cumprod(x), ulps = 8)
  }
})

test_executors("lgamma() and its derivatives are accurate", {
  set.seed(7)
  away_from_zeros <- c(decades(-150, -0.5), between(4, 12))
  expect_close(lgamma, c(away_from_zeros, decades(1, 305), -decades(-300, -1)), 8)
  expect_close(digamma, c(away_from_zeros, decades(1, 305)), 12)
  expect_close(trigamma, between(0.1, 12), 12)
  expect_close(trigamma, decades(6, 300), 4, function(x) (1 + (0.5 + 1 / (6 * x)) / x) / x)

  step <- round(both_signs(decades(-15, -9)) * 2^51) / 2^51
  euler <- 0.57721566490153286
  expect_base(lgamma(gpu(1 + step)), step * (step * pi^2 / 12 - euler), ulps = 6)
  expect_base(lgamma(gpu(2 + step)), step * (step * (pi^2 / 12 - 0.5) + (1 - euler)), ulps = 6)

  # At an odd multiple of 1/4 the reflection formulas have exact sines and tangents.
  x <- round(decades(2, 12)) + 0.25
  expect_base(lgamma(gpu(1 - x)), log(pi * sqrt(2)) - lgamma(x), ulps = 8)
  expect_base(digamma(gpu(1 - x)), digamma(x) + pi, ulps = 8)
  expect_base(trigamma(gpu(1 - x)), 2 * pi^2 - trigamma(x), ulps = 6)
})

test_executors("the normal density and distribution keep their tails", {
  set.seed(8)
  x <- c(between(-5, 5), between(-37.5, 37.5))
  expect_close(dnorm, c(x, between(37, 40)), 10)
  expect_close(dnorm, x, 1, log = TRUE)
  expect_close(pnorm, x, 12)
  expect_close(pnorm, x, 12, lower.tail = FALSE)
  expect_close(pnorm, c(x, -decades(1, 160)), 12, log.p = TRUE)

  # R 4.2 gives zero for these subnormal results.
  series <- function(x) dnorm(x) / -x * (1 - 1 / x^2 + 3 / x^4 - 15 / x^6 + 105 / x^8)
  expect_close(pnorm, between(-39, -37.8), 2, series)
})

test_executors("normal quantiles keep their tails", {
  set.seed(9)
  p <- c(between(0, 1), decades(-323, 0), decades(-9, -6), 1 - decades(-16, 0))
  expect_close(qnorm, c(p, 0.5 + both_signs(decades(-16, -1))), 10)
  expect_close(qnorm, -c(between(2, 700), decades(-320, -1)), 10, log.p = TRUE)

  # R 4.2 has few digits this far out, but its pnorm() has them all.
  x <- -decades(1, 150)
  expect_base(qnorm(gpu(pnorm(x, log.p = TRUE)), log.p = TRUE), x, ulps = 8)
})

test_executors("the logistic distribution keeps its tails and its centre", {
  set.seed(10)
  x <- c(between(-5, 5), between(-700, 700))
  expect_close(plogis, x, 5)
  expect_close(plogis, between(-750, -700), 2, exp)
  expect_close(plogis, c(x, both_signs(decades(2, 300))), 4, log.p = TRUE)
  expect_close(qlogis, c(decades(-323, -0.7), 1 - decades(-16, -0.7)), 4)
  centre <- c(between(0.25, 0.75), 0.5 + both_signs(decades(-16, -1)))
  expect_close(qlogis, centre, 4, function(p) 2 * atanh(2 * p - 1))
  expect_close(qlogis, -c(decades(-320, -0.7), decades(0.3, 300), between(2, 50)), 5, log.p = TRUE)
})

test_executors("round() and signif() make base R's choices", {
  set.seed(11)
  everyday <- round(between(-1000, 1000), sample(1:6, 2000L, replace = TRUE))
  magnitude <- between(-323, 305)
  x <- c(everyday, 10^magnitude)
  places <- c(rep(0, 2000L), -round(magnitude)) + sample(-3:17, length(x), replace = TRUE)
  expect_base(round(gpu(x), places), round(x, places))
  digits <- sample(0:23, length(x), replace = TRUE)
  expect_base(signif(gpu(x), digits), signif(x, digits))
  ties <- (-500:500 + 0.5) / 100
  expect_base(round(gpu(ties), 2), round(ties, 2))
  expect_base(signif(gpu(ties), 3), signif(ties, 3))
})

test_executors("%% and %/% round as base R's do", {
  skip_without_x86_long_double()
  set.seed(12)
  x <- c(1, 1000, -1e-17, -1e-20, round(between(-1e4, 1e4), 1), both_signs(decades(-9, 9)))
  y <- c(0.1, 0.1, 1, 1, rep_len(c(0.1, 0.01, -0.3, 1 / 3), 2000L))
  y <- c(y, sample(both_signs(decades(-9, 9))))
  expect_base(gpu(x) %% y, x %% y)
  expect_base(gpu(x) %/% y, x %/% y)
})

test_executors("rare arguments may fall anywhere among usual ones", {
  set.seed(13)
  for (share in c(0.001, 0.5, 1)) {
    is_rare <- between(0, 1, 1500L) < share
    expect_close(exp, replace(between(-1, 1, 1500L), is_rare, -720), 2)
    expect_close(sin, replace(between(-1, 1, 1500L), is_rare, 1e22), 3)
    expect_close(log, replace(between(0, 9, 1500L), is_rare, 0), 2)
  }
})
