# On either back end, these are too large for LAPACK and have a shape that suits the other route.
tall <- c(22000L, 12L)

expect_svd <- function(x, ..., f = "svd") {
  got <- get(f)(gpu(x), ...)
  want <- get(f, baseenv())(x, ...)
  expect_true(all(vapply(got, is_gpu, NA)))
  got <- host(got)
  expect_identical(lapply(got, attributes), lapply(want, attributes))
  expect_equal(got$d, want$d, tolerance = 1e-13)
  if (f == "La.svd") {
    got$v <- if (!is.null(got$vt)) t(got$vt)
    want$v <- if (!is.null(want$vt)) t(want$vt)
  }
  for (side in intersect(c("u", "v"), names(want))) {
    defined <- seq_len(min(length(want$d), ncol(want[[side]])))
    cosines <- base::colSums(got[[side]] * want[[side]])[defined]
    expect_lt(max(abs(abs(cosines) - 1), loss_of_orthogonality(got[[side]])), 1e-13)
  }
}

test_backends("svd() and La.svd() take every nu and nv", {
  set.seed(1)
  beyond <- small_orders[["svd"]] + 1L
  shapes <- list(c(1L, 1L), c(1L, 4L), c(5L, 3L), c(3L, 5L), c(beyond + 9L, beyond), c(12L, 300L))
  for (shape in shapes[if (is_quick()) 3L else TRUE]) {
    x <- random_matrix(shape[1L], shape[2L])
    expect_svd(x)
    expect_svd(x, f = "La.svd")
    expect_svd(x, nv = 0, f = "La.svd")
    expect_svd(x, 0, shape[2L], f = "La.svd")
    for (nu in unique(c(0, 1, min(shape) + 1, shape[1L]))) {
      for (nv in unique(c(0, 2, shape[2L]))) {
        expect_svd(x, nu, nv)
      }
    }
  }
  x <- random_matrix(tall[1L], tall[2L]) * rep(seq_len(tall[2L]), each = tall[1L])
  for (count in c(0, 3, tall[2L])) {
    expect_svd(x, count)
    expect_svd(t(x), 2, count, f = "La.svd")
  }
  # Base R would make all of the square basis.
  u <- host(svd(gpu(x), tall[2L] + 5)$u)
  expect_identical(dim(u), tall + c(0L, 5L))
  expect_lt(
    max(loss_of_orthogonality(u), relative_size(crossprod(u[, -seq_len(tall[2L])], x), x)),
    1e-14
  )
  expect_svd(random_matrix(beyond - 1L))
  expect_svd(random_matrix(beyond))
})

test_backends("svd() takes any type, attributes and vectors", {
  set.seed(2)
  for (shape in list(c(4L, 3L), tall)) {
    x <- round(10 * random_matrix(shape[1L], shape[2L]))
    expect_svd(structure(x, dimnames = list(NULL, seq_len(shape[2L])), unit = "m"))
    expect_svd(`storage.mode<-`(x, "integer"), 1.5)
    expect_svd(x > 0, TRUE)
    expect_true(all(vapply(svd(gpu(x, "float32")), is_float, NA)))
    on_device <- gpu(x)
    want <- host(svd(on_device))
    expect_identical(host(on_device), x)
    expect_identical(host(svd(t(gpu(t(x))) + 0)), want)
    expect_identical(host(svd(unserialize(serialize(on_device, NULL)))), want)
    expect_identical(svd(x, 2), base::svd(x, 2))
    expect_identical(La.svd(x), base::La.svd(x))
  }
  expect_svd(c(a = 1, b = 2, c = 3))
  expect_svd(stats::rnorm(3e5))
  expect_svd(array(1:8, c(2L, 2L, 2L)), f = "La.svd")
  z <- matrix(1:6 + 2i, 3L)
  expect_identical(host(svd(gpu(z))), base::svd(z))
})

test_backends("svd() is backward stable", {
  set.seed(3)
  shapes <- list(c(9L, 7L), rep(small_orders[["svd"]] + 6L, 2L), tall, rev(tall))
  for (shape in shapes[if (is_quick()) 2L else TRUE]) {
    # The CPU computes float32 in double.
    for (type in c("double", if (!is_on_cpu() || shape[1L] == 9L) "float32")) {
      cases <- (if (type == "double") spectral_matrices else float_matrices)(shape[1L], shape[2L])
      for (name in names(cases)) {
        expect_stable("svd", svd_errors, cases[[name]], name, type)
      }
    }
  }
})

test_that("the route of a GPU is stable for square matrices and complete bases", {
  set.seed(4)
  for (shape in list(c(40L, 40L), c(50L, 20L))[if (is_quick()) 2L else TRUE]) {
    cases <- spectral_matrices(shape[1L], shape[2L])
    for (name in names(cases)) {
      x <- cases[[name]]
      got <- svd_errors(x, host(svd_by_eigen(gpu(x), shape[1L], shape[2L])))
      want <- svd_errors(x, base::svd(x, shape[1L]))
      labels <- sprintf("svd by eigen %s %s %dx%d", names(got), name, shape[1L], shape[2L])
      for (i in seq_along(got)) {
        expect_backward_error(got[[i]], want[[i]], labels[i])
      }
    }
  }
})

test_backends("singular values alone are as accurate, and show the rank", {
  set.seed(5)
  cases <- spectral_matrices(tall[1L], tall[2L])
  for (name in if (is_quick()) "deficient" else names(cases)) {
    want <- base::svd(cases[[name]], 0, 0)$d
    if (name == "constant") {
      # LAPACK's long sums drift by hundreds of roundings on this one.
      want <- c(0.1 * sqrt(prod(tall)), numeric(tall[2L] - 1L))
    }
    got <- host(singular_values(gpu(cases[[name]])))
    expect_lte(max(abs(got - want)), 100 * .Machine$double.eps * want[1L], label = name)
    expect_false(is.unsorted(rev(got)))
  }
  graded <- cases$random * rep(falling_values(tall[2L], 1e12), each = tall[1L])
  ratios <- host(singular_values(graded)) / base::svd(graded, 0, 0)$d
  expect_lt(max(abs(ratios - 1)), 1e-7)
})

test_backends("left vectors that do not fit are refused", {
  set.seed(6)
  x <- gpu(random_matrix(20L, 3L))
  expect_null(left_singular(x, c(3, 2, 1), gpu(base::diag(3)), 3L))
})

test_backends("svd() raises base R's errors", {
  x <- matrix(1:6, 3L)
  large <- matrix(1, tall[1L], tall[2L])
  cases <- list(
    list(x[0L, ]),
    list(numeric()),
    list(x * NA),
    list(replace(large, 5L, Inf)),
    list(replace(large, 5L, NaN), 0, 0),
    list(x, -1),
    list(x, 2, NA),
    list(x, LINPACK = TRUE)
  )
  for (case in cases) {
    want <- tryCatch(do.call(base::svd, case), error = conditionMessage)
    case[[1L]] <- gpu(case[[1L]])
    expect_error(do.call(svd, case), want, fixed = TRUE, class = "kiln_error")
  }
})

test_backends("svd() stays on the device, and draws nothing from R's generator", {
  set.seed(7)
  for (x in list(deficient_matrix(tall[1L], tall[2L], 9L), random_matrix(150L))) {
    x <- gpu(x)
    seed <- .Random.seed
    moved <- events_of(c("download", "host"), gpu_sync(svd(x)))
    expect_false("host" %in% moved$event)
    expect_lt(sum(moved$bytes), length(x))
    expect_identical(.Random.seed, seed)
  }
})
