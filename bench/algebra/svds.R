alist(
  svds_dense = gpu_svds(X, 10, center = TRUE),
  svds_sparse = gpu_svds(P, 10, center = TRUE)
)
