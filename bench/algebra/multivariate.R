alist(
  prcomp_tall = prcomp(X, scale. = TRUE),
  prcomp_rank = prcomp(X, rank. = 10),
  prcomp_wide = prcomp(t(X), rank. = 10),
  prcomp_square = prcomp(A),
  prcomp_sparse = prcomp(gpu(P), rank. = 10),
  granger_wide = gpu_granger(A, 2),
  granger_tall = gpu_granger(L, 5),
  mutual_info_wide = gpu_mutual_info(A),
  mutual_info_tall = gpu_mutual_info(L)
)
