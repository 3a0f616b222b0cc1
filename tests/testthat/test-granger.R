# Centring changes no test, but keeps lm() from taking a distant series for the intercept.
granger_by_anova <- function(x, lag) {
  labels <- list(cause = colnames(x), effect = colnames(x))
  x <- base::scale(x, scale = FALSE)
  found <- base::array(NA_real_, c(ncol(x), ncol(x), 4L))
  for (effect in seq_len(ncol(x))) {
    own <- stats::embed(x[, effect], lag + 1L)
    data <- list(y = own[, 1L], own = own[, -1L])
    restricted <- stats::lm(y ~ own, data)
    for (cause in seq_len(ncol(x))[-effect]) {
      data$other <- stats::embed(x[, cause], lag + 1L)[, -1L]
      table <- stats::anova(restricted, stats::lm(y ~ own + other, data))
      found[cause, effect, ] <- unlist(table[2L, c("F", "Pr(>F)", "Df", "Res.Df")])
    }
  }
  parts <- c(statistic = 1L, p.value = 2L, df1 = 3L, df2 = 4L)
  lapply(parts, function(k) structure(found[,, k], dimnames = labels)) # nolint
}

# Each statistic is judged on its own, relative to its size or to 1.
expect_granger <- function(x, lag, tolerance = 1e-9, got = gpu_granger(x, lag)) {
  got <- host(got)
  want <- granger_by_anova(x, lag)
  expect_equal(got[c("df1", "df2")], want[c("df1", "df2")])
  expect_identical(is.na(got$statistic), is.na(want$statistic))
  gaps <- abs(got$statistic - want$statistic) / base::pmax(want$statistic, 1)
  expect_lt(max(gaps, na.rm = TRUE), tolerance)
  expect_equal(got$p.value, want$p.value, tolerance = tolerance)
}

random_walks <- function(rows, columns) base::apply(random_matrix(rows, columns), 2L, cumsum)

test_backends("the tests are those of anova(), with causes in rows", {
  set.seed(1L)
  x <- random_matrix(80L, 3L)
  colnames(x) <- c("leader", "follower", "other")
  x[-1L, "follower"] <- x[-1L, "follower"] + 2 * x[-80L, "leader"]
  for (lag in c(1L, 3L, 10L)) {
    expect_granger(x, lag)
  }
  expect_granger(x[1:8, ], 2L)
  found <- host(gpu_granger(x))
  expect_lt(found$p.value["leader", "follower"], 1e-10)
  expect_identical(found$df2[, 1L], c(leader = NA, follower = 76L, other = 76L))
})

test_backends("every kind of input gives the same, on the device", {
  stocks <- stats::window(datasets::EuStockMarkets, end = 1992)
  x <- base::matrix(stocks, ncol = 4L, dimnames = list(NULL, colnames(stocks)))
  expect_granger(x, 2L)
  want <- host(gpu_granger(x, 2L))
  for (input in list(stocks, as.data.frame(x), gpu(stocks))) {
    expect_identical(host(gpu_granger(input, 2L)), want)
  }
  whole <- `storage.mode<-`(x, "integer")
  expect_granger(whole, 2L)
  expect_granger(whole, 2L, got = gpu_granger(gpu(whole, "float32"), 2L))
  on_device <- gpu(x)
  expect_matrix_stays(found <- gpu_granger(on_device, 2L), ncol(x))
  expect_true(all(vapply(found, is_gpu, NA)))
  expect_identical(host(on_device), x)
})

test_backends("persistent, distant, huge and tiny series keep their digits", {
  set.seed(2L)
  walks <- random_walks(300L, 3L)
  expect_granger(walks + 1e10, 2L)
  expect_granger(base::apply(walks, 2L, cumsum), 3L)
  expect_granger(random_matrix(300L, 3L) + 100 * seq_len(300L), 2L)
  scaled <- walks * rep(c(1e-300, 1, 1e300), each = 300L)
  expect_granger(walks, 2L, got = gpu_granger(scaled, 2L))
})

test_backends("nearly and wholly collinear series are right, with their degrees of freedom", {
  set.seed(3L)
  walk <- cumsum(stats::rnorm(150L))
  noise <- stats::rnorm(150L)
  expect_granger(cbind(walk, near = walk + 1e-5 * noise, copy = 3 * walk + 2, noise), 2L, 1e-8)
  # One lag of the delayed series repeats a lag of the first, which all but determines it.
  delayed <- c(0, walk[-150L]) + c(numeric(149L), 1e-4)
  expect_granger(cbind(walk, delayed), 3L, 1e-8)
  # Only a combination of many lags is nearly dependent.
  expect_granger(cbind(noise, noise + 0.2 * c(0, noise[-150L]) + 1e-6 * walk), 8L, 1e-8)
})

test_backends("series that leave nothing to explain are defined", {
  set.seed(4L)
  noise <- stats::rnorm(60L)
  x <- cbind(noise, constant = 0.1, zero = 0, line = 1e6 + (1:60) / 10, echo = c(0, noise[-60L]))
  found <- host(gpu_granger(x, 2L))
  expect_true(all(is.na(found$statistic[, c("constant", "zero", "line")])))
  expect_true(all(is.na(found$p.value[c("constant", "zero"), ])))
  expect_false(any(is.nan(found$statistic) | is.nan(found$p.value)))
  expect_identical(unname(found$df1[, "noise"]), c(NA, 0L, 0L, 1L, 1L))
  want <- suppressWarnings(granger_by_anova(x[, c("noise", "line")], 2L))
  expect_equal(found$statistic["line", "noise"], want$statistic["line", "noise"])
  expect_identical(found$statistic["noise", "echo"], Inf)
  expect_identical(found$p.value["noise", "echo"], 0)
})

test_backends("blocks of pairs and panels of rows change nothing", {
  set.seed(5L)
  for (rows in c(40L, 600L)) {
    x <- random_walks(rows, 5L)
    x[, 4:5] <- x[, 1:2] + rep(c(0, 1e-3), each = rows) * stats::rnorm(rows)
    expect_granger(x, 2L, got = granger_tests(gpu(x), 2L, budget = 90))
  }
})

test_backends("only pairs that would lose digits are redone", {
  set.seed(6L)
  x <- random_walks(200L, 4L)
  was_redone <- function(x) "granger stable tests" %in% events_of("kernel", gpu_granger(x, 3L))$name
  expect_false(was_redone(x))
  expect_true(was_redone(cbind(x, 2 * x[, 1L])))
})

test_backends("bad input is refused", {
  x <- base::matrix(sin(1:40), 20L)
  for (value in c(NA, NaN, Inf)) {
    expect_error(gpu_granger(replace(x, 25L, value)), "column 2", class = "kiln_error_argument")
  }
  for (lag in list(0, 1.5, NA, 1:2, "1")) {
    expect_error(gpu_granger(x, lag), "`lag`", class = "kiln_error_argument")
  }
  expect_error(gpu_granger(x, 7L), "at least 23 rows", class = "kiln_error_shape")
  expect_error(gpu_granger(x, 2e9), "rows", class = "kiln_error_shape")
  expect_error(gpu_granger(x[, 1L]), "2 series", class = "kiln_error_shape")
  expect_error(gpu_granger(datasets::iris), "Species", class = "kiln_error_type")
})
