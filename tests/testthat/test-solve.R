test_backends("solve() has base R's values, labels and errors", {
  labelled <- matrix(1:4, 2L, dimnames = list(p = c("p1", "p2"), q = c("q1", "q2")))
  sides <- list(
    c(u = 1, v = 2),
    labelled,
    matrix(1:2),
    array(1:2, 2L),
    3,
    1:3,
    matrix(0, 2L, 0L),
    c(NA, 1)
  )
  expect_close_calls("solve", cases_of(odd_matrices()))
  expect_close_calls("solve", some_cases(150L, odd_matrices(), sides), 1:2)
  expect_close_calls(
    "solve",
    cases_of(odd_matrices()[c(1L, 5L, 7L)], list(1:2), tol = list(0, 0.9, NA))
  )
  complex_matrices <- list(
    odd_matrices()[[1L]] * (1 + 2i),
    matrix(1i, 2L, 2L),
    diag(c(1i, 1e-20)),
    matrix(2i)
  )
  expect_close_calls("solve", c(cases_of(complex_matrices), cases_of(complex_matrices, sides[1:6])))
  expect_close_calls("solve", cases_of(odd_matrices()[1:6], list(c(1i, 2))))
  # R 4.5 calls any complex matrix of tiny values singular.
  tiny <- matrix(c(2, 1, 1, 3), 2L) * 1e-200
  expect_equal(host(solve(gpu(tiny), c(1i, 2))), c(-0.4 + 0.6i, 0.8 - 0.2i) * 1e200)
  expect_error(
    solve(gpu(matrix(1, 2L, 2L))),
    "U[2,2] = 0",
    fixed = TRUE,
    class = "kiln_error_singular"
  )
})

test_backends("solve() is as stable as LAPACK on hard matrices", {
  set.seed(1L)
  for (order in c(3L, 60L, if (!is_quick()) 300L)) {
    matrices <- hard_matrices(order)
    matrices$complex <- matrices$condition_1e12 + 1i * conditioned_matrix(order, order, 1e12)
    matrices$deficient <- NULL
    for (name in names(matrices)) {
      a <- matrices[[name]]
      for (b in list(rnorm(order), random_matrix(order, 5L), diag(order))) {
        expect_backward_error(
          solution_error(a, solve(gpu(a), b, tol = 0), b),
          solution_error(a, solve(a, b, tol = 0), b),
          sprintf("solve %s %dx%d", name, order, NCOL(b))
        )
      }
    }
  }
})

test_backends("solve() refuses just the systems that base R refuses", {
  set.seed(2L)
  for (order in c(4L, 80L)) {
    matrices <- c(hard_matrices(order)[-5L], list(conditioned_matrix(order, order, 1e20)))
    for (a in matrices) {
      for (tol in c(.Machine$double.eps * order, 1e-10)) {
        is_refused <- function(a) inherits(outcome(solve(a, 1:order, tol = tol))$value, "failed")
        expect_identical(is_refused(gpu(a)), is_refused(a))
      }
    }
  }
  a <- conditioned_matrix(50L, 50L, 1e6)
  expect_error(solve(gpu(a), tol = rcond(a) * 1.001), "computationally singular")
  expect_silent(solve(gpu(a), tol = rcond(a) * 0.999))
})

test_backends("a large system is solved stably, whether or not it needs pivots", {
  skip_if(is_quick())
  set.seed(3L)
  order <- if (gpu_backend() == "cuda") 2L * least_unpivoted_order else 200L
  a <- random_matrix(order)
  scales <- wild_scales(order)
  matrices <- list(
    random = a,
    zero_corner = replace(a, 1L, 0),
    tiny_corner = replace(a, 1L, 1e-15),
    tiny_pivot = replace(diag(order), c(1L, 2L, order + 1:2), c(3e-33, 0.7, 1.3, 0)),
    positive = abs(a),
    scaled = a * rep(scales, each = order),
    scaled_rows = a * scales,
    near_singular = cbind(a[, -1L], a[, 2L] + 1e-11 * a[, 1L])
  )
  b <- random_matrix(order, 3L)
  for (name in names(matrices)) {
    a <- matrices[[name]]
    expect_backward_error(
      solution_error(a, solve(gpu(a), b, tol = 0), b),
      solution_error(a, solve(a, b, tol = 0), b),
      sprintf("solve %s %d", name, order)
    )
  }
  a <- gpu(matrices$random)
  expect_error(solve(cbind(a[, -1L], a[, 2L]), a[, 2L]), "singular", class = "kiln_error_singular")
  x <- host(solve(a, cbind(b[, 1L], NA)))
  expect_true(all(is.finite(x[, 1L])) && all(is.na(x[, 2L])))
})

test_backends("refinement accepts no poor solution from factors with a tiny pivot", {
  set.seed(5L)
  accepted <- 0L
  for (pivot in 10^-seq(2, 40, by = if (is_quick()) 10 else 1)) {
    a <- matrix(c(pivot, runif(3L) + 0.5), 2L)
    factors <- c(pivot, a[2L] / pivot, a[3L], a[4L] - a[2L] / pivot * a[3L])
    lu <- list(factors = gpu(factors), failed_at = 0L, rows = 1:2, is_complex = FALSE)
    b <- rnorm(2L)
    x <- solve_unpivoted(gpu(a), with_probes(gpu(b), 2L), 2L, norm(a), 0, lu)
    if (!is.null(x)) {
      accepted <- accepted + 1L
      error <- solution_error(a, x[1:2], b)
      expect_backward_error(error, solution_error(a, solve(a, b), b), paste("solve pivot", pivot))
    }
  }
  expect_gt(accepted, 0L)
})

test_backends("float32 systems are solved in float32, or in double where that is singular", {
  set.seed(4L)
  for (condition in c(10, 1e4, 1e9)) {
    a <- gpu(conditioned_matrix(40L, 40L, condition), "float32")
    b <- gpu(random_matrix(40L, 2L), "float32")
    x <- solve(a, b)
    expect_true(is_float(x) && is_float(solve(a)) && !is_float(solve(a, host(b))))
    expect_lt(solution_error(host(a), x, host(b)), float_eps)
  }
  # Exactly singular to float32 elimination, and not to base R.
  a <- matrix(c(1, 1 + 2^-23, 1 - 2^-23, 1), 2L)
  expect_equal(host(solve(gpu(a, "float32"))), solve(a), tolerance = float_eps)
  expect_error(solve(gpu(matrix(1, 2L, 2L), "float32")), class = "kiln_error_singular")
})

test_backends("solve() stays on the device, and leaves its input alone", {
  set.seed(5L)
  plain <- conditioned_matrix(64L, 64L, 1e13)
  a <- gpu(plain)
  expect_matrix_stays(gpu_sync(list(solve(a), solve(t(a), a), solve(a * 1i, a[, 1L]))), 64L)
  expect_identical(host(a), plain)
})
