# Wide, tall, and long enough for the product to read the columns where they lie.
pearson_shapes <- list(c(7L, 40L), c(60L, 5L), c(5000L, 3L))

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
  expect_identical(count_passes(cor(tall), 8 * 5000), 2L)
  wide <- gpu(random_matrix(10L, 300L))
  expect_identical(count_passes(cor(wide), 8 * 3000), 4L)
  long <- gpu(stats::rnorm(5000L))
  expect_identical(count_passes(cor(long, long), 8 * 5000), 3L)
})
