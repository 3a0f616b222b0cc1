# kmeans() with no regard to whether the device repays it.
kmeans_on_device <- function(x, centers, iter.max = 10L, nstart = 1L, algorithm = "Hartigan") {
  device_kmeans(gpu(x), centers, iter.max, nstart, algorithm, FALSE, function(x, count) TRUE)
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
  expect_matrix_stays(fit <- kmeans(held, 30L), most_moves_in_turn * ncol(x))
  expect_true(is_gpu(fit$cluster))
  expect_settled(fit, x)
  expect_identical(host(held), x)
  seeded <- function(f, x) {
    set.seed(5L)
    host(f(x, 3L, algorithm = "MacQueen"))
  }
  expect_identical(seeded(kmeans, gpu(iris[1:4])), seeded(stats::kmeans, iris[1:4]))
})

test_backends("the work of a pass may exceed the range of integers", {
  # The steps are replaced, so these points take no memory.
  x <- with_attributes(recycle_values(0, 2^22), dim = c(64L, 65536L))
  partition <- list(sizes = rep(1L, 512L))
  with_replaced("move_margins", function(...) gpu(c(-1, rep(1, 63L))), {
    with_replaced("on_points", function(...) partition, {
      expect_identical(expect_silent(hartigan_pass(x, partition)), partition)
    })
  })
})

test_backends("a pass leaves no copy of the points behind", {
  set.seed(7L)
  x <- gpu_sync(gpu(random_matrix(4000L, 50L)))
  centres <- host(x[1:2, ])
  gc()
  before <- current_device()$in_use
  with_replaced("is_on_cpu", function() FALSE, {
    with_replaced("values_per_block", function(values) values / 20, nearest_centres(x, centres))
  })
  expect_lt(current_device()$in_use - before, 8 * length(x) / 2)
})
