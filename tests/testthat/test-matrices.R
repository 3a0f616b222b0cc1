test_backends("the names of a matrix's extents go only where base R puts them", {
  x <- array(c(4, 1, 1, 3), c(from = 2L, to = 2L))
  calls <- alist(
    solve(x),
    solve(x, x),
    isSymmetric(x),
    dim(eigen(x)$vectors),
    qr(x),
    qr(x, LAPACK = TRUE),
    qr.Q(qr(x), TRUE),
    qr.R(qr(x)),
    qr.X(qr(x[, 1L, drop = FALSE]), TRUE),
    qr.solve(x, x)
  )
  for (call in calls) {
    expect_same_outcome(eval(call, list(x = gpu(x))), eval(call), deparse1(call))
  }
})
