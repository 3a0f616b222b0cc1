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

test_backends("a lack of memory keeps its class in functions that call others", {
  set.seed(1L)
  a <- random_matrix(200L)
  slices <- gpu_sync(gpu(array(1, c(200L, 2L, 3L))))
  tall <- gpu_sync(gpu(random_matrix(800L, 50L)))
  with_little_memory(1000, {
    expect_error(rcond(tall), class = "kiln_error_memory")
    expect_error(gpu_batch_solve(a, slices), class = "kiln_error_memory")
  })
})
