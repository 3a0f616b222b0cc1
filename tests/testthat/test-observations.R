test_backends("a triangle from panels has the inner products of the whole matrix", {
  set.seed(1L)
  # The large panels take Cholesky factors, and the small ones reflectors.
  for (rows in c(900L, if (!is_quick()) 70000L)) {
    x <- conditioned_matrix(rows, 8L, 1e5) * rep(10^(1:8), each = rows)
    on_device <- gpu(x)
    rows_at <- function(run) on_device[run[1L] + seq_len(run[2L]), ]
    r <- host(triangle_by_panels(rows_at, dim(x), length(x) / 2))
    expect_equal(base::crossprod(r), base::crossprod(x), tolerance = 1e-13)
    expect_lt(max(abs(abs(base::diag(r) / base::diag(base::qr(x, tol = 0)$qr)) - 1)), 1e-9)
  }
})
