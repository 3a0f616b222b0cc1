# Wide, narrow, and long enough for the product to read the columns where they lie.
pearson_shapes <- list(c(7L, 40L), c(60L, 5L), c(5000L, 3L), c(4100L, 17L))

test_backends("data far from the origin keeps its digits", {
  set.seed(1L)
  for (shape in pearson_shapes) {
    noise <- random_matrix(shape[1L], shape[2L])
    cases <- lapply(c(0, 1.5, 30, 1e9), function(offset) list(noise + offset))
    cases <- c(cases, lapply(cases, function(x) list(x[[1L]], noise[, 2:3] + 1)))
    expect_like_stats("cor", cases)
    expect_like_stats("cov", cases)
  }
  expect_like_stats("cor", list(list(1e9 + noise[, 1L], noise[, 2L] - 1e9)))
})

test_backends("columns of any scale keep their digits", {
  set.seed(2L)
  for (shape in pearson_shapes) {
    noise <- random_matrix(shape[1L], shape[2L])
    scales <- wild_scales(shape[2L])
    x <- noise * rep(scales, each = shape[1L])
    expect_like_stats("cor", list(list(x), list(x, noise), list(x[, 1L], x[, 2L])))
    expect_like_stats("cov", list(list(x)), unit = outer(scales, scales))
    expect_like_stats("cov", list(list(noise, x)), unit = rep(scales, each = shape[2L]))
    # Here stats' own squares overflow or underflow.
    for (power in c(-900, 1000)) {
      expect_equal(host(cor(gpu(noise * 2^power))), stats::cor(noise), tolerance = 1e-14)
    }
  }
})

test_backends("correlations are symmetric, within 1, and exactly 1 on the diagonal", {
  set.seed(3L)
  for (shape in pearson_shapes) {
    x <- random_matrix(shape[1L], shape[2L])
    x <- cbind(x, -3 * x, x / 7 + 1)
    expect_exact_correlations(cor(gpu(x)))
    expect_exact_correlations(suppressWarnings(cor(gpu(cbind(x, 1, NA)))))
    expect_lte(max(abs(cor(gpu(x), x))), 1)
    covariances <- host(cov(gpu(cbind(x, x * 1e150))))
    expect_identical(covariances, t(covariances))
  }
  expect_identical(c(cor(gpu(x[, 1L]), x[, 1L]), cor(gpu(x[, 1L]), -x[, 1L])), c(1, -1))
})

test_backends("the input is read few times, and the result once", {
  set.seed(4L)
  count_passes <- function(expr, bytes) sum(events_of("kernel", gpu_sync(expr))$bytes >= bytes)
  tall <- gpu(random_matrix(5000L, 4L))
  expect_identical(count_passes(cor(tall), 8 * 5000), 1L)
  expect_identical(count_passes(cor(gpu(random_matrix(5000L, 20L))), 8 * 5000), 2L)
  wide <- gpu(random_matrix(10L, 300L))
  expect_identical(count_passes(cor(wide), 8 * 3000), 4L)
  long <- gpu(stats::rnorm(5000L))
  expect_identical(count_passes(cor(long, long), 8 * 5000), 1L)
})

test_backends("blocks of rows add up, for all rows and for the complete ones", {
  set.seed(5L)
  x <- random_matrix(41L, 18L) + 5
  holed <- with_holes(x, 0.02)
  methods <- list("pearson", "spearman")
  cases <- cases_of(list(x, holed), list(NULL, x[, 1L], holed[, 1:3]), list("complete"), methods)
  with_small_blocks({
    expect_like_stats("cor", cases)
    expect_like_stats("cov", cases, unit = 100)
    expect_like_stats("cov.wt", list(list(x, stats::runif(41L)), list(x, center = FALSE)))
  })
})

test_backends("a large result is added up in place, and mirrored once", {
  set.seed(6L)
  x <- random_matrix(6L, 1500L) + 5
  x[, 700L] <- 2
  x[1L, 1499L] <- NA
  with_replaced("values_per_block", function(count) 4000, {
    for (y in list(NULL, x[, -1L])) {
      expect_warning(got <- host(cor(gpu(x), y)), "standard deviation is zero")
      want <- suppressWarnings(stats::cor(x, y))
      expect_true(identical(is.na(got), is.na(want)))
      expect_lt(max(abs(got - want), na.rm = TRUE), 1e-14)
    }
  })
  # One array on both sides is a symmetric product, but not a symmetric request.
  near <- gpu(random_matrix(1450L, 1450L))
  expect_lt(max(abs(cov(near, near) - cov(near))), 1e-14)
})

test_backends("a flaw that the first look at narrow columns misses is still found", {
  set.seed(7L)
  x <- random_matrix(3000L, 3L)
  spoiled <- lapply(c(NA, NaN, Inf, 1e12), function(value) replace(x, 3002L, value))
  cases <- cases_of(
    spoiled,
    list(NULL, x[, 1:2]),
    list("everything", "complete", "pair", "all.obs")
  )
  expect_like_stats("cor", cases)
  # Columns that are constant over the complete rows alone.
  x[, 1L] <- seq_len(3000L) %% 5 == 0
  x[x[, 1L] == 1, 2L] <- NA
  expect_like_stats("cor", list(list(x, NULL, "complete"), list(x, NULL, "pairwise")))
  expect_like_stats("cov", list(list(cbind(x[, 3L], 0.1, 1e308, -1e-310))), unit = 0)
})
