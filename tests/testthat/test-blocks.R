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

test_backends("a sum over blocks tells the caller's own report", {
  told <- integer()
  totals <- sum_over(1:3, function(i) list(gpu(c(i, 1))), function(i) told <<- c(told, i))
  expect_base(totals[[1L]], c(6, 3))
  expect_identical(told, 2:3)
})
