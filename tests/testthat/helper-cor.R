# stats as the oracle for correlations and covariances.

# Runs `code` with one of kiln's functions replaced, to take a route that small data would not.
with_replaced <- function(name, replacement, code) {
  usual <- get(name, asNamespace("kiln"))
  on.exit(utils::assignInNamespace(name, usual, "kiln"))
  utils::assignInNamespace(name, replacement, "kiln")
  code
}

with_small_blocks <- function(code) with_replaced("values_per_block", function(count) 24, code)

with_short_runs <- function(code) with_replaced("pair_rows_between_interrupts", function() 1, code)

with_holes <- function(x, share = 0.2) replace(x, stats::runif(length(x)) < share, NA)

tied_columns <- function(rows) {
  x <- random_matrix(rows, 4L)
  cbind(x[, 1L], round(x[, 1L] + x[, 2L]), round(3 * x[, 3L]), x[, 4L] > 0)
}

# Each kind of column that needs care, and two that do not.
flawed_columns <- function() {
  cbind(
    usual = c(1, 3, 2, 5, 4, 9),
    constant = 0.1,
    na = c(1, NA, 4, 2, 2, 0),
    nan = c(7, 1, NaN, 2, 3, 3),
    infinite = c(1, Inf, 4, 2, -3, 1),
    all_infinite = -Inf,
    constant_where_present = c(2, 5, NA, 2, 2, 2),
    tied = c(1, 1, 2, 2, 1, 3)
  )
}

# NULL, or how two results differ. Each number may be off by `tolerance` times its own magnitude
# plus `unit`; all else must be identical.
statistic_difference <- function(got, want, tolerance, unit) {
  if (is.list(want) && identical(names(got), names(want))) {
    return(unlist(Map(statistic_difference, got, want, tolerance, list(unit)))[1L])
  }
  if (is.double(got) && is.double(want) && length(got) == length(want)) {
    is_close <- is.finite(want) & abs(got - want) <= tolerance * (abs(want) + unit)
    got[base::which(is_close)] <- want[base::which(is_close)]
  }
  difference(got, want)
}

# Calls stats' function, and kiln's with the arguments at `on_device` made gpuarrays. An error must
# be one of kiln's, in the same words.
expect_like_stats <- function(name, cases, on_device = 1L, tolerance = 1e-14, unit = 1) {
  problems <- unlist(lapply(cases, function(arguments) {
    label <- strtrim(deparse(rev(arguments), 500L, nlines = 1L), 200L)
    want <- outcome(do.call(getExportedValue("stats", name), arguments))
    arguments[on_device] <- lapply(arguments[on_device], gpu)
    got <- outcome(do.call(getExportedValue("kiln", name), arguments))
    if (inherits(want$value, "failed")) {
      want$value <- conditionMessage(want$value[[1L]])
    }
    if (inherits(got$value, "failed")) {
      failure <- got$value[[1L]]
      got$value <- paste0(if (!inherits(failure, "kiln_error")) "bare: ", conditionMessage(failure))
    }
    problem <- if (is.character(got$value) && !identical(got$value, want$value)) {
      got$value
    } else if (!identical(got$warnings, want$warnings)) {
      sprintf("warned {%s}, not {%s}", toString(got$warnings), toString(want$warnings))
    } else {
      statistic_difference(got$value, want$value, tolerance, unit)
    }
    if (!is.null(problem)) sprintf("%s: %s", label, problem)
  }))
  heading <- sprintf("%s, %d of %d cases:", name, length(problems), length(cases))
  testthat::expect(
    length(cases) > 0L && is.null(problems),
    paste(c(heading, utils::head(problems, 4L)), collapse = "\n")
  )
}

expect_exact_correlations <- function(r) {
  r <- unname(host(r))
  testthat::expect_identical(r, t(r))
  testthat::expect_identical(base::diag(r), rep(1, nrow(r)))
  testthat::expect_lte(max(abs(r), na.rm = TRUE), 1)
}
