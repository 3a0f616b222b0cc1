# Base R's own decompositions, so that the columns past the rank are the same on both sides.
sample_decompositions <- function() {
  x <- structure(cbind(a = 1:4, b = 2 * (1:4), c = c(1, 5, 2, 2)), unit = "m")
  dimnames(x) <- list(row = LETTERS[1:4], column = colnames(x))
  wide <- cbind(x, d = c(3, 1, 4, 1), e = c(2, 7, 1, 8), f = 4:1)
  list(
    deficient = qr(x),
    full = qr(unname(x[, -2L])),
    square = qr(wide[, c(1L, 3:5)]),
    wide = qr(wide),
    zero = qr(0 * x),
    singular = qr(x * (col(x) != 2L), tol = 0),
    one = qr(matrix(2)),
    empty = qr(x[, 0L]),
    complex = qr(x[, -2L] + 1i),
    lapack = qr(x[, -2L], LAPACK = TRUE),
    lapack_wide = qr(wide, LAPACK = TRUE),
    lapack_singular = qr(x * (col(x) != 2L), LAPACK = TRUE),
    model = stats::lm(x[, 3L] ~ x[, 1:2])$qr
  )[if (is_quick()) c("deficient", "square", "lapack") else TRUE]
}

with_gpu_qr <- function(qr) replace(qr, "qr", list(gpu(qr$qr)))

test_backends("Q, R and X are base R's", {
  calls <- alist(
    qr.Q(qr),
    qr.Q(qr, TRUE),
    qr.Q(qr, Dvec = 1:4),
    qr.Q(qr, TRUE, 2:4),
    qr.Q(qr, TRUE, 2:5),
    qr.Q(qr, NA),
    qr.R(qr),
    qr.R(qr, complete = TRUE),
    qr.X(qr),
    qr.X(qr, TRUE),
    qr.X(qr, ncol = 0),
    qr.X(qr, ncol = 1),
    qr.X(qr, ncol = 4),
    qr.X(qr, ncol = 6),
    qr.X(qr, ncol = 7),
    qr.solve(qr)
  )
  cases <- sample_decompositions()
  for (name in names(cases)) {
    for (call in calls) {
      expect_same_outcome(
        eval(call, list(qr = with_gpu_qr(cases[[name]]))),
        eval(call, list(qr = cases[[name]]), baseenv()),
        paste(name, deparse1(call))
      )
    }
  }
})

test_backends("right-hand sides get base R's answers, whichever part is a gpuarray", {
  y <- structure(c(p = 1, q = 4, r = 2, s = 7), note = 2)
  sides <- structure(cbind(m = y, n = 1), note = 2)
  names(dimnames(sides)) <- c("case", "response")
  sides <- list(y, sides, sides[, 0L], matrix(1:4), y > 2, 3, replace(y, 2L, NA), y + 1i, array(y))
  cases <- sample_decompositions()
  for (f in c("qr.coef", "qr.qy", "qr.qty", "qr.resid", "qr.fitted", "qr.solve")) {
    for (name in names(cases)) {
      for (i in seq_along(sides)) {
        qr <- cases[[name]]
        y <- sides[[i]]
        turn <- (i + match(name, names(cases))) %% 3L
        expect_same_outcome(
          get(f)(if (turn == 0L) qr else with_gpu_qr(qr), if (turn == 1L) y else gpu(y)),
          get(f, baseenv())(qr, y),
          paste(f, name, i)
        )
      }
    }
  }
  qr <- cases$deficient
  y <- sides[[1L]]
  for (k in list(0, 1, 1.5, 3, -1, NA)) {
    expect_same_outcome(qr.fitted(qr, gpu(y), k), base::qr.fitted(qr, y, k), paste("k", k))
  }
})

test_backends("blocks of reflectors agree with base R and stay on the device", {
  set.seed(1)
  for (columns in c(49L, if (!is_quick()) c(48L, 256L, 257L))) {
    x <- random_matrix(columns + 9L, columns)
    x[, 3L] <- 0
    on_device <- gpu(x)
    decompositions <- list(
      qr(on_device),
      qr(on_device, tol = 0),
      qr(on_device[, -3L], LAPACK = TRUE),
      qr(on_device[seq_len(columns), ] + gpu_diag(columns))
    )
    for (qr in decompositions) {
      for (sides in c(1L, 4L, 5L)) {
        y <- random_matrix(nrow(qr$qr), sides)
        for (f in c("qr.qy", "qr.qty", "qr.coef", "qr.resid")) {
          expect_same_outcome(get(f)(qr, y), get(f, baseenv())(host(qr), y), f, 1e-10)
        }
      }
      expect_same_outcome(qr.Q(qr, TRUE), base::qr.Q(host(qr), TRUE), "qr.Q")
      expect_same_outcome(qr.X(qr), base::qr.X(host(qr)), "qr.X")
    }
    qr <- qr(on_device)
    y <- gpu_rnorm(nrow(x))
    expect_on_device(gpu_sync(list(qr.Q(qr), qr.R(qr), qr.X(qr), qr.resid(qr, y), qr.qty(qr, y))))
    expect_identical(events_of(c("download", "host"), qr.coef(qr, y))$bytes, 8 * qr$rank)
    expect_same_outcome(base::qr.coef(qr, host(y)), qr.coef(qr, y), "base::qr.coef")
    expect_identical(host(on_device), x)
  }
})

test_backends("qr.solve() takes matrices, and results keep their precision", {
  set.seed(2)
  for (x in list(
    random_matrix(6L),
    random_matrix(9L, 4L),
    random_matrix(4L, 9L),
    matrix(1, 3, 2)
  )) {
    y <- stats::rnorm(nrow(x))
    expect_same_outcome(qr.solve(gpu(x), y), base::qr.solve(x, y), "plain y")
    expect_same_outcome(qr.solve(x, gpu(y), 0.9), base::qr.solve(x, y, 0.9), "plain x")
    expect_same_outcome(qr.solve(gpu(x)), base::qr.solve(x), "inverse")
    expect_same_outcome(qr.solve(gpu(x) + 1i * x^2, y)[0L], complex(), "complex")
  }
  x <- gpu(random_matrix(7L, 3L)[, c(1L, 1:3)], "float32")
  y <- gpu(stats::rnorm(7L), "float32")
  qr <- qr(x, 1e-5)
  for (f in list(qr.coef, qr.qy, qr.qty, qr.resid, qr.fitted)) {
    expect_identical(
      vapply(list(y, 1:7, host(y)), function(side) is_float(f(qr, side)), NA),
      c(TRUE, TRUE, FALSE)
    )
    expect_same_outcome(f(qr, y), f(host(qr), host(y)), "float32", 1e-5)
    expect_same_outcome(f(qr, host(y)), f(host(qr), host(y)), "promoted")
  }
  square <- qr(x[1:3, -1L])
  results <- list(qr.Q(qr), qr.R(qr), qr.X(qr), qr.X(qr, TRUE), qr.solve(square), thin_qr(x)$q)
  expect_true(all(vapply(results, is_float, NA)))
})

test_that("plain decompositions stay plain, and their errors name the user's call", {
  qr <- qr(cbind(1, 1:3))
  expect_identical(qr.coef(qr, 3:1), base::qr.coef(qr, 3:1))
  expect_identical(qr.fitted(qr, 3:1), base::qr.fitted(qr, 3:1))
  expect_identical(qr.X(qr, ncol = 1), base::qr.X(qr, ncol = 1))
  expect_identical(qr.Q(qr), base::qr.Q(qr))
  expect_equal(host(solve(qr(gpu(cbind(1, 1:3))), 3:1)), solve(qr, 3:1))
  expect_identical(conditionCall(expect_error(qr.coef(qr, 1:2))), quote(qr.coef(qr, 1:2)))
  y <- gpu(1:2)
  expect_identical(conditionCall(expect_error(qr.coef(qr, y))), quote(qr.coef(qr, y)))
})

test_that("Matrix's decompositions work beside kiln's, in either attach order", {
  skip_if_not_installed("Matrix")
  skip_if(is_quick())
  for (order in c("kiln Matrix", "Matrix kiln")) {
    expect_silent_process(variables = c(ORDER = order, KILN_BACKEND = "cpu"), {
      for (name in strsplit(Sys.getenv("ORDER"), " ")[[1L]]) {
        library(name, character.only = TRUE, warn.conflicts = FALSE)
      }
      x <- cbind(1, c(0, 1, 0, 2), c(3, 0, 0, 1))
      y <- c(1, 4, 2, 7)
      plain <- qr(x)
      on_device <- qr(gpu(x))
      sparse <- qr(Matrix(x, sparse = TRUE))
      is_near <- function(a, b) isTRUE(all.equal(as.vector(host(a)), as.vector(b)))
      for (name in c("qr.coef", "qr.resid", "qr.fitted", "qr.qy", "qr.qty", "qr.solve")) {
        f <- get(name)
        want <- get(name, baseenv())(plain, y)
        stopifnot(
          identical(f(plain, y), want),
          inherits(f(on_device, y), "gpuarray"),
          is_near(f(on_device, y), want),
          is_near(f(plain, gpu(y)), want),
          name %in% c("qr.qy", "qr.qty", "qr.solve") || is_near(f(sparse, y), want)
        )
      }
      for (name in c("qr.Q", "qr.R", "qr.X")) {
        f <- get(name)
        stopifnot(identical(f(plain), get(name, baseenv())(plain)))
        stopifnot(inherits(f(on_device), "gpuarray"), is_near(f(on_device), f(plain)))
      }
      stopifnot(is(qr.Q(sparse), "Matrix"), is_near(solve(Matrix(x[-1L, ])), solve(x[-1L, ])))
    })
  }
})
