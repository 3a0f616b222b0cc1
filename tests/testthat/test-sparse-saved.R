# Users' files hold this form. Never write the fixture again: add another beside it.

test_backends("sparse matrices that an earlier release saved still open", {
  saved <- readRDS(test_path("fixtures", "sparse-0.3.rds"))
  d <- base::matrix(c(0.1, 0, -2, 0, 0, 0, NA, Inf, 0, 0, 0, 7), 3L)
  labels <- list(gene = c("a", "b", "c"), cell = c("w", "x", "y", "z"))
  expect_base(as.matrix(saved$double), `dimnames<-`(d, labels))
  expect_base(colSums(saved$double), c(w = 0.1 - 2, x = 0, y = NA, z = 7))
  expect_true(is_float(as.matrix(saved$float32)))
  expect_base(as.matrix(saved$float32), replace(d, 1L, 13421773 / 2^27))
  expect_base(as.matrix(t(saved$logical)), t(d > 0))
})
