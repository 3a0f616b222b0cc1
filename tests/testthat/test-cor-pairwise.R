pairwise_cases <- function(x, method = "pearson") {
  cases_of(list(x), list(NULL, x[, 2:3]), list("pairwise"), list(method))
}

test_backends("random holes give stats' answers, whole and in blocks", {
  set.seed(1L)
  x <- cbind(with_holes(round(4 * random_matrix(12L, 7L)), 0.4), 1:12, 12:1)
  check <- function() {
    expect_like_stats("cov", pairwise_cases(x))
    for (method in c("pearson", "spearman", "kendall")) {
      expect_like_stats("cor", pairwise_cases(x, method))
    }
    r <- suppressWarnings(host(cor(gpu(x), use = "pairwise")))
    expect_identical(r, t(r))
  }
  check()
  with_small_blocks(check())
  long <- with_holes(random_matrix(1200L, 3L))
  with_small_blocks(expect_like_stats("cor", pairwise_cases(long)))
  expect_exact_correlations(cor(gpu(cbind(long, -long / 3)), use = "pairwise"))
})

test_backends("common rows with a mean or a spread of their own keep their digits", {
  set.seed(2L)
  noise <- random_matrix(40L, 6L)
  is_early <- seq_len(40L) <= 20L
  x <- cbind(
    noise[, 1L] + 1e9 * is_early,
    replace(noise[, 2L], is_early, NA),
    noise[, 3L] * base::ifelse(is_early, 1e12, 1e-12),
    replace(noise[, 4L], !is_early, NA),
    c(1e140, -1e140, noise[-(1:2), 5L] * 1e-140),
    base::ifelse(is_early, 0.1, noise[, 6L])
  )
  expect_like_stats("cor", pairwise_cases(x))
  # A covariance is judged against the spreads of its own pair's common rows.
  spreads <- outer(1:6, 1:6, Vectorize(function(i, j) stats::sd(x[!is.na(x[, j]), i], TRUE)))
  expect_like_stats("cov", pairwise_cases(x)[1L], unit = spreads * t(spreads))
  with_small_blocks(expect_like_stats("cor", pairwise_cases(x)))
})

test_backends("far and wildly scaled columns keep their digits", {
  set.seed(3L)
  noise <- with_holes(random_matrix(50L, 5L))
  scales <- wild_scales(5L)
  scaled <- noise * rep(scales, each = 50L)
  expect_like_stats("cor", c(pairwise_cases(scaled), pairwise_cases(noise + 1e9)))
  expect_like_stats("cov", pairwise_cases(scaled)[1L], unit = outer(scales, scales))
  # The offset comes off exactly, which makes a better oracle than stats on the far data.
  for (far in list(noise + 1e14, random_matrix(50L, 2L) + 1e14)) {
    want <- stats::cor(far - 1e14, use = "pairwise")
    expect_equal(host(cor(gpu(far), use = "pairwise")), want, tolerance = 1e-14)
    expect_equal(cor(gpu(far[, 1L]), far[, 2L], "pairwise"), want[2L], tolerance = 1e-14)
  }
})

test_backends("ordinary pairs are not redone", {
  set.seed(4L)
  x <- gpu(cbind(with_holes(random_matrix(200L, 6L)) + 1e9, 2))
  refuse <- function(...) stop("A pair was redone.")
  with_replaced("paired_pearson", refuse, expect_s3_class(cov(x, use = "pairwise"), "gpuarray"))
})

test_backends("tiles, their edges, chunks of rows and runs of columns give stats' answers", {
  set.seed(5L)
  shapes <- list(c(9L, 33L), c(523L, 17L), c(9001L, 3L), c(9001L, 9L), c(8300L, 20L))
  for (shape in shapes[if (is_quick()) 1:4 else TRUE]) {
    x <- with_holes(random_matrix(shape[1L], shape[2L]), 0.05)
    whole <- array(as.integer(round(9 * x)), shape)
    cases <- cases_of(list(x, whole), list(NULL, x[, -1L]), list("pairwise"))
    expect_like_stats("cor", cases)
    expect_like_stats("cov", cases[1:2], unit = 81)
    with_short_runs(expect_like_stats("cor", cases))
    expect_exact_correlations(cor(gpu(x), use = "pairwise"))
  }
})

test_backends("ranks among common rows are right at the edges of tiles and of merges", {
  set.seed(6L)
  for (rows in c(10L, 287L, 289L, 4608L, 4609L, if (!is_quick()) c(14000L, 23041L))) {
    x <- with_holes(tied_columns(rows), 0.1)
    cases <- cases_of(list(x), list(NULL, x[, 2:3]), list("pairwise"), list("spearman"))
    expect_like_stats("cor", cases)
    with_short_runs(expect_like_stats("cor", cases[1L]))
  }
})

test_that("each instruction set gives stats' answers, and each thread count the same bits", {
  with_executor("cpu", {
    set.seed(7L)
    usual <- current_device()
    x <- with_holes(tied_columns(301L), 0.1)
    cases <- cases_of(list(x), list(NULL), list("pairwise", "complete"), list("pearson", "kendall"))
    for (simd in c("baseline", "avx2", "avx512")) {
      with_setting("simd", simd, usual$simd, expect_like_stats("cor", cases))
    }
    long <- gpu(with_holes(random_matrix(70000L, 5L)))
    run <- function() host(cor(long, use = "pairwise"))
    expect_identical(with_setting("threads", 1L, usual$threads, run()), run())
  })
})
