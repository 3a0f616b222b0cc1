alist(
  qr = qr(A),
  qr_tall = qr(X),
  qr_aliased = qr(X[, rep(seq_len(ncol(X) %/% 2L), each = 2L)]),
  qr_lapack = qr(A, LAPACK = TRUE),
  qr_q = qr.Q(qr(X)),
  qr_coef = qr.coef(qr(X), y),
  qr_resid = qr.resid(qr(X), y),
  qr_solve = qr.solve(A, B)
)
