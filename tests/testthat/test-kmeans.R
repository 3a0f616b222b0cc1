# kmeans() with no regard to whether the device repays it.
kmeans_on_device <- function(x, centers, iter.max = 10L, nstart = 1L, algorithm = "Hartigan") {
  device_kmeans(gpu(x), centers, iter.max, nstart, algorithm, FALSE, function(...) TRUE)
}

clustered_points <- function(rows, columns, count, gap) {
  (gap * random_matrix(count, columns))[sample.int(count, rows, TRUE), , drop = FALSE] +
    random_matrix(rows, columns)
}

# The figures belong to the clusters, and no point could lower their sum by moving.
expect_settled <- function(fit, x) {
  fit <- host(fit)
  x <- as.matrix(x)
  expect_identical(fit$ifault, 0L)
  expect_identical(fit$size, base::tabulate(fit$cluster))
  expect_equal(fit$centers, base::rowsum(x, fit$cluster) / fit$size, tolerance = 1e-13)
  squares <- base::apply(fit$centers, 1L, function(centre) base::colSums((t(x) - centre)^2))
  own <- cbind(seq_len(nrow(x)), fit$cluster)
  expect_equal(fit$withinss, as.vector(base::rowsum(squares[own], fit$cluster)))
  savings <- squares[own] * base::ifelse(fit$size > 1L, fit$size / (fit$size - 1), 0)[fit$cluster]
  costs <- replace(t(t(squares) * fit$size / (fit$size + 1)), own, Inf)
  expect_true(all(base::apply(costs, 1L, min) >= savings * (1 - 1e-12)))
}

test_backends("Lloyd's algorithm takes the steps of stats, from the same random starts", {
  expect_like_stats <- function(x, ...) {
    seeded <- function(f) {
      set.seed(7L)
      f(x, ..., algorithm = "Lloyd")
    }
    force(x)
    expect_same_fit(seeded(kmeans_on_device), seeded(stats::kmeans), 1e-12, deparse1(sys.call()))
  }
  set.seed(1L)
  flowers <- as.matrix(iris[1:4])
  expect_like_stats(flowers, 3L)
  expect_like_stats(flowers, flowers[1:3, ], iter.max = 1L)
  expect_like_stats(flowers, rbind(100, flowers[c(1L, 51L), ]))
  expect_like_stats(flowers, rbind(1e200, flowers[c(1L, 51L), ]))
  expect_like_stats(as.matrix(USArrests), 4L, nstart = 5L)
  expect_like_stats(faithful$waiting, c(50, 60, 90))
  expect_like_stats(base::matrix(sample(0:2, 900L, TRUE), 300L), 9L)
  expect_like_stats(base::matrix(rep(1:3, 40L), 60L), 4L)
  expect_like_stats(clustered_points(400L, 20L, 5L, 1), 7L, iter.max = 30L)
  expect_like_stats(clustered_points(400L, 5L, 3L, 1e9), 9L, iter.max = 30L)
  expect_like_stats(clustered_points(400L, 20L, 3L, 2) + 1e6, 3L)
  expect_like_stats(clustered_points(9000L, 3L, 9L, 5), 70L, iter.max = 3L)
})

test_backends("Lloyd's steps are those of stats where the order of a sum decides them", {
  set.seed(8L)
  grid <- as.matrix(expand.grid(1:101 / 10, 1:101 / 10))
  cases <- list(
    list(grid, grid[c(1L, 101L, 10101L, 10201L), ]),
    list(random_matrix(9000L, 3L) + 1e13, 5L),
    list(random_matrix(9000L, 12L) + 1e13, 20L)
  )
  for (case in cases) {
    fits <- lapply(list(kmeans_on_device, stats::kmeans), function(f) {
      set.seed(9L)
      host(suppressWarnings(f(case[[1L]], case[[2L]], algorithm = "Lloyd")))
    })
    parts <- c("cluster", "size", "iter")
    expect_identical(fits[[1L]][parts], fits[[2L]][parts])
    expect_equal(fits[[1L]]$withinss, fits[[2L]]$withinss, tolerance = 1e-12)
  }
})

test_backends("by default no point can move and lower the sum of squares", {
  set.seed(2L)
  cases <- list(
    list(as.matrix(iris[1:4]), 3L),
    list(as.matrix(quakes), 12L),
    list(faithful$eruptions, 5L),
    list(random_matrix(12L, 3L), 9L),
    list(random_matrix(400L, 60L), 40L),
    list(base::matrix(sample(0:1, 2400L, TRUE), 400L), 7L),
    list(clustered_points(500L, 4L, 3L, 1e9), 8L),
    list(clustered_points(500L, 4L, 3L, 1) * 1e-120, 4L),
    list(clustered_points(12000L, 10L, 9L, 1.5), 9L)
  )
  for (case in if (is_quick()) cases[1:4] else cases) {
    expect_settled(kmeans_on_device(case[[1L]], case[[2L]]), case[[1L]])
  }
})

test_backends("a far point or a far column does not stop the others from moving", {
  set.seed(6L)
  x <- random_matrix(1500L, 3L)
  for (far in list(rbind(1e15, x), cbind(x, 2^50))) {
    expect_settled(kmeans_on_device(far, far[1:6, ]), far)
  }
  expect_identical(events_of("host", kmeans_on_device(cbind(x, 2^600), 1L))$event, "host")
})

test_backends("enough starts find the solution of stats, and its methods work", {
  set.seed(3L)
  x <- as.matrix(USArrests)
  fit <- kmeans_on_device(x, 3L, nstart = 10L)
  want <- stats::kmeans(x, fit$centers)
  expect_same_fit(fit, want)
  expect_equal(fit$tot.withinss, stats::kmeans(x, 3L, nstart = 10L)$tot.withinss)
  expect_equal(fitted(fit), fitted(want))
  expect_output(print(fit), "3 clusters of sizes")
  # With one cluster, the sum of squares between clusters is only rounding.
  expect_same_fit(kmeans_on_device(x, 1L)[-6L], stats::kmeans(x, 1L)[-6L])
})

test_backends("bad input gets the errors of stats", {
  x <- as.matrix(iris[1:4])
  cases <- list(
    list(x, x[c(1L, 1L), ]),
    list(x, x[1:2, 1:2]),
    list(x, rbind(100, x[1:2, ])),
    list(x, 0L),
    list(x, 2L, iter.max = 0L),
    list(x, 2L, algorithm = "none"),
    list(x[1:3, ], 3L),
    list(x[c(1L, 1L, 1L, 2L), ], 3L),
    list(replace(x, 5L, NA), 2L),
    list(replace(x, 5L, Inf), 2L)
  )
  for (case in cases) {
    want <- tryCatch(do.call(stats::kmeans, case), error = conditionMessage)
    expect_error(do.call(kmeans_on_device, case), want, fixed = TRUE, class = "kiln_error")
  }
})

test_backends("large problems stay on the device, and small ones get the answer of stats", {
  set.seed(4L)
  x <- clustered_points(2000L, 80L, 30L, 3)
  held <- gpu(x)
  events <- events_of(c("download", "host"), fit <- kmeans(held, 30L))
  expect_true(all(events$event == "download" & events$bytes < 8 * length(x) / 2))
  expect_true(is_gpu(fit$cluster))
  expect_settled(fit, x)
  expect_identical(host(held), x)
  seeded <- function(f, x) {
    set.seed(5L)
    host(f(x, 3L, algorithm = "MacQueen"))
  }
  expect_identical(seeded(kmeans, gpu(iris[1:4])), seeded(stats::kmeans, iris[1:4]))
})

test_backends("the border can be settled on the device, at several depths", {
  set.seed(10L)
  x <- random_matrix(if (is_quick()) 4000L else 20000L, 3L)
  with_replaced("values_in_turn", function() 50, expect_settled(kmeans_on_device(x, 6L), x))
})

test_backends("the default warns if its passes run out, and its figures still hold", {
  set.seed(11L)
  x <- random_matrix(3000L, 5L)
  with_replaced("passes_in_iteration", 2, {
    expect_warning(fit <- host(kmeans_on_device(x, 20L, iter.max = 1L)), "did not converge")
  })
  expect_identical(fit[c("iter", "ifault")], list(iter = 2L, ifault = 2L))
  expect_equal(fit$centers, base::rowsum(x, fit$cluster) / fit$size)
  expect_equal(fit$tot.withinss, sum((x - fitted(fit))^2))
})

test_backends("values whose squares overflow get the clusters that they would have if smaller", {
  set.seed(12L)
  x <- clustered_points(60L, 2L, 3L, 9)
  for (algorithm in c("Hartigan-Wong", "Lloyd", "MacQueen")) {
    fit_of <- function(f, x, centres) {
      set.seed(13L)
      host(suppressWarnings(f(x, centres, algorithm = algorithm)))
    }
    for (count in c(1L, 3L)) {
      want <- fit_of(stats::kmeans, cbind(x, 0), count)
      want$centers[, 3L] <- 1e200
      expect_equal(fit_of(kmeans, gpu(cbind(x, 1e200)), count), want)
      got <- fit_of(kmeans, gpu(x * 2^700), count)
      expect_identical(got$cluster, want$cluster)
      expect_equal(got$centers / 2^700, want$centers[, 1:2, drop = FALSE], ignore_attr = TRUE)
      expect_identical(got$withinss, rep(Inf, count))
    }
  }
  far <- rbind(c(1e200, 0), c(-1e199, 0))
  got <- suppressWarnings(kmeans(gpu(x), far, algorithm = "Lloyd"))
  expect_identical(got$size, c(0L, 60L))
  expect_error(kmeans(gpu(rbind(x, 1e308)), 1L), "range too widely", class = "kiln_error")
})

test_backends("a fit takes no more memory than its points again, and leaves only its clusters", {
  set.seed(14L)
  for (shape in list(c(4000L, 64L, 64L), c(40000L, 3L, 5L))) {
    x <- gpu_sync(gpu(random_matrix(shape[1L], shape[2L])))
    for (algorithm in c("Hartigan-Wong", "Lloyd")) {
      gc()
      before <- current_device()$in_use
      fit <- with_little_memory(8 * length(x), {
        suppressWarnings(kmeans(x, host(x[seq_len(shape[3L]), ]), algorithm = algorithm))
      })
      expect_identical(sum(fit$size), shape[1L])
      expect_lt(current_device()$in_use - before, 4 * shape[1L] + length(x))
      fit <- NULL
    }
  }
})
