alist(
  eigen = eigen(S),
  eigen_values = eigen(S, only.values = TRUE),
  eigen_general = eigen(A),
  svd = svd(A),
  svd_values = svd(A, 0, 0),
  svd_tall = svd(X),
  svd_tall_deficient = svd(cbind(X, X[, 1L])),
  svd_wide = La.svd(t(X))
)
