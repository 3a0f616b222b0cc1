test_backends("chol() and chol2inv() have base R's values, attributes and errors", {
  expect_close_calls("chol", cases_of(odd_matrices()))
  expect_close_calls("chol", cases_of(odd_matrices()[1:6], pivot = list(TRUE)))
  ordinary <- odd_matrices()[-(11:17)]
  expect_close_calls(
    "chol2inv",
    c(cases_of(ordinary), some_cases(40L, ordinary, list(0, 1, 1.5, 3)))
  )
  x <- diag(c(rep(1, 36L), -1, 1))
  expect_error(chol(gpu(x)), "order 37", class = "kiln_error_singular")
  expect_error(chol2inv(gpu(pmax(x, 0))), "(37, 37)", fixed = TRUE, class = "kiln_error_singular")
})

test_backends("chol() and chol2inv() are as stable as LAPACK, and read only the upper triangle", {
  set.seed(1L)
  for (order in c(2L, 31L, 33L, if (!is_quick()) 260L)) {
    matrices <- lapply(
      c(condition_1e2 = 100, condition_1e8 = 1e8, condition_1e15 = 1e15),
      positive_definite,
      order = order
    )
    scales <- wild_scales(order)
    matrices$scaled <- matrices[[1L]] * outer(scales, scales)
    for (name in names(matrices)) {
      s <- matrices[[name]]
      sizes <- outer(sqrt(diag(s)), sqrt(diag(s)))
      r <- host(chol(gpu(replace(s, lower.tri(s), NA))))
      expect_true(all(r[lower.tri(r)] == 0))
      error <- function(r) size_of((crossprod(r) - s) / sizes) / size_of(s / sizes)
      expect_backward_error(error(r), error(chol(s)), sprintf("chol %s %d", name, order))
      error <- function(inverse) {
        size_of((inverse * sizes) %*% (s / sizes) - diag(order)) /
          size_of(inverse * sizes) /
          size_of(s / sizes)
      }
      inverse <- host(chol2inv(gpu(replace(r, lower.tri(r), NA))))
      expect_identical(inverse, t(inverse))
      expect_backward_error(
        error(inverse),
        error(chol2inv(r)),
        sprintf("chol2inv %s %d", name, order)
      )
    }
  }
})

test_backends("backsolve() and forwardsolve() have base R's values and errors", {
  triangles <- odd_matrices()[-(9:17)]
  sides <- list(c(u = 1, v = 2), odd_matrices()[[1L]], 1:3, 5, matrix(1:6, 3L), matrix(0, 2L, 0L))
  flags <- list(TRUE, FALSE, left_out)
  for (name in c("backsolve", "forwardsolve")) {
    for (on_device in list(1L, 2L, 1:2)) {
      cases <- some_cases(
        60L,
        triangles,
        sides,
        k = list(left_out, 1, 2L, 3),
        upper.tri = flags,
        transpose = flags
      )
      expect_close_calls(name, cases, on_device)
    }
  }
  expect_true(is.na(backsolve(gpu(matrix(c(1, 0, NA, 1), 2L)), 1:2)[1L]))
})

test_backends("triangular solves are as stable as LAPACK's, and a lazy t() is not stored", {
  set.seed(2L)
  order <- if (is_quick()) 40L else 300L
  matrices <- hard_matrices(order)
  for (name in setdiff(names(matrices), "deficient")) {
    r <- base::qr.R(base::qr(matrices[[name]], tol = 0))
    for (b in list(rnorm(order), random_matrix(order, 7L))) {
      label <- sprintf("%s %dx%d", name, order, NCOL(b))
      expect_backward_error(
        solution_error(r, backsolve(gpu(r), b), b),
        solution_error(r, backsolve(r, b), b),
        paste("backsolve", label)
      )
      expect_backward_error(
        solution_error(t(r), forwardsolve(t(gpu(r)), b), b),
        solution_error(t(r), forwardsolve(t(r), b), b),
        paste("forwardsolve", label)
      )
    }
  }
  r <- gpu(r)
  kernels <- events_of("kernel", forwardsolve(t(r), rep(1, order)))
  expect_lt(max(kernels$bytes), 8 * order^2)
})

test_backends("the Cholesky family keeps float32, and stays on the device", {
  set.seed(3L)
  s <- gpu(positive_definite(48L), "float32")
  run <- function(s) list(r <- chol(s), chol2inv(r), backsolve(r, s), forwardsolve(t(r), s[, 1L]))
  expect_matrix_stays(got <- gpu_sync(run(s)), 48L)
  expect_true(all(vapply(got, is_float, NA)))
  expect_equal(host(got), run(host(s)), tolerance = 100 * float_eps)
  # Positive definite, but not to float32 elimination.
  s <- matrix(c(1, 1 + 2^-12, 1 + 2^-12, 1 + 2^-11 + 2^-23), 2L)
  expect_equal(host(chol(gpu(s, "float32"))), chol(s), tolerance = 1e-3)
})
