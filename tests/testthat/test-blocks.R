test_that("runs cover everything once, and are never empty", {
  expect_identical(even_runs(10, 4.5), list(c(0, 4), c(4, 4), c(8, 2)))
  expect_identical(even_runs(2, 0.1), list(c(0, 1), c(1, 1)))
  expect_identical(even_runs(3, 100), list(c(0, 3)))
})

test_that("parts whose making fails are not made again", {
  tries <- 0L
  failing <- function() {
    tries <<- tries + 1L
    stop("no parts")
  }
  expect_error(join_and_discard(failing()), "no parts")
  expect_identical(tries, 1L)
})

test_that("aligned runs start at multiples of their unit", {
  expect_identical(aligned_runs(11, 5), list(c(0, 4), c(4, 4), c(8, 3)))
  expect_identical(aligned_runs(20, 1, 16), list(c(0, 16), c(16, 4)))
})

test_backends("an array is overwritten where it lies, by a layout or by positions", {
  x <- stored(recycle_values(0, 1e5))
  extra <- peak_bytes({
    overwrite(x, as_layout(c(2, 2), c(1, 4), 1), gpu(c(1, 2, 3, 4)))
    overwrite(x, gpu(c(8, 1)), gpu(c(5, 6)))
  })
  expect_base(x[1:9], c(6, 1, 2, 0, 0, 3, 4, 5, 0))
  expect_lt(extra, 1e3)
})
