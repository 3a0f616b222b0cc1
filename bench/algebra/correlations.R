alist(
  cor = cor(A),
  cor_tall = cor(X),
  cor_far = cor(X + 100),
  cor_wide = cor(A[1:20, ]),
  cor_vector = cor(X, y),
  cor_two_vectors = cor(y, y^2),
  cov = cov(X),
  cor_complete = cor(ifelse(L > 2, NA, L), use = "complete.obs"),
  cor_pairwise = cor(ifelse(A > 1, NA, A), use = "pairwise"),
  spearman = cor(A, method = "spearman"),
  spearman_pairwise = cor(ifelse(L > 1, NA, L), use = "pairwise", method = "spearman"),
  kendall_short = cor(A[1:20, ], method = "kendall"),
  kendall_long = cor(R[, 1], R[, 2], method = "kendall"),
  cov_wt = cov.wt(X, abs(y)),
  cov2cor = cov2cor(S),
  mahalanobis = mahalanobis(A, b, S)
)
