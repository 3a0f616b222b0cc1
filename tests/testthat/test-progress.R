bar_output <- function(wanted, delay) {
  previous <- options(kiln.progress = wanted)
  on.exit(options(previous))
  utils::capture.output(type = "message", {
    bar <- progress_bar(4, delay)
    bar$reach(1)
    bar$reach(4)
    bar$close()
  })
}

test_that("a bar shows only if it is wanted, and the work is long", {
  expect_match(paste(bar_output(TRUE, 0), collapse = ""), "25%.*100%")
  expect_identical(bar_output(TRUE, Inf), character())
  expect_identical(bar_output(FALSE, 0), character())
})
