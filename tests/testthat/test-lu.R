test_backends("determinant() and det() are base R's", {
  expect_close_calls("determinant", cases_of(odd_matrices(), list(TRUE, FALSE, NA)))
  expect_close_calls("det", cases_of(odd_matrices()))
  set.seed(1L)
  matrices <- c(
    lapply(c(2L, 3L, 17L, 130L), random_matrix),
    hard_matrices(40L)[c("condition_1e5", "scaled")]
  )
  expect_close_calls("determinant", cases_of(matrices), tolerance = 1e-10)
  x <- gpu(random_matrix(64L), "float32")
  expect_equal(det(x), det(host(x)), tolerance = 1e-12)
  expect_matrix_stays(det(x), 64L)
})

test_backends("rcond() gives LAPACK's estimate", {
  kinds <- list("O", "I", "1", "F")
  matrices <- odd_matrices()[-22L] # Base R recurses without end on a 2 x 0 matrix.
  expect_close_calls("rcond", cases_of(matrices))
  expect_close_calls(
    "rcond",
    some_cases(80L, matrices, kinds, triangular = list(TRUE, FALSE))
  )
  set.seed(2L)
  matrices <- c(
    lapply(c(1:12, 90L), random_matrix),
    hard_matrices(30L)[c("condition_1e5", "scaled")],
    list(random_matrix(30L, 7L), random_matrix(7L, 30L))
  )
  for (x in matrices) {
    for (kind in kinds[1:2]) {
      for (triangular in c(TRUE, FALSE)) {
        ratio <- rcond(gpu(x), kind, triangular = triangular) / base::rcond(x, kind, triangular)
        expect_equal(ratio, 1, tolerance = 1e-8)
      }
    }
  }
  expect_matrix_stays(rcond(gpu(matrices[[13L]])), 90L)
})
