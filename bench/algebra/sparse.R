alist(
  sparse_col_sums = colSums(P),
  sparse_row_sums = rowSums(P),
  sparse_col_counts = colSums(P > 0),
  sparse_log1p = log1p(abs(P)),
  sparse_scale_rows = P * L[, 1L],
  sparse_scale_columns = P %*% Matrix::Diagonal(x = seq_len(5 * n) + 0),
  sparse_columns = P[, seq(5 * n, 1, by = -2)],
  sparse_row_range = P[seq_len(5 * n), ],
  sparse_row_filter = P[L[, 1L] > 0, ],
  sparse_row_order = P[order(L[, 1L]), ],
  sparse_add = P[, -1L] + P[, -5 * n],
  sparse_times = P %*% R,
  sparse_times_vector = P %*% R[, 1L],
  sparse_crosses = crossprod(P, L),
  sparse_transpose = t(P),
  sparse_crossprod = crossprod(P),
  sparse_dense = as.matrix(P)
)
