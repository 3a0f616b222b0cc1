test_backends("norm() is base R's, at any scale", {
  kinds <- list(left_out, "O", "1", "i", "F", "e", "M", "2", "Frobenius", "x", 2)
  expect_close_calls("norm", some_cases(200L, odd_matrices()[-c(14L, 17L)], kinds))
  set.seed(1L)
  x <- random_matrix(300L, 7L)
  for (scale in c(1e-300, 1e-160, 1, 1e160, 1e300)) {
    for (kind in c("O", "I", "F", "M", "2")) {
      expect_equal(norm(gpu(x * scale), kind) / base::norm(x * scale, kind), 1, tolerance = 1e-14)
    }
  }
  expect_identical(norm(gpu(matrix(.Machine$integer.max, 2L, 2L))), 2 * .Machine$integer.max)
  float <- gpu(x * 1e30, "float32")
  expect_equal(norm(float, "F"), norm(host(float), "F"), tolerance = 1e-14)
  expect_matrix_stays(lapply(c("O", "I", "F", "M"), norm, x = float), 4L)
})

test_backends("isSymmetric() draws base R's line", {
  expect_close_calls("isSymmetric", cases_of(odd_matrices()))
  expect_close_calls("isSymmetric", cases_of(odd_matrices()[1:3], check.attributes = list(FALSE)))
  set.seed(2L)
  s <- positive_definite(9L)
  nudged <- function(at, by, scale) replace(s, at, s[at] * (1 + by)) * scale
  matrices <- lapply(
    cases_of(
      list(2L, 41L, 32L, c(2L, 32L), which(upper.tri(s))),
      list(1e-15, 1e-13, 1e-12, 1e-6, NA, Inf),
      list(1, 1e-13, 1e300)
    ),
    function(case) do.call(nudged, case)
  )
  labelled <- function(...) `dimnames<-`(s, list(...))
  matrices <- c(
    matrices,
    list(
      replace(s, c(2L, 10L), c(NA, NaN)),
      labelled(1:9, 1:9),
      labelled(1:9, NULL),
      labelled(a = 1:9, b = 1:9)
    )
  )
  expect_like_base("isSymmetric", cases_of(matrices))
  expect_like_base(
    "isSymmetric",
    some_cases(100L, matrices, tol = list(0, 1e-8), tol1 = list(NULL, 1e-14, left_out))
  )
  expect_on_device(isSymmetric(gpu(matrices[[2L]])))
})

test_that("plain matrices and Matrix's are untouched, in either attach order", {
  skip_if_not_installed("Matrix")
  for (order in c("kiln Matrix", "Matrix kiln", "kiln")) {
    expect_silent_process(variables = c(ORDER = order, KILN_BACKEND = "cpu"), {
      for (name in strsplit(Sys.getenv("ORDER"), " ")[[1L]]) {
        suppressMessages(library(name, character.only = TRUE))
      }
      s <- matrix(c(4, 1, 1, 3), 2L)
      calls <- alist(
        norm(s),
        norm(s, "F"),
        norm(type = "2", x = s),
        rcond(s),
        rcond(s, "I"),
        rcond(s, triangular = TRUE),
        chol2inv(s),
        chol2inv(s, size = 1),
        chol(s),
        solve(s),
        solve(s, 1:2),
        det(s),
        determinant(s),
        isSymmetric(s),
        backsolve(s, 1:2)
      )
      for (call in calls) {
        want <- eval(call, list(s = s), baseenv())
        stopifnot(identical(eval(call), want))
        events <- gpu_profile(got <- eval(call, list(s = gpu(s))))$event
        stopifnot(all.equal(host(got), want), !"host" %in% events)
      }
      if ("package:Matrix" %in% search()) {
        m <- Matrix(s)
        stopifnot(norm(m) == 5, all.equal(rcond(m), rcond(s)), isS4(chol2inv(chol(m))))
      }
    })
  }
})
