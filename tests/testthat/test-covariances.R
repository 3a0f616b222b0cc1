swiss_values <- as.matrix(datasets::swiss)

test_backends("cov.wt() gives stats' list", {
  set.seed(1L)
  x <- swiss_values
  names(dimnames(x)) <- c("province", "measure")
  weights <- list(stats::runif(47L), stats::setNames(0:46, rownames(x)))
  centres <- list(TRUE, FALSE, c(a = 1L, b = 2L, 3:6))
  data <- list(x, unname(x) > 20)
  cases <- cases_of(data, weights, list(TRUE), centres, list("unbiased", "ML"))
  expect_like_stats("cov.wt", c(cases, list(list(x), list(x[1L, , drop = FALSE]))), unit = 10)
  expect_like_stats("cov.wt", list(list(x, weights[[2L]]), list(datasets::swiss, 1:47)), 2L)
  expect_like_stats("cov.wt", list(list(1e9 + random_matrix(64L, 3L), cor = TRUE)))
  x <- gpu(x)
  expect_on_device(found <- gpu_sync(cov.wt(x, gpu(weights[[1L]]), cor = TRUE)))
  expect_identical(host(found$cov), t(host(found$cov)))
  expect_identical(unname(host(x)), unname(swiss_values))
})

test_backends("cov.wt() refuses what stats refuses", {
  x <- cbind(c(1, 3, 2), c(2, 9, 4))
  weights <- list(1:2, c(1, -1, 1), c(0, 0, 0), c(NA, 1, 1), c(Inf, 1, 1), c(1, 0, 0), matrix(1:3))
  others <- list(
    list(1:3),
    list(x * NA),
    list(x / 0),
    list(x, center = 1),
    list(x, method = "nonsense"),
    list(x, cor = 1)
  )
  expect_like_stats("cov.wt", c(cases_of(list(x), weights), others))
})

test_backends("cov2cor() gives stats' values, attributes and warnings", {
  with_variance <- function(variance) matrix(c(variance, 1, 2, 1, 4, 3, 2, 3, 9), 3L)
  cases <- c(
    list(stats::cov(swiss_values), structure(matrix(c(4L, 1L, 9L, 2L), 2L), unit = "m")),
    lapply(c(0, -1, NA, NaN, Inf, 1e-320, 1e300), with_variance),
    list(matrix(1:6, 2L), 1:4, matrix(TRUE), matrix(0, 0L, 0L))
  )
  expect_like_stats("cov2cor", lapply(cases, list), unit = 0)
  covariances <- gpu(cases[[1L]])
  expect_on_device(r <- gpu_sync(cov2cor(covariances)))
  expect_exact_correlations(r)
})

test_that("cov2cor() is shared with Matrix in either attach order", {
  skip_if_not_installed("Matrix")
  skip_if(is_quick())
  for (order in c("kiln Matrix", "Matrix kiln")) {
    expect_silent_process(variables = c(ORDER = order), {
      for (package in strsplit(Sys.getenv("ORDER"), " ")[[1L]]) {
        library(package, character.only = TRUE, warn.conflicts = FALSE)
      }
      plain <- matrix(c(4, 1, 1, 16), 2L)
      found <- cov2cor(suppressMessages(gpu(plain)))
      stopifnot(
        inherits(found, "gpuarray"),
        identical(host(found), cov2cor(plain)),
        isS4(cov2cor(Matrix(plain, sparse = TRUE)))
      )
    })
  }
})

test_backends("mahalanobis() gives stats' distances", {
  x <- swiss_values
  spread <- stats::cov(x)
  centres <- list(base::colMeans(x), FALSE, 2L)
  cases <- cases_of(list(x, unname(x) > 20, x[1L, ]), centres, list(spread), list(TRUE, FALSE))
  for (on_device in list(1L, 3L, 1:3)) {
    expect_like_stats("mahalanobis", cases, on_device, tolerance = 1e-12)
  }
  with_small_blocks(expect_like_stats("mahalanobis", cases[1L], tolerance = 1e-12))
  expect_like_stats("mahalanobis", list(list(datasets::swiss, 1:6, spread)), 2L, tolerance = 1e-12)
  others <- list(
    list(x, 1:4, spread),
    list(x, 0, diag(5L)),
    list(x, 0, spread * 0),
    list(x, 0, spread, tol = 1),
    list(matrix(1:3), 0, 2),
    list(x[0L, ], 0, spread)
  )
  expect_like_stats("mahalanobis", others)
  x <- gpu(replace(x, 1L, NA))
  expect_on_device(distances <- gpu_sync(mahalanobis(x, colMeans(x, na.rm = TRUE), gpu(spread))))
  expect_identical(unname(host(which(is.na(distances)))), 1L)
})
