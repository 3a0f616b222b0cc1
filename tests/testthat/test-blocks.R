test_that("runs cover everything once, and are never empty", {
  expect_identical(even_runs(10, 4.5), list(c(0, 4), c(4, 4), c(8, 2)))
  expect_identical(even_runs(2, 0.1), list(c(0, 1), c(1, 1)))
  expect_identical(even_runs(3, 100), list(c(0, 3)))
})
