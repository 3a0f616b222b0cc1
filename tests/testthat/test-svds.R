# Checks all that gpu_svds() promises against svd(scale()). `as_input` makes its argument.
expect_triplets <- function(
  x,
  k,
  center = FALSE,
  scale = FALSE,
  label = "",
  as_input = gpu,
  tol = 1e-8,
  noise = 1e-13
) {
  found <- gpu_svds(as_input(x), k, center = center, scale = scale, tol = tol)
  got <- host(found)
  # A centre that is rounded the other way would show in the residuals.
  scaled <- base::scale(as.matrix(x), got$center, got$scale)
  d <- base::svd(scaled, 0L, 0L)$d[seq_len(k)]
  unit <- if (d[1L] > 0) d[1L] else 1
  misfit <- function(product, vectors) {
    sqrt(base::colSums(((product - vectors * rep(got$d, each = nrow(vectors))) / unit)^2))
  }
  residuals <- base::pmax(misfit(scaled %*% got$v, got$u), misfit(t(scaled) %*% got$u, got$v))
  allowed <- base::pmax(tol * d / unit, noise)
  skew <- function(vectors) max(abs(base::crossprod(vectors) - base::diag(k)))
  agrees <- function(used, name) {
    isTRUE(all.equal(
      used,
      attr(base::scale(as.matrix(x), center, scale), name) %||% FALSE,
      tolerance = noise
    ))
  }
  checks <- c(
    converged = got$converged,
    values = all(abs(got$d - d) / unit <= allowed),
    residuals = all(residuals <= allowed),
    reported = all(abs(got$residuals / unit - residuals) <= noise),
    orthogonality = max(skew(got$u), skew(got$v)) <= noise,
    center = agrees(got$center, "scaled:center"),
    scale = agrees(got$scale, "scaled:scale")
  )
  expect(all(checks), sprintf("%s: wrong %s", label, toString(names(checks)[!checks])))
  invisible(found)
}

with_spectrum <- function(rows, columns, d) {
  orthonormal_columns(rows, length(d)) %*% (d * t(orthonormal_columns(columns, length(d))))
}

as_sparse <- function(x) gpu(Matrix::Matrix(x, sparse = TRUE))

test_backends("gpu_svds() matches svd() from 1 x 1 to restarts, for any k", {
  set.seed(1)
  shapes <- list(c(1, 1), c(1, 9), c(9, 1), c(16, 17), c(45, 33), c(320, 410))
  for (shape in if (is_quick()) shapes[-6L] else shapes) {
    x <- random_matrix(shape[1L], shape[2L])
    for (k in unique(pmin(c(1, 20, 45), min(shape)))) {
      expect_triplets(x, k, label = sprintf("%d x %d, k = %d", shape[1L], shape[2L], k))
    }
  }
  if (!is_quick()) expect_triplets(random_matrix(450, 410), 410, label = "all of 410")
})

test_backends("gpu_svds() keeps the small values that squaring loses", {
  set.seed(2)
  cases <- hard_matrices(90, 60)
  for (name in some_of(names(cases))) {
    expect_triplets(cases[[name]], 40, label = name)
    got <- host(gpu_svds(cases[[name]], 60, tol = 0))
    error <- function(s) size_of(cases[[name]] - s$u %*% (s$d * t(s$v))) / size_of(cases[[name]])
    label <- sprintf("svds residual %s 90x60", name)
    expect_backward_error(error(got), error(base::svd(cases[[name]])), label)
  }
  x <- with_spectrum(400, 330, c(1, 0.5, 1e-9 * seq(1, 0.1, length.out = 328)))
  expect_triplets(x, 6, label = "a flat tail below the square root of eps")
  expect_triplets(with_spectrum(330, 400, c(3:1, 1e-11)), 6, label = "one tiny value")
})

test_backends("gpu_svds() finds every copy of a repeated value", {
  set.seed(3)
  spectra <- list(
    above_a_tail = c(rep(2, 37), seq(1.5, 0.1, length.out = 290)),
    steps = rep(3:1, c(20, 20, 290)),
    nearly = c(2 + 1e-11 * 37:1, 0.9^(1:290)),
    all = rep(1, 330)
  )
  for (name in some_of(names(spectra))) {
    expect_triplets(with_spectrum(330, 350, spectra[[name]]), 45, label = name)
  }
  expect_triplets(base::diag(rep(c(5, 1, 0), c(40, 3, 300))), 50, label = "diagonal")
  if (!is_quick()) {
    cluster <- with_spectrum(400, 420, c(1 + 1e-10 * stats::runif(60), stats::runif(340, 0, 0.9)))
    expect_triplets(cluster, 3, label = "k inside a cluster", tol = 1e-12)
  }
})

test_backends("gpu_svds() takes a rank below k, and extreme scales", {
  set.seed(4)
  expect_triplets(base::matrix(0, 40, 30), 20, label = "zeros")
  expect_triplets(base::matrix(1, 400, 350), 20, label = "ones")
  expect_triplets(base::matrix(0.1, 40, 30), 3, center = TRUE, label = "constant")
  expect_triplets(deficient_matrix(400, 350, 5), 25, label = "rank 5")
  x <- random_matrix(70, 50)
  for (size in c(1e-290, 1e-150, 1e150, 1e290)) {
    expect_triplets(x * size, 5, center = TRUE, label = format(size))
  }
  expect_triplets(x * rep(wild_scales(50), each = 70), 5, TRUE, TRUE, "wild columns")
})

test_backends("gpu_svds() centres and scales as scale() does, dense or sparse", {
  skip_if_not_installed("Matrix")
  set.seed(5)
  for (shape in list(c(60, 40), c(40, 60))) {
    x <- as.matrix(Matrix::rsparsematrix(shape[1L], shape[2L], 0.3))
    colnames(x) <- paste0("v", seq_len(shape[2L]))
    given <- structure(stats::runif(shape[2L], 1, 2), names = colnames(x))
    far <- x
    far[, 1:3] <- rep(c(1e12, -1e9, 1e6), each = shape[1L]) + stats::rnorm(3 * shape[1L])
    flat <- x
    flat[, 1:3] <- rep(c(0, 0.1, 1e15 / 3), each = shape[1L])
    for (as_input in list(gpu, as_sparse)) {
      for (how in if (is_quick()) TRUE else list(FALSE, TRUE, given)) {
        for (scale in list(FALSE, TRUE, -given)) {
          expect_triplets(x, 4, how, scale, "", as_input)
        }
      }
      expect_triplets(far, 4, TRUE, FALSE, "far from 0", as_input)
      expect_triplets(far, 4, TRUE, TRUE, "far from 0, scaled", as_input)
      expect_triplets(flat, 40, TRUE, FALSE, "constant columns", as_input)
      expect_error(
        gpu_svds(as_input(flat[, -1L]), 2, center = TRUE, scale = TRUE),
        "constant/zero column",
        class = "kiln_error"
      )
    }
  }
})

test_backends("gpu_svds() centres a large matrix panel by panel", {
  set.seed(6)
  x <- with_spectrum(9000, 40, 0.5^(1:40)) + 1e6
  expect_triplets(x, 3, TRUE, label = "tall")
  expect_triplets(t(x), 3, TRUE, label = "wide")
})

test_backends("gpu_svds() takes every kind of real matrix, and keeps float32", {
  skip_if_not_installed("Matrix")
  set.seed(7)
  x <- Matrix::rsparsematrix(500, if (is_quick()) 600 else 6000, 0.1) * 0.99^(1:500)
  found <- expect_triplets(x, 10, TRUE, label = "dgCMatrix", as_input = identity)
  expect_named(found, c("d", "u", "v", "center", "scale", "iterations", "residuals", "converged"))
  x <- x[1:50, 1:70]
  expect_triplets(Matrix::crossprod(x), 3, label = "symmetric", as_input = identity)
  expect_triplets(x != 0, 3, TRUE, label = "logical sparse", as_input = identity)
  expect_triplets(Matrix::drop0(0 * x), 3, TRUE, label = "no entries", as_input = identity)
  expect_triplets(as.matrix(x) > 0, 3, label = "logical", as_input = identity)
  expect_triplets(data.frame(a = 1:5, b = c(2, 7, 1, 8, 2)), 2, TRUE, TRUE, as_input = identity)
  expect_triplets(1:5, 1, label = "vector")
  as_float <- function(x) gpu(x, "float32")
  for (input in list(x, as.matrix(x), as.matrix(x) + 1000)) {
    rounded <- host(as_float(input))
    found <- expect_triplets(rounded, 5, TRUE, TRUE, "float32", as_float, tol = 1e-4, noise = 1e-5)
    expect_true(is_float(found$d) && is_float(found$u) && is_float(found$v))
  }
})

test_backends("gpu_svds() repeats, and leaves the seed, its input and the host alone", {
  set.seed(8)
  x <- with_spectrum(3000, 200, 0.8^(1:200))
  on_device <- gpu(x)
  seed <- .Random.seed
  first <- host(gpu_svds(on_device, 3, nu = 0, nv = 5, center = TRUE))
  expect_identical(.Random.seed, seed)
  expect_identical(list(length(first$d), first[["u"]], dim(first$v)), list(3L, NULL, c(200L, 5L)))
  set.seed(9)
  events <- events_of(c("download", "host"), again <- gpu_svds(on_device, 3, 0, 5, TRUE))
  expect_identical(host(again), first)
  expect_true(all(events$event == "download" & events$bytes <= 8 * 200 * 16))
  expect_identical(host(on_device), x)
})

test_backends("gpu_svds() reports bad input, and a failure to converge", {
  set.seed(10)
  x <- random_matrix(200, 150)
  expect_warning(found <- gpu_svds(x, 20, maxit = 1), class = "kiln_warning_convergence")
  expect_false(found$converged)
  expect_gt(max(found$residuals), 1e-3)
  for (bad in c(NA, NaN, Inf)) {
    for (center in c(FALSE, TRUE)) {
      expect_error(gpu_svds(replace(x, 7, bad), 2, center = center), "infinite or missing")
    }
  }
  arguments <- list(
    list(0),
    list(151),
    list(1.5),
    list(NA),
    list(2, nu = -1),
    list(2, tol = -1),
    list(2, maxit = 0),
    list(2, center = 1:3),
    list(2, center = NA),
    list(2, scale = "a"),
    list(2, scale = rep(NaN, 150))
  )
  for (more in arguments) {
    expect_error(do.call(gpu_svds, c(list(x), more)), class = "kiln_error")
  }
  for (input in list(x[0, ], x * 1i, "a")) {
    expect_error(gpu_svds(input, 1), class = "kiln_error")
  }
})
