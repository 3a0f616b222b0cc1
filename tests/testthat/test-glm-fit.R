family_cases <- function(rows) {
  x <- cbind(one = 1, u = stats::runif(rows), v = stats::runif(rows))
  level <- drop(x %*% c(0.3, 0.2, 0.1))
  shares <- stats::rbinom(rows, 1L, level)
  counts <- stats::rpois(rows, 10 * level)
  sizes <- stats::rgamma(rows, 30, 30 / level)
  links <- c("logit", "probit", "cauchit", "cloglog", "log", "identity")
  of <- function(y, families) lapply(families, function(family) list(x = x, y = y, family = family))
  with_links <- function(family, links) lapply(links, function(link) do.call(family, list(link)))
  variances <- c("constant", "mu(1-mu)", "mu", "mu^2", "mu^3")
  c(
    of(shares, c(with_links(binomial, links), list(quasibinomial()))),
    of(counts, c(with_links(poisson, c("log", "sqrt", "identity")), list(quasipoisson()))),
    of(sizes, with_links(gaussian, c("identity", "log", "inverse"))),
    of(sizes, with_links(Gamma, c("inverse", "identity", "log"))),
    of(sizes, with_links(inverse.gaussian, c("1/mu^2", "log"))),
    of(pmin(sizes, 0.99), lapply(variances, function(v) do.call(quasi, list(quote(power(0.4)), v))))
  )
}

test_backends("every standard family and link agrees with stats, on the device", {
  set.seed(1L)
  weights <- stats::rpois(200L, 3)
  cases <- family_cases(200L)
  for (case in cases[!is_quick() | seq_along(cases) %% 4L == 1L]) {
    expect_fit_like_stats("glm.fit", case$x, case$y, family = case$family)
    expect_fit_like_stats(
      "glm.fit",
      case$x,
      case$y,
      weights,
      offset = case$x[, 2L]^2 / 50,
      family = case$family
    )
    held <- on_device(case)
    expect_matrix_stays(gpu_sync(suppressWarnings(do.call(glm.fit, held))), 9L)
  }
})

test_backends("a family's other parts run on the host", {
  set.seed(2L)
  case <- family_cases(100L)[[8L]]
  family <- poisson()
  family$variance <- function(mu) {
    stopifnot(!is_gpu(mu))
    mu + mu^2 / 4
  }
  family$initialize <- expression({
    stopifnot(!inherits(y, "gpuarray"))
    n <- rep(1, nobs)
    mustart <- y + 0.5
  })
  family$validmu <- NULL
  expect_fit_like_stats("glm.fit", case$x, case$y, family = family)
  events <- events_of("host", glm.fit(gpu(case$x), case$y, family = family))
  expect_identical(unique(events$name), "variance")
  # The name of a standard link proves nothing.
  family <- binomial()
  family[link_parts] <- binomial("probit")[link_parts]
  expect_fit_like_stats("glm.fit", case$x, case$y > 4, family = family)
})

test_backends("responses, starts and controls follow stats", {
  set.seed(3L)
  x <- cbind(a = 1, b = stats::rnorm(30L), c = 2, d = stats::runif(30L))
  y <- stats::setNames(stats::rbinom(30L, 1L, 0.4), paste0("case", 1:30))
  logit <- binomial()
  responses <- list(
    y,
    y > 0,
    factor(y),
    cbind(y, 2 * y[30:1]),
    y / 3,
    y + 1,
    cbind(y, y, y),
    cbind(y)
  )
  for (response in c(responses, list(replace(y, 2L, NA)))) {
    expect_fit_like_stats("glm.fit", x, response, family = logit)
  }
  expect_error(glm.fit(gpu(x), y[-1L], family = logit), "30 rows", class = "kiln_error_shape")
  options <- list(
    list(start = c(0.1, 0.2, 0, 0)),
    list(start = 1:2),
    list(etastart = x[, 2L], start = numeric(4L)),
    list(mustart = x[, 4L]),
    list(mustart = x[, 4L] + 1),
    list(control = list(maxit = 2L)),
    list(control = list(epsilon = -1)),
    list(intercept = FALSE, offset = x[, 4L]),
    list(singular.ok = FALSE),
    list(weights = c(-1, 2:30)),
    list(weights = NULL, offset = NULL)
  )
  for (option in options) {
    do.call(expect_fit_like_stats, c(list("glm.fit", x, y, family = logit), option))
  }
  expect_fit_like_stats("glm.fit", x[, 2L], y)
  expect_fit_like_stats("glm.fit", as.data.frame(x), y)
  expect_fit_like_stats("glm.fit", x[, 0L], y)
  # The AIC of a perfect fit is the logarithm of its rounding errors.
  saturated <- function(f, x) replace(f(x, c(0.3, 2)), "aic", NULL)
  expect_same_fit(saturated(glm.fit, gpu(x[1:2, ])), saturated(stats::glm.fit, x[1:2, ]))
  expect_fit_like_stats("glm.fit", replace(x, 40L, Inf), y)
  expect_fit_like_stats("glm.fit", x, y - 1, family = poisson())
  expect_fit_like_stats("glm.fit", x, y, family = gaussian("log"))
  expect_fit_like_stats("glm.fit", x, y, family = "binomial")
  traced <- function(f, x) utils::capture.output(invisible(f(x, y, control = list(trace = TRUE))))
  expect_identical(traced(glm.fit, gpu(x)), traced(stats::glm.fit, x))
})

test_backends("separation, boundaries and divergence warn as in stats", {
  x <- cbind(1, 1:20)
  warnings_of <- function(f, x, ...) outcome(f(x, ...))$warnings
  expect_warns_alike <- function(pattern, x, ...) {
    want <- warnings_of(stats::glm.fit, x, ...)
    expect_match(want, pattern, all = FALSE)
    expect_identical(warnings_of(glm.fit, gpu(x), ...), want)
  }
  expect_warns_alike("did not converge", x, rep(0:1, each = 10L), family = binomial())
  expect_warns_alike("rates numerically 0", x, c(numeric(19L), 500), family = poisson())
  shares <- c(0, 0, 1, 0, 0, 1, 0, 1, 1, 0, rep(1, 10L))
  expect_warns_alike("boundary", x, shares, family = binomial("log"), start = c(-2, 0.05))
  expect_fit_like_stats("glm.fit", x, shares, family = binomial("log"))
  counts <- c(0, 0, 0, 0, 1, 0, 3:16)
  # At the boundary a mean is a few roundings, so its weight has no digits to compare.
  at_boundary <- function(f, x) {
    fit <- f(x, counts, family = poisson("identity"), start = c(1, 1))
    fit[c("coefficients", "fitted.values", "deviance", "iter", "boundary")]
  }
  expect_same_fit(at_boundary(glm.fit, gpu(x)), at_boundary(stats::glm.fit, x))
})

test_backends("tall fits take the normal equations only where those are safe", {
  set.seed(4L)
  x <- tall_design()
  y <- stats::rbinom(nrow(x), 1L, stats::plogis(x[, 2L] - x[, 3L] / 2))
  weights <- stats::rpois(nrow(x), 3)
  takes_normal_equations <- function(x) {
    !is.null(normal_step_for(gpu(x), list(), list(weights = gpu(y + 1), response = gpu(y))))
  }
  near <- function(gap) cbind(x, x[, 2L] + gap * stats::rnorm(nrow(x)))
  safe <- list(x, near(1e-2), x * rep(10^seq(-100, 100, length.out = 16L), each = nrow(x)))
  unsafe <- list(near(1e-4), near(0), x * 1e-150)
  expect_true(all(vapply(safe, takes_normal_equations, NA)))
  expect_false(any(vapply(unsafe, takes_normal_equations, NA)))
  for (design in if (is_quick()) list(x) else c(safe, unsafe)) {
    expect_fit_like_stats("glm.fit", design, y, weights, family = binomial(), tolerance = 1e-9)
  }
  held <- on_device(list(x, y))
  expect_matrix_stays(gpu_sync(glm.fit(held[[1L]], held[[2L]], family = binomial())), 17^2)
  expect_identical(host(held), list(x, y))
})

test_backends("tall fits agree with stats across families, narrow or wide", {
  set.seed(6L)
  cases <- family_cases(if (is_quick()) 200L else 1001L)
  for (case in cases[seq_along(cases) %% (if (is_quick()) 12L else 2L) == 1L]) {
    rows <- sample.int(nrow(case$x), 33001L, replace = TRUE)
    x <- cbind(case$x[rows, ], random_matrix(length(rows), 5L))
    expect_fit_like_stats("glm.fit", x, case$y[rows], family = case$family)
  }
  for (columns in c(20L, if (!is_quick()) 127L)) {
    x <- random_matrix(ceiling(2^18 / columns), columns)
    y <- stats::rpois(nrow(x), exp(x[, 1L] / 2))
    options <- list(
      list(start = numeric(columns), control = list(maxit = 3L)),
      list(offset = x[, 2L]^2 / 9, weights = stats::runif(nrow(x))),
      list(weights = stats::rpois(nrow(x), 1))
    )
    for (option in options) {
      do.call(expect_fit_like_stats, c(list("glm.fit", x, y, family = poisson()), option))
    }
    expect_error(glm.fit(gpu(x), y, 0 * y, family = poisson()), class = "kiln_error_convergence")
  }
})

test_backends("a step of a tall fit reads the matrix once", {
  set.seed(7L)
  x <- gpu(tall_design())
  y <- stats::rbinom(nrow(x), 1L, 0.3)
  events <- events_of("kernel", fit <- glm.fit(x, y, start = numeric(16L), family = binomial()))
  expect_identical(sum(events$bytes >= 8 * length(x)), fit$iter + 1L)
})

test_backends("fits need no more memory than twice their input and their result", {
  set.seed(5L)
  x <- gpu(abs(random_matrix(2^15, 64L)))
  y <- gpu(stats::rbinom(nrow(x), 1L, 0.3) + 0)
  # The input is there already. The result has a matrix of its size, and six vectors.
  with_little_memory(8 * (2 * length(x) + 7 * length(y)), {
    expect_true(gpu_glm(y ~ 0 + x, binomial)$converged)
    expect_identical(lm.wfit(x, y, y + 1)$rank, 64L)
  })
})

test_backends("a missing weight is refused in the words of stats", {
  x <- cbind(1, 1:6)
  y <- c(2, 1, 4, 3, 6, 9)
  weights <- c(1, 1, NA, 1, 0, 1)
  for (family in list(gaussian(), poisson())) {
    text <- tryCatch(stats::glm.fit(x, y, weights, family = family), error = conditionMessage)
    expect_error(glm.fit(gpu(x), y, weights, family = family), text, fixed = TRUE)
  }
})
