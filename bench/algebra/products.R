alist(
  crossprod = crossprod(X),
  crossprod_lazy_t = t(X) %*% X,
  crossprod_square = crossprod(A),
  tcrossprod = tcrossprod(A),
  crossprod_vector = crossprod(X, y),
  vector_matrix = y %*% X,
  matrix_vector = A %*% b,
  few_columns = A %*% B,
  complex = (A + 1i) %*% (S - 1i),
  complex_vector = A %*% (b + 1i),
  complex_crossprod = crossprod(A + 1i),
  batch_matmul = gpu_batch_matmul(array(A, c(4, 4, n^2 %/% 16)), S[1:4, 1:4]),
  batch_solve = gpu_batch_solve(array(A, c(4, 4, n^2 %/% 16))),
  batch_chol = gpu_batch_chol(array(S[1:32, 1:32], c(32, 32, n)))
)
