# One step of iteratively reweighted least squares.

# list(cases, roots, response, residuals) at the linear predictor `eta` and the means `mu`: the
# positions of the informative cases, or NULL for all; and for those, the square roots of their
# working weights, their working response, and what `eta` leaves of it.
working_problem <- function(model, eta, mu) {
  variances <- model$family$variance(mu)
  slopes <- model$family$mu.eta(eta)
  is_weighted <- model$weights > 0
  squares <- select_values(is_weighted, model$weights * slopes^2 / variances, 0)
  seen <- extremes(squares)
  cases <- NULL
  if (!are_finite_extremes(seen) || seen[1L] <= 0) {
    check_working_values(is_weighted, variances, slopes)
    is_informative <- is_weighted & slopes != 0
    cases <- if (!all(is_informative)) which_values(is_informative)
  }
  residuals <- (model$y - mu) / slopes
  list(
    cases = cases,
    roots = sqrt(cases_at(squares, cases)),
    response = cases_at(eta - model$offset + residuals, cases),
    residuals = cases_at(residuals, cases)
  )
}

check_working_values <- function(is_weighted, variances, slopes) {
  faults <- list(
    "NAs in V(mu)" = is.na(variances),
    "0s in V(mu)" = variances == 0,
    "NAs in d(mu)/d(eta)" = is.na(slopes)
  )
  for (text in names(faults)) {
    if (any(is_weighted & faults[[text]])) stop_in_stats_words("argument", text)
  }
}

weighted_design <- function(x, problem) cases_at(x, problem$cases) * problem$roots

step_by_qr <- function(weighted, problem, tol) {
  solve_by_qr(weighted, problem$response * problem$roots, tol, consumes = TRUE)
}

# The normal equations lose as many bits as the largest variance inflation factor has. They are
# solved for the change in the coefficients, so the next step mends what this one loses.
most_inflation <- 2^20

# The next coefficients, or NULL if the normal equations cannot be trusted with them. `current` is
# NULL if no coefficients give the linear predictor.
step_by_normal_equations <- function(x, problem, current) {
  weighted <- weighted_design(x, problem)
  on.exit(discard(weighted))
  gram <- matrix_product("crossprod", weighted, NULL)
  squares <- diagonal_of(gram, ncol(x))
  found <- if (are_safe_squares(squares, x)) factor_gram(gram, squares)
  inflation <- if (!is.null(found)) largest_of(rowSums(found$inflation))
  if (!isTRUE(inflation <= most_inflation)) {
    return(NULL)
  }
  change_for <- function(target) {
    scores <- matrix_product("crossprod", weighted, target)
    discard(target)
    matrix_product("%*%", found$inverse, matrix_product("crossprod", found$inverse, scores))
  }
  if (is.null(current)) {
    solution <- change_for(problem$response * problem$roots)
    # A perfect fit has no next step.
    if (inflation > 16) {
      fitted <- matrix_product("%*%", weighted, solution)
      solution <- solution + change_for(problem$response * problem$roots - fitted)
    }
  } else {
    solution <- current + change_for(problem$residuals * problem$roots)
  }
  solution <- as.vector(host_vector(solution))
  if (all(is.finite(solution))) solution
}
