by_each_route <- function(check) {
  for (by_signs in c(TRUE, FALSE)) {
    with_replaced("prefers_signs", function(...) by_signs, check())
  }
}

test_backends("both routes give tau-b and stats' covariance, at any length", {
  set.seed(1L)
  sets <- lapply(c(2L, 3L, 8L, 9L, 16L, 37L, 130L), tied_columns)
  cases <- cases_of(sets, list(NULL), list("everything"), list("kendall"))
  cases <- c(cases, lapply(cases, function(case) replace(case, 2L, list(case[[1L]][, 3:2]))))
  by_each_route(function() {
    expect_like_stats("cov", cases, tolerance = 0)
    expect_like_stats("cor", cases)
    expect_exact_correlations(cor(gpu(cbind(sets[[7L]], -sets[[7L]])), method = "kendall"))
  })
})

test_backends("both routes take flawed columns and holes, whole and in blocks", {
  set.seed(2L)
  flawed <- flawed_columns()
  holed <- with_holes(tied_columns(70L))
  cases <- c(
    cases_of(list(flawed), list(NULL, flawed[, 1:3]), list("everything", "pair"), list("kendall")),
    cases_of(list(holed), list(NULL, holed[, 2L]), list("complete", "pair"), list("kendall"))
  )
  by_each_route(function() {
    expect_like_stats("cor", cases)
    with_small_blocks(expect_like_stats("cor", cases[c(1L, 3L, 7L, 8L)]))
  })
})

test_backends("long columns are sorted, and their counts pass the range of integers", {
  rows <- 100001
  moved <- 40000
  turned <- c(seq(moved + 1, rows), seq_len(moved))
  want <- rows * (rows - 1) - 4 * moved * (rows - moved)
  expect_on_device(got <- cov(gpu(seq_len(rows)), turned, method = "kendall"))
  expect_identical(got, want)
  # A two-by-two table has tau-b equal to Pearson's correlation.
  set.seed(3L)
  a <- stats::runif(rows) < 0.3
  b <- xor(a, stats::runif(rows) < 0.2)
  expect_equal(cor(gpu(a), b, method = "kendall"), stats::cor(a, b), tolerance = 1e-14)
})

test_backends("sorted scores are those of a table of counts, with gaps and ties in both columns", {
  set.seed(4L)
  for (rows in c(289L, 4608L, 4609L, if (!is_quick()) c(14000L, 70001L))) {
    a <- with_holes(sample(300L, rows, TRUE), 0.1)
    b <- with_holes(a %/% 9L + sample(40L, rows, TRUE), 0.1)
    counts <- base::table(a, b) + 0
    signs <- function(count) sign(base::outer(seq_len(count), seq_len(count), `-`))
    score <- sum(counts * (signs(nrow(counts)) %*% counts %*% t(signs(ncol(counts)))))
    untied <- function(totals) sum(totals)^2 - sum(totals^2)
    want <- score / sqrt(untied(base::rowSums(counts)) * untied(base::colSums(counts)))
    expect_identical(cov(gpu(a), b, "complete", "kendall"), score)
    got <- host(cor(gpu(cbind(a, b, a)), use = "pairwise", method = "kendall"))
    expect_equal(got[c(2L, 6L, 3L)], c(want, want, 1), tolerance = 1e-14)
  }
})

test_that("many short columns take products, and few long ones do not", {
  shaped <- function(rows, columns) structure(seq_len(rows * columns), dim = c(rows, columns))
  expect_true(prefers_signs(shaped(200, 500), NULL))
  expect_false(prefers_signs(shaped(1e4, 5), NULL))
})
