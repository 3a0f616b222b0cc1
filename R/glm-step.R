# One step of iteratively reweighted least squares.

# list(cases, weights, response, residuals) at a point: the positions of the informative cases, or
# NULL for all; and for every case, its working weight, its working response, and what the linear
# predictor leaves of that. A case that is not informative has a weight of 0. If the point is
# known to be sound, all are informative.
working_problem <- function(model, point, is_sound = FALSE) {
  variances <- model$family$variance(point$mu)
  slopes <- model$family$mu.eta(point$eta)
  is_weighted <- model$weights > 0
  weights <- select_values(is_weighted, model$weights * slopes^2 / variances, 0)
  seen <- if (!is_sound) extremes(weights)
  cases <- NULL
  if (!is_sound && (!are_finite_extremes(seen) || seen[1L] <= 0)) {
    check_working_values(is_weighted, variances, slopes)
    is_informative <- is_weighted & slopes != 0
    cases <- if (!all(is_informative)) which_values(is_informative)
  }
  residuals <- (model$y - point$mu) / slopes
  response <- point$eta - model$offset + residuals
  list(cases = cases, weights = weights, response = response, residuals = residuals)
}

check_working_values <- function(is_weighted, variances, slopes) {
  faults <- list(
    "NAs in V(mu)" = is.na(variances) | is.na(is_weighted),
    "0s in V(mu)" = variances == 0,
    "NAs in d(mu)/d(eta)" = is.na(slopes)
  )
  # A missing weight makes the answer NA.
  for (text in names(faults)) {
    if (!isFALSE(any(is_weighted & faults[[text]]))) stop_in_stats_words("argument", text)
  }
}

# `equations` are those of normal_step(), or NULL.
step_by_qr <- function(model, problem, equations, consumes = FALSE) {
  cases <- problem$cases
  x <- cases_at(model$x, cases)
  if (consumes && !is.null(cases)) {
    discard(model$x)
  }
  consumes <- consumes || !is.null(cases)
  weights <- cases_at(problem$weights, cases)
  step <- solve_by_qr(x, cases_at(problem$response, cases), model$tol, weights, consumes, equations)
  discard(step$residuals)
  step
}

weighted_scores <- function(x, side, weights) {
  weighted <- select_values(weights == 0, 0, weights * side)
  on.exit(discard(weighted))
  with_attributes(matrix_product("crossprod", x, weighted))
}

# list(inverse, solution, scores, inflation), or all of slab_equations() if `x` is narrow; or NULL.
normal_equations <- function(x, side, weights) {
  if (has_slab_path(x)) {
    return(slab_equations(x, side, weights))
  }
  weighted <- x * sqrt(weights)
  on.exit(discard(weighted))
  gram <- matrix_product("crossprod", weighted, NULL)
  squares <- diagonal_of(gram, ncol(x))
  found <- if (are_safe_squares(squares, x)) factor_gram(gram, squares)
  if (!is.null(found)) {
    scores <- weighted_scores(x, side, weights)
    list(
      inverse = found$inverse,
      solution = solution_for(found$inverse, scores),
      scores = host_vector(scores),
      inflation = largest_inflation(found)
    )
  }
}

solution_for <- function(inverse, scores) {
  as.vector(host_vector(inverse %*% crossprod(inverse, scores)))
}

# The normal equations lose as many bits as the largest variance inflation factor has. They are
# solved for the change in the coefficients, so the next step mends what this one loses.
most_inflation <- 2^20

# list(coefficients, fall, equations) from the `equations` of the working residuals, or NULL if they
# cannot be trusted. The `fall` is that which they expect of the deviance, and the new `equations`
# have the solution for the working response.
normal_step <- function(equations, current) {
  coefficients <- current + equations$solution
  if (isTRUE(max(equations$inflation %||% Inf) <= most_inflation) && all(is.finite(coefficients))) {
    fall <- sum(equations$solution * equations$scores)
    equations$solution <- coefficients
    list(coefficients = coefficients, fall = fall, equations = equations)
  }
}

normal_step_for <- function(x, point, problem) {
  if (!is.null(point$coefficients)) {
    equations <- normal_equations(x, problem$residuals, problem$weights)
    return(normal_step(equations, point$coefficients))
  }
  equations <- normal_equations(x, problem$response, problem$weights)
  # A perfect fit has no next step.
  inflation <- max(equations$inflation %||% Inf)
  if (isTRUE(inflation > 16 && inflation <= most_inflation)) {
    left <- problem$response - with_attributes(matrix_product("%*%", x, equations$solution))
    scores <- weighted_scores(x, left, problem$weights)
    equations$solution <- equations$solution + solution_for(equations$inverse, scores)
  }
  step <- normal_step(equations, 0)
  if (!is.null(step)) replace(step, "fall", Inf)
}
