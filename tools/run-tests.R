# usage: Rscript run-tests.R TEST_DIR [FILTER]
# Tests the installed kiln. The last line counts test_that() blocks, and a block that met any
# failure or error has failed.

args <- commandArgs(trailingOnly = TRUE)

Sys.setenv(NOT_CRAN = "true")
options(testthat.progress.verbose_skips = FALSE) # Their reasons are counted at the end.

# One line a file, and no stop at the tenth failure: a run on a rented GPU should find them all.
reporter <- testthat::ProgressReporter$new(
  show_praise = FALSE, max_failures = Inf, update_interval = Inf
)
results <- testthat::test_dir(
  args[1L],
  filter = if (length(args) > 1L && nzchar(args[2L])) args[2L],
  reporter = reporter, stop_on_failure = FALSE, package = "kiln", load_package = "installed"
)

outcome <- function(test) {
  met <- function(classes) any(vapply(test$results, inherits, NA, what = classes))
  if (met(c("expectation_failure", "expectation_error"))) {
    "failed"
  } else if (met("expectation_skip")) {
    "skipped"
  } else {
    "passed"
  }
}
counts <- table(factor(vapply(results, outcome, ""), c("passed", "failed", "skipped")))
# The results leave out an expectation that stands outside any block; the reporter does not.
if (reporter$n_fail > 0L) counts[["failed"]] <- max(counts[["failed"]], 1L)

cat("\n", paste(counts, names(counts), collapse = ", "), "\n", sep = "")
quit(status = as.integer(counts[["failed"]] > 0L || sum(counts) == 0L))
