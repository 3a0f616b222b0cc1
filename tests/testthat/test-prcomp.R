# `got` on the host, as a plain prcomp object, with the signs of `want`.
with_signs_of <- function(got, want) {
  got <- host(got)
  signs <- base::ifelse(base::colSums(got$rotation * want$rotation) < 0, -1, 1)
  for (name in intersect(c("rotation", "x"), names(got))) {
    got[[name]] <- got[[name]] * rep(unname(signs), each = nrow(got[[name]]))
  }
  structure(got, class = "prcomp")
}

expect_components <- function(x, ..., tolerance = 1e-10) {
  want <- stats::prcomp(x, ...)
  expect_equal(with_signs_of(stats::prcomp(gpu(x), ...), want), want, tolerance = tolerance)
}

arrests <- base::as.matrix(datasets::USArrests)

test_backends("prcomp() gives the components of stats, for each option", {
  expect_components(arrests)
  expect_components(arrests, scale. = TRUE, rank. = 2.7)
  expect_components(arrests, center = FALSE, scale. = TRUE, retx = FALSE)
  expect_components(unname(arrests), center = 1:4, scale. = c(a = 1, b = 2, c = 3, d = 4))
  expect_components(arrests, tol = 0.1, rank. = 9)
  expect_components(arrests, tol = 0.1, rank. = 1)
  expect_components(structure(arrests, dimnames = list(state = rownames(arrests), crime = 1:4)))
  expect_components(arrests[, 1L])
  expect_components(arrests[1L, , drop = FALSE], center = FALSE)
  expect_components(arrests[1:3, ], rank. = 2)
  expect_components(arrests > 12)
  expect_components(`storage.mode<-`(arrests, "integer"), center = FALSE)
  expect_components(arrests * 1e200)
  expect_components(arrests * 1e-200)
  expect_components(arrests, retx = 0)
  single <- gpu(arrests, "float32")
  want <- stats::prcomp(host(gpu(single, "double")), scale. = TRUE)
  expect_equal(with_signs_of(stats::prcomp(single, scale. = TRUE), want), want, tolerance = 1e-12)
})

test_backends("the centres and scales of an earlier scale() are reported, as stats does", {
  expect_components(base::scale(arrests))
  expect_components(base::scale(arrests), center = FALSE)
  expect_components(base::scale(arrests), scale. = TRUE)
  got <- stats::predict(stats::prcomp(scale(gpu(arrests)), center = FALSE), gpu(arrests))
  expect_equal(abs(host(got)), abs(stats::prcomp(arrests, scale. = TRUE)$x))
  expect_error(stats::prcomp(scale(gpu(cbind(1:3, 1)))), "cannot rescale", class = "kiln_error")
})

test_backends("every shape gives all the standard deviations, and the leading vectors", {
  set.seed(1L)
  for (extents in list(c(3000L, 20L), c(200L, 140L), c(40L, 900L), c(1200L, 130L))) {
    x <- conditioned_matrix(extents[1L], extents[2L], 1e4)
    expect_components(x, rank. = 5)
    x[, 2:3] <- cbind(7, x[, 1L])
    expect_components(x, rank. = 5)
  }
  wide <- random_matrix(30L, 700L)
  rotation <- host(stats::prcomp(gpu(wide))$rotation)
  expect_lt(loss_of_orthogonality(rotation), 1e-14)
})

test_backends("data far from the origin and graded columns keep their digits", {
  set.seed(2L)
  expect_components(conditioned_matrix(400L, 6L, 100) + 1e9, scale. = TRUE)
  for (extents in list(c(300L, 8L), c(20L, 8L), c(200L, 100L))) {
    for (grading in c(1e4, 1e12)) {
      x <- random_matrix(extents[1L], extents[2L]) + stats::rnorm(extents[1L])
      x <- x * rep(falling_values(ncol(x), grading), each = nrow(x))
      # stats keeps these digits only if the columns fall in size.
      sdev <- stats::prcomp(gpu(x[, sample.int(ncol(x))]), retx = FALSE)$sdev
      expect_lt(max(abs(sdev / stats::prcomp(x)$sdev - 1)), 1e-12)
    }
  }
})

test_backends("the methods of stats work on the result", {
  want <- stats::prcomp(arrests, scale. = TRUE, rank. = 3)
  got <- stats::prcomp(gpu(arrests), scale. = TRUE, rank. = 3)
  expect_s3_class(got, "prcomp")
  shown <- function(x) utils::capture.output(print(x))
  expect_identical(shown(summary(got)), shown(summary(want)))
  expect_identical(shown(got), shown(structure(host(got), class = "prcomp")))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off(), add = TRUE)
  expect_silent({
    plot(got)
    stats::screeplot(got, type = "lines")
    stats::biplot(got)
  })
})

test_backends("predict() keeps new data where they are", {
  fit <- stats::prcomp(gpu(arrests), scale. = TRUE, rank. = 3)
  plain <- structure(host(fit), class = "prcomp")
  newdata <- cbind(other = 1, arrests[1:6, 4:1])
  newdata[2L, 2L] <- NA
  want <- stats::predict(plain, newdata)
  expect_identical(stats::predict(fit), fit$x)
  expect_identical(stats::predict(fit, newdata), want)
  expect_identical(stats::predict(fit, as.data.frame(newdata)), want)
  expect_true(is_gpu(stats::predict(fit, gpu(newdata))))
  expect_equal(host(stats::predict(fit, gpu(newdata))), want, tolerance = 1e-13)
  expect_identical(dim(stats::predict(fit, gpu(arrests[0L, ]))), c(0L, 3L))
  expect_error(stats::predict(fit, gpu(arrests[, 1:3])), "named", class = "kiln_error_shape")
  unnamed <- stats::prcomp(gpu(unname(arrests)))
  expect_error(stats::predict(unnamed, gpu(newdata)), "number", class = "kiln_error_shape")
})

test_backends("scores and a large rotation stay on the device, and the input is unchanged", {
  set.seed(3L)
  plain <- random_matrix(200L, 140L)
  x <- gpu(plain)
  events <- events_of("download", {
    fit <- stats::prcomp(x, center = FALSE)
    scores <- stats::predict(fit, x)
  })
  expect_lt(max(events$bytes), 8 * length(x) / 2)
  expect_true(is_gpu(fit$x) && is_gpu(fit$rotation) && is_gpu(scores))
  expect_false(is_gpu(stats::predict(fit, plain)))
  expect_identical(host(x), plain)
})

test_backends("bad input is refused as stats refuses it", {
  refuses <- function(x, text, ...) {
    expect_error(stats::prcomp(gpu(x), ...), text, class = "kiln_error")
  }
  refuses(rbind(arrests, NA), "infinite or missing")
  refuses(rbind(arrests, Inf), "infinite or missing", center = FALSE)
  refuses(rbind(arrests[1:3, ], NaN), "infinite or missing", center = FALSE)
  refuses(cbind(arrests, 0.1), "cannot rescale", scale. = TRUE)
  refuses(arrests, "length of 'center'", center = 1:3)
  refuses(arrests, "rank.", rank. = 0)
  refuses(arrests, "`tol`", tol = 1)
  refuses(arrests[0L, ], "dimension is zero")
  expect_warning(stats::prcomp(gpu(arrests), other = 1), "other")
})

test_backends("a sparse matrix gives its leading components, and shares of the whole variance", {
  skip_if_not_installed("Matrix")
  set.seed(4L)
  tall <- whole_sparse(150L, 40L, labelled = TRUE)
  tall[, 2L] <- 1e8 + stats::rnorm(150L)
  cases <- list(
    list(tall),
    list(tall, scale. = TRUE, tol = 0.9),
    list(whole_sparse(30L, 90L), center = FALSE)
  )
  for (case in cases) {
    x <- case[[1L]]
    fit <- function(x) do.call(stats::prcomp, c(list(x, rank. = 6), case[-1L]))
    want <- fit(as.matrix(x))
    got <- fit(gpu(x))
    expect_true(is_gpu(got$x))
    expect_equal(got$totalvar, sum(want$sdev^2))
    expect_equal(unname(summary(got)$importance), unname(summary(want)$importance[, 1:6]))
    expect_equal(host(stats::predict(got, gpu(x))), host(got$x))
    want$sdev <- want$sdev[1:6]
    expect_equal(with_signs_of(got, want)[names(want)], unclass(want), tolerance = 1e-7)
  }
  x <- gpu(tall)
  fit <- stats::prcomp(x[, 3:6], rank. = 10)
  expect_equal(fit$sdev, stats::prcomp(as.matrix(tall[, 3:6]))$sdev)
  expect_equal(host(stats::predict(fit, x[1:2, ])), host(fit$x[1:2, ]))
  expect_error(stats::prcomp(x), "rank.", class = "kiln_error_dense")
  expect_error(stats::prcomp(x, rank. = 0), "rank.", class = "kiln_error_argument")
})
