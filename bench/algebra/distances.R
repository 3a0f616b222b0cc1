alist(
  dist_square = dist(A),
  dist_thin = dist(R),
  dist_line = dist(R[, 1L]),
  dist_wide = dist(t(X[, 1:8])),
  dist_clusters = dist(A + 1e6 * (b > 0)),
  dist_missing = dist(ifelse(A > 2, NA, A)),
  dist_manhattan = dist(A, "manhattan"),
  dist_canberra = dist(A, "canberra"),
  dist_binary = dist(A > 0, "binary"),
  dist_minkowski = dist(B, "minkowski", p = 3),
  dist_matrix = as.matrix(dist(R)),
  knn_self = gpu_knn(L, 10),
  knn_query = gpu_knn(X, 10, X[1:n, ]),
  knn_ties = gpu_knn(R * 0, 10)
)
