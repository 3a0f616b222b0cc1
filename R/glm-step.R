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

# list(gram, scores). They are plain if `x` is narrow.
normal_equations <- function(x, side, weights) {
  if (has_slab_path(x)) {
    return(slab_equations(x, side, weights))
  }
  weighted <- x * sqrt(weights)
  on.exit(discard(weighted))
  gram <- matrix_product("crossprod", weighted, NULL)
  list(gram = gram, scores = weighted_scores(x, side, weights))
}

# The normal equations lose as many bits as the largest variance inflation factor has. They are
# solved for the change in the coefficients, so the next step mends what this one loses.
most_inflation <- 2^20

# list(coefficients, fall, inflation, equations) from the `equations` of the working residuals, or
# NULL if they cannot be trusted. Where no `current` coefficients give the linear predictor they are
# those of the `problem`'s response. The `fall` is that which they expect of the deviance.
normal_step <- function(x, equations, current, problem = NULL) {
  diagonal <- function(square) as.vector(host_vector(diag(square)))
  squares <- diagonal(equations$gram)
  inverse <- if (are_safe_squares(squares, x)) {
    tryCatch(chol2inv(chol(equations$gram)), error = function(condition) NULL)
  }
  inflation <- if (!is.null(inverse)) max(diagonal(inverse) * squares)
  if (!isTRUE(inflation <= most_inflation)) {
    return(NULL)
  }
  change_for <- function(scores) as.vector(host_vector(inverse %*% scores))
  change <- change_for(equations$scores)
  # A perfect fit has no next step.
  if (is.null(current) && inflation > 16) {
    left <- problem$response - with_attributes(matrix_product("%*%", x, change))
    change <- change + change_for(weighted_scores(x, left, problem$weights))
  }
  coefficients <- change + (current %||% 0)
  if (all(is.finite(coefficients))) {
    list(
      coefficients = coefficients,
      fall = if (is.null(current)) Inf else sum(change * host_vector(equations$scores)),
      inflation = inflation,
      equations = if (!is_gpu(equations$gram)) for_response(equations, current)
    )
  }
}

normal_step_for <- function(x, point, problem) {
  side <- if (is.null(point$coefficients)) problem$response else problem$residuals
  equations <- normal_equations(x, side, problem$weights)
  running <- if (is_gpu(equations$gram)) identity else with_one_blas_thread
  running(normal_step(x, equations, point$coefficients, problem))
}

# The equations of the working response, from those of the residuals at the `current` coefficients.
for_response <- function(equations, current) {
  if (!is.null(current)) {
    explained <- as.vector(equations$gram %*% current)
    added <- sum(current * (explained + 2 * equations$scores))
    equations$side_squares <- equations$side_squares + added
    equations$scores <- equations$scores + explained
  }
  equations
}
