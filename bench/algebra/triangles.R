alist(
  solve = solve(A, B),
  solve_vector = solve(A, b),
  solve_complex = solve(A + 1i, b),
  inverse = solve(A),
  chol = chol(S),
  chol2inv = chol2inv(S),
  backsolve = backsolve(S, B),
  forwardsolve = forwardsolve(t(S), b),
  determinant = determinant(A),
  rcond = rcond(A),
  norm = norm(X),
  norm_frobenius = norm(X, "F"),
  isSymmetric = isSymmetric(S)
)
