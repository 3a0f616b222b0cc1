labelled_design <- function() {
  x <- cbind(a = 1, b = 1:9, twice = 2 * (1:9), d = stats::rnorm(9L))
  `rownames<-`(x, letters[1:9])
}

test_backends("the linear fitters give the structures of stats", {
  set.seed(1L)
  x <- labelled_design()
  y <- stats::setNames(stats::rnorm(9L), LETTERS[1:9])
  w <- c(1, 0, 2, 1, 1, 0.5, 0, 3, 1)
  designs <- list(
    x,
    unname(x[, -3L]),
    structure(x[, 1:2], assign = 0:1),
    x[, 4L, drop = FALSE],
    x * 0
  )
  responses <- list(y, 9:1, y > 0, cbind(y), cbind(one = y, two = y^2), unname(cbind(y, 1:9)))
  for (case in some_cases(40L, designs, responses)) {
    x <- case[[1L]]
    y <- case[[2L]]
    expect_fit_like_stats(".lm.fit", x, y)
    expect_fit_like_stats("lm.fit", x, y)
    expect_fit_like_stats("lm.fit", x, y, offset = w, singular.ok = FALSE)
    expect_fit_like_stats("lm.wfit", x, y, w)
    expect_fit_like_stats("lm.wfit", x, y, 1:9, offset = w)
    expect_fit_like_stats("lm.wfit", x, y, w, offset = 1:9)
    expect_fit_like_stats("lsfit", x, y, intercept = FALSE)
    expect_fit_like_stats("lsfit", x, y, w)
  }
})

test_backends("the linear fitters take odd shapes, and refuse what stats refuses", {
  set.seed(2L)
  x <- labelled_design()
  y <- stats::rnorm(9L)
  for (name in c(".lm.fit", "lm.fit", "lsfit")) {
    expect_fit_like_stats(name, x[1:3, -3L], y[1:3])
    expect_fit_like_stats(name, random_matrix(3L, 5L), y[1:3])
    expect_fit_like_stats(name, base::matrix(c(1:8, 3L, 7L), 5L), y[1:5])
    expect_fit_like_stats(name, x[, 0L], y)
    expect_fit_like_stats(name, x, y[-1L])
    expect_fit_like_stats(name, y^2, y)
    for (bad in c(NA, NaN, Inf)) {
      expect_fit_like_stats(name, replace(x, 12L, bad), y)
      expect_fit_like_stats(name, x, replace(y, 2L, bad))
    }
  }
  expect_fit_like_stats("lm.fit", x, y, tol = 0.5)
  expect_fit_like_stats("lm.wfit", x, y, 1:9, offset = cbind(y^2))
  expect_fit_like_stats("lm.fit", x, cbind(y, -y), offset = x[, c(2L, 4L)]^2)
  expect_fit_like_stats("lm.fit", x, y, method = "other")
  expect_warning(lm.fit(gpu(x), y, unknown = 1), "lm.fit\\(gpu\\(x\\).*unknown.*disregarded")
  for (w in list(rep(0, 9L), c(-1, 2:9), c(NA, 2:9), c(Inf, 2:9), 1:3, y > 0)) {
    expect_fit_like_stats("lm.wfit", x, y, w)
    expect_fit_like_stats("lsfit", x[, c(2L, 4L)], cbind(y, replace(y, 3L, NA)), w)
  }
  expect_fit_like_stats("lsfit", unname(x[, 4L]), y, yname = "z")
  expect_fit_like_stats("lsfit", unname(x[, 4L]), unname(cbind(y, -y)), yname = c("u", "v"))
})

test_backends("tall fits agree with stats, stay on the device and leave their input alone", {
  set.seed(3L)
  x <- tall_design()
  y <- cbind(stats::rnorm(nrow(x)), x[, 2L]^2)
  w <- stats::rpois(nrow(x), 2)
  designs <- list(x, x + 30 * (col(x) > 1L), cbind(x, x[, 2L] - x[, 3L])[, c(1:4, 17L, 5:16)])
  for (x in designs) {
    expect_fit_like_stats("lm.fit", x, y)
    expect_fit_like_stats("lm.wfit", x, y[, 1L], w)
    held <- on_device(list(x, y, w))
    expect_matrix_stays(gpu_sync(do.call(lm.wfit, held)), ncol(x)^2)
    expect_matrix_stays(gpu_sync(do.call(lm.fit, held[1:2])), ncol(x)^2)
    expect_matrix_stays(suppressWarnings(gpu_sync(do.call(lsfit, held))), ncol(x)^2)
    expect_identical(host(held), list(x, y, w))
  }
})

test_backends("tall fits of one response agree with stats on every route", {
  set.seed(5L)
  x <- tall_design()
  y <- stats::setNames(x[, 2L] + stats::rnorm(nrow(x)), seq_len(nrow(x)))
  w <- stats::runif(nrow(x))
  designs <- list(
    centred = x,
    shifted = x + 30 * (col(x) > 1L),
    far = x + 1e3 * (col(x) == 2L),
    has_heavy_first_case = replace(x, nrow(x) + 1L, 1e4)
  )
  products <- function(x) sum(events_of("kernel", lm.fit(gpu(x), y))$name == "weighted gram")
  if (has_slab_path(gpu(x))) {
    expect_identical(unname(vapply(designs, products, 0L)), c(1L, 2L, 1L, 1L))
    expect_false(has_mild_equations(slab_equations(gpu(designs$far), y, NULL), 1e-7))
  }
  for (x in if (is_quick()) designs[2L] else designs) {
    expect_fit_like_stats("lm.fit", x, y)
    expect_fit_like_stats(".lm.fit", x, cbind(y), tol = 0.5)
    expect_fit_like_stats("lm.wfit", x, y, w)
    expect_fit_like_stats("lm.fit", x, y * 1e-170)
    expect_fit_like_stats("lm.fit", x, replace(y, 99L, NA))
    expect_fit_like_stats("lsfit", x[, -1L], y, replace(w, 3L, 0))
  }
})

test_backends("a tall fit of one column agrees with stats", {
  set.seed(6L)
  expect_fit_like_stats("lm.fit", random_matrix(2^18, 1L), stats::rnorm(2^18))
})

test_backends("the names of the effects act as any character vector", {
  make <- function() effect_names(c("a", "b"), list(qr = matrix(0, 5L, 2L), pivot = 2:1, rank = 2L))
  want <- c("b", "a", "", "", "")
  expect_identical(make()[5:1], rev(want))
  expect_identical(unserialize(serialize(make(), NULL)), want)
  expect_identical(base::order(make()), base::order(want))
  unlabelled <- effect_names(NULL, list(qr = matrix(0, 3L, 2L), pivot = 1:2, rank = 2L))
  expect_identical(unlabelled, c("", NA, NA))
  kept <- changed <- make()
  changed[4L] <- "d"
  expect_identical(list(kept, changed), list(want, replace(want, 4L, "d")))
})

test_backends("float32 data are fitted in double", {
  set.seed(4L)
  x <- gpu(random_matrix(50L, 3L), "float32")
  y <- gpu(stats::rnorm(50L), "float32")
  expect_same_fit(lm.fit(x, y), stats::lm.fit(host(x), host(y)), 1e-13)
  expect_same_fit(glm.fit(x, y), stats::glm.fit(host(x), host(y)), 1e-13)
})

test_backends("Longley's data and polynomials lose at most one digit more than in stats", {
  expect_digits <- function(x, y, truth) {
    least <- correct_digits(stats::lm.fit(x, y)$coefficients, truth) - 1
    expect_gte(correct_digits(lm.fit(gpu(x), y)$coefficients, truth), least)
    least <- correct_digits(stats::glm.fit(x, y)$coefficients, truth) - 1
    expect_gte(correct_digits(glm.fit(gpu(x), y)$coefficients, truth), least)
  }
  for (case in certified_fits()) {
    expect_digits(case$x, case$y, case$truth)
    # Repeating the cases changes no coefficient, and takes the routes for tall matrices.
    rows <- rep(seq_along(case$y), ceiling(2^18 / length(case$x)))
    expect_digits(case$x[rows, ], case$y[rows], case$truth)
  }
})
