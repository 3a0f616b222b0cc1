# Vectors are defined only up to sign, so these compare all else.
outline <- function(result) {
  result <- host(result)
  list(class(result), lapply(result, typeof), lapply(result, attributes), lengths(result))
}

# The CPU has one route for every order.
large_general <- function() if (is_on_cpu()) 40L else small_orders[["general"]] + 1L

expect_eigen <- function(x, ...) {
  got <- eigen(gpu(x), ...)
  want <- base::eigen(x, ...)
  expect_identical(outline(got), outline(want))
  expect_true(is_gpu(got$values) && is_gpu(got$vectors) == !is.null(want$vectors))
  expect_equal(host(got$values), want$values, tolerance = 1e-11)
}

test_backends("eigen() has base R's structure and values, either side of each threshold", {
  set.seed(1)
  for (order in c(1L, 2L, 7L, small_orders[["symmetric"]] + 0:1)) {
    x <- random_matrix(order)
    expect_eigen(mirrored(x))
    expect_eigen(mirrored(x), only.values = TRUE)
    expect_eigen(x, TRUE)
    expect_eigen(mirrored(x), symmetric = FALSE, only.values = TRUE)
  }
  for (order in c(2L, 7L, large_general() - if (is_quick()) 0L else 0:1)) {
    x <- random_matrix(order)
    expect_eigen(x)
    expect_eigen(x, only.values = TRUE)
    expect_eigen(x * base::lower.tri(x, diag = TRUE))
  }
})

test_backends("a small matrix gives base R's own vectors", {
  labelled <- matrix(c(2, 1, 1, -3), 2L, dimnames = list(c("a", "b"), c("c", "d")))
  rotation <- function(angle) matrix(c(1, -angle, angle, 1), 2L)
  cases <- list(
    list(labelled),
    list(structure(labelled, unit = "m"), FALSE),
    list(3),
    list(matrix(1:9, 3L)),
    list(matrix(c(TRUE, TRUE, TRUE, FALSE), 2L)),
    list(base::diag(c(1, -2, 2, -1)), symmetric = FALSE),
    list(cbind(-1, c(1:2, 0), 0:2)),
    list(rotation(1e-16)),
    list(rotation(2.1e-15), FALSE),
    list(rotation(2.3e-15), FALSE),
    list(labelled, 1, 1),
    list(labelled, EISPACK = TRUE),
    list(labelled * 1i)
  )
  for (case in cases) {
    got <- do.call(eigen, c(list(gpu(case[[1L]])), case[-1L]))
    expect_true(is_gpu(got$values))
    expect_identical(outline(got), outline(do.call(base::eigen, case)))
    expect_equal(host(got), do.call(base::eigen, case), tolerance = 1e-14)
  }
})

test_backends("complex vectors are normalised as base R's are", {
  set.seed(2)
  x <- random_matrix(large_general())
  got <- host(eigen(gpu(x))$vectors)
  want <- base::eigen(x)$vectors
  signs <- sign(Re(base::colSums(got * Conj(want))))
  expect_equal(got * rep(signs, each = nrow(x)), want, tolerance = 1e-9)
})

test_backends("a general matrix is balanced", {
  set.seed(3)
  x <- random_matrix(large_general())
  scales <- 2^round(seq(-60, 60, length.out = nrow(x)))
  got <- eigen(gpu(x * outer(scales, 1 / scales)), only.values = TRUE)$values
  expect_equal(host(got), base::eigen(x)$values, tolerance = 1e-10)
})

test_backends("symmetric = TRUE uses only the lower triangle", {
  set.seed(4)
  for (order in c(5L, small_orders[["symmetric"]] + 1L)) {
    x <- mirrored(random_matrix(order)) * 1e-300
    spoiled <- replace(x, base::upper.tri(x), 1e300)
    expect_identical(host(eigen(gpu(spoiled), TRUE)), host(eigen(gpu(x))))
  }
})

test_backends("eigen() is backward stable", {
  set.seed(5)
  for (type in c("double", "float32")) {
    make <- if (type == "double") spectral_matrices else float_matrices
    cases <- make(small_orders[["symmetric"]] + 6L)
    for (name in names(cases)) {
      expect_stable("eigen", eigen_errors, mirrored(cases[[name]]), paste("symmetric", name), type)
    }
    for (condition in c(1e8, 1e15)) {
      x <- positive_definite(small_orders[["symmetric"]] + 6L, condition)
      expect_stable("eigen", eigen_errors, x, paste("definite", condition), type)
    }
    cases <- make(large_general())
    for (name in names(cases)[if (is_quick()) c(1L, 8L) else TRUE]) {
      expect_stable("eigen", eigen_errors, cases[[name]], paste("general", name), type, FALSE)
    }
  }
})

test_backends("values whose squares underflow do no harm", {
  set.seed(8)
  for (type in c("double", "float32")) {
    tiny <- if (type == "double") 1e-160 else 1e-21
    faint <- function(order) base::diag(stats::rnorm(order)) + tiny * random_matrix(order)
    x <- mirrored(faint(small_orders[["symmetric"]] + 1L))
    expect_stable("eigen", eigen_errors, x, "symmetric faint", type)
    expect_equal(
      host(eigen(gpu(x, type), only.values = TRUE)$values),
      sort(base::diag(x), decreasing = TRUE),
      tolerance = 20 * rounding_unit(gpu(x, type))
    )
    expect_stable("eigen", eigen_errors, faint(large_general()), "general faint", type, FALSE)
  }
})

test_that("the checks of a GPU's results pass sound ones, at any scale", {
  set.seed(9)
  expect_false(is.null(checked_symmetric(gpu(mirrored(random_matrix(20L)), "float32"))))
  for (scale in c(1e-300, 1, 1e300)) {
    x <- random_matrix(20L) * scale
    expect_equal(
      rev(host(guarded_symmetric(mirrored_lower(gpu(x)))[[1L]])) / scale,
      eigen(x, TRUE)$values / scale
    )
    found <- guarded_general(gpu(x), max(abs(x)))
    skip_if(is.null(found) && !is_on_cpu(), "cuSOLVER has no general eigensolver")
    expect_equal(sort(found$im) / scale, sort(Im(eigen(x, FALSE)$values)) / scale)
  }
})

test_that("a solver that does not converge fails its check, and so gets another try", {
  with_executor("cpu", expect_null(checked_symmetric(gpu(base::matrix(NaN, 6L, 6L)))))
})

test_backends("eigen() keeps float32, takes lazy and plain input, and changes none", {
  set.seed(6)
  for (order in c(4L, large_general())) {
    x <- random_matrix(order)
    for (real in list(mirrored(x), x * base::upper.tri(x, diag = TRUE))) {
      expect_true(all(vapply(eigen(gpu(real, "float32")), is_float, NA)))
    }
  }
  x <- mirrored(random_matrix(small_orders[["symmetric"]] + 1L))
  on_device <- gpu(x)
  want <- host(eigen(on_device))
  expect_identical(host(on_device), x)
  expect_identical(host(eigen(t(on_device) + 0)), want)
  expect_identical(host(eigen(unserialize(serialize(on_device, NULL)))), want)
  expect_identical(eigen(x), base::eigen(x))
})

test_backends("eigen() raises base R's errors", {
  cases <- list(
    list(matrix(1:6, 2L)),
    list(1:4),
    list(array(1:8, c(2L, 2L, 2L))),
    list(matrix(0, 0L, 0L)),
    list(matrix(0, 0L, 2L)),
    list(matrix(c(1, 1, NA, 1), 2L), TRUE),
    list(matrix(c(1L, NA, 2L, 1L), 2L)),
    list(replace(base::diag(300), 7L, -Inf)),
    list(matrix(NaN)),
    list(base::diag(2), NA),
    list(base::diag(2), NULL),
    list(base::diag(2), TRUE, NA)
  )
  for (case in cases) {
    want <- tryCatch(do.call(base::eigen, case), error = conditionMessage)
    case[[1L]] <- gpu(case[[1L]])
    expect_error(do.call(eigen, case), want, fixed = TRUE, class = "kiln_error")
  }
})

test_backends("eigen() stays on the device", {
  set.seed(7)
  x <- gpu(random_matrix(large_general()))
  moved <- events_of(c("download", "host"), gpu_sync(list(eigen(x), eigen(x + t(x)))))
  skip_if(!is_on_cpu() && "host" %in% moved$event, "cuSOLVER has no general eigensolver")
  expect_false("host" %in% moved$event)
  expect_lte(sum(moved$bytes), 64 * nrow(x))
})
