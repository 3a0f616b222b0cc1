# glm.fit(). A `model` is list(x, y, weights, offset, family, control), with bare double gpuarrays
# and the functions of device_family(). A `point` is list(coefficients, eta, mu, deviance).

glm.fit <- mask(
  "glm.fit",
  "stats",
  quote(
    is_gpu(x) ||
      is_gpu(y) ||
      !missing(weights) && is_gpu(weights) ||
      !missing(offset) && is_gpu(offset)
  ),
  quote(device_glm_fit()),
  optional = c("weights", "offset", "family")
)

# The original's defaults name these. A mask never evaluates them.
utils::globalVariables(c("nobs", "gaussian"))

has_glm_path <- function(given) {
  rows <- NROW(given$x)
  is_family <- function(family) {
    is.list(family) && is.function(family$variance) && is.function(family$linkinv)
  }
  per_case <- Filter(Negate(is.null), given[c("weights", "etastart", "mustart", "offset")])
  all(
    is_response(given$x, rows),
    is_response(given$y, rows) || is.factor(given$y) && length(given$y) == rows,
    vapply(per_case, function(values) is_response(values, rows) && length(values) == rows, NA),
    is.null(given$start) || is_operand(given$start) && length(given$start) == NCOL(given$x),
    is_family(given$family),
    is_flag(given$intercept),
    is_flag(given$singular.ok)
  )
}

device_glm_fit <- function(
  x,
  y,
  weights = NULL,
  start = NULL,
  etastart = NULL,
  mustart = NULL,
  offset = NULL,
  family = stats::gaussian(),
  control = list(),
  intercept = TRUE,
  singular.ok = TRUE,
  consumes = FALSE
) {
  given <- mget(setdiff(names(formals()), "consumes"))
  given["x"] <- list(frame_as_matrix(x))
  if (!has_glm_path(given)) {
    return(fit_on_host("glm.fit", given))
  }
  given$x <- as.matrix(as_doubles(given$x))
  given$control <- as_own_conditions(do.call(stats::glm.control, control))
  model <- glm_model(given)
  if (is.null(model)) {
    return(fit_on_host("glm.fit", given))
  }
  found <- iterate_glm(model, singular.ok)
  if (is.null(found$step)) {
    weighted <- weighted_design(model$x, found$problem)
    if (consumes) {
      discard(model$x)
    }
    found$step <- step_by_qr(weighted, found$problem, model$tol)
  }
  warn_of_glm(found, family$family)
  glm_result(found, model, given)
}

# NULL if the family leaves a response that is not one number for each case.
glm_model <- function(given) {
  rows <- nrow(given$x)
  family <- device_family(given$family)
  per_case <- function(values) if (!is.null(values)) bare_doubles(values)
  variables <- c(given, nobs = rows, nvars = ncol(given$x))
  variables$y <- if (is.factor(given$y)) given$y else without_float(gpu(given$y))
  variables$weights <- widened(given$weights %||% recycle_values(1, rows))
  variables$offset <- bare_doubles(given$offset %||% recycle_values(0, rows))
  set <- family$initialize(variables)
  if (!is_operand(set$y) || length(set$y) != rows) {
    return(NULL)
  }
  list(
    x = as_real_matrix(given$x),
    y = bare_doubles(set$y),
    weights = bare_doubles(set$weights),
    offset = bare_doubles(set$offset),
    start = if (!is.null(set$start)) as.double(host_vector(set$start)),
    etastart = per_case(set$etastart),
    mustart = per_case(given$mustart %||% set$mustart),
    trials = get0("n", set, inherits = FALSE),
    initialized = list(y = gpu(set$y), weights = gpu(set$weights)),
    family = family,
    control = given$control,
    tol = min(1e-7, given$control$epsilon / 1000)
  )
}

deviance_of <- function(model, mu) sum(model$family$dev.resids(model$y, mu, model$weights))

point_at <- function(model, coefficients) {
  product <- with_attributes(matrix_product("%*%", model$x, coefficients))
  on.exit(discard(product))
  eta <- product + model$offset
  list(coefficients = coefficients, eta = eta, mu = model$family$linkinv(eta))
}

with_deviance <- function(point, model) {
  point$deviance <- deviance_of(model, point$mu)
  point
}

is_valid_point <- function(point, model) {
  isTRUE(model$family$valideta(point$eta) && model$family$validmu(point$mu))
}

first_point <- function(model) {
  if (is.null(model$etastart) && !is.null(model$start)) {
    point <- point_at(model, model$start)
  } else {
    eta <- model$etastart %||% model$family$linkfun(model$mustart)
    point <- list(eta = eta, mu = model$family$linkinv(eta))
  }
  if (!is_valid_point(point, model)) {
    stop_in_stats_words("argument", "cannot find valid starting values: please specify some")
  }
  with_deviance(point, model)
}

warn_without_call <- function(text) warning(stats_message(text), call. = FALSE, domain = NA)

trace_glm <- function(model, ...) if (model$control$trace) cat(..., "\n", sep = "")

# Halves the step from the `previous` coefficients until `is_good(point)`.
halved_point <- function(point, previous, model, is_good, reason, loop) {
  if (is.null(previous)) {
    text <- "no valid set of coefficients has been found: please supply starting values"
    stop_in_stats_words("convergence", text)
  }
  warn_without_call(reason)
  for (halving in seq_len(model$control$maxit)) {
    point <- point_at(model, (point$coefficients + previous) / 2)
    if (is_good(point, model)) {
      point <- with_deviance(point, model)
      trace_glm(model, "Step halved: new deviance = ", point$deviance)
      return(c(point, is_halved = TRUE))
    }
  }
  stop_in_stats_words("convergence", sprintf("inner loop %d; cannot correct step size", loop))
}

has_finite_deviance <- function(point, model) is.finite(deviance_of(model, point$mu))

next_point <- function(coefficients, previous, model, iteration) {
  point <- with_deviance(point_at(model, coefficients), model)
  trace_glm(model, "Deviance = ", point$deviance, " Iterations - ", iteration)
  if (!is.finite(point$deviance)) {
    reason <- "step size truncated due to divergence"
    point <- halved_point(point, previous, model, has_finite_deviance, reason, 1L)
  }
  if (!is_valid_point(point, model)) {
    reason <- "step size truncated: out of bounds"
    point <- halved_point(point, previous, model, is_valid_point, reason, 2L)
  }
  point
}

# list(point, problem, step, iterations, converged). `problem` is that of the last step, and `step`
# its solution by QR, if it took that way.
iterate_glm <- function(model, singular.ok) {
  control <- model$control
  found <- list(point = first_point(model), converged = FALSE)
  bar <- progress_bar(if (control$trace) 0 else control$maxit)
  on.exit(bar$close())
  for (iteration in seq_len(control$maxit)) {
    found$iterations <- iteration
    last <- found$point
    problem <- working_problem(model, last$eta, last$mu)
    if (length(problem$roots) == 0L) {
      return(broken_off(found, "no observations informative at iteration %d"))
    }
    do.call(discard, unname(as.list(found$problem)))
    found$problem <- problem
    coefficients <- if (is.null(found$step) && repays_cholesky(model$x)) {
      step_by_normal_equations(model$x, problem, last$coefficients)
    }
    if (is.null(coefficients)) {
      discard(found$step$qr$qr, found$step$effects)
      found$step <- step_by_qr(weighted_design(model$x, problem), problem, model$tol)
      coefficients <- as.vector(unpivoted_coefficients(found$step, 0))
      if (!all(is.finite(coefficients))) {
        return(broken_off(found, "non-finite coefficients at iteration %d"))
      }
      check_singular(found$step$qr, singular.ok)
    }
    found$point <- next_point(coefficients, last$coefficients, model, iteration)
    if (iteration > 1L) {
      discard(last$eta, last$mu) # The first point may be the user's own arrays.
    }
    deviance <- found$point$deviance
    found$converged <- isTRUE(
      abs(deviance - last$deviance) / (0.1 + abs(deviance)) < control$epsilon
    )
    if (found$converged) {
      break
    }
    bar$reach(iteration)
  }
  bar$reach(control$maxit)
  found
}

# Before the first step there is no fit to return.
broken_off <- function(found, text) {
  text <- sprintf(stats_message(text), found$iterations)
  if (found$iterations == 1L) {
    stop_kiln("convergence", text)
  }
  warn_in_stats_words(text)
  found
}

warn_of_glm <- function(found, family) {
  if (!found$converged) {
    warn_without_call("glm.fit: algorithm did not converge")
  }
  if (isTRUE(found$point$is_halved)) {
    warn_without_call("glm.fit: algorithm stopped at boundary value")
  }
  if (identical(family, "binomial") || identical(family, "poisson")) {
    margin <- 10 * .Machine$double.eps
    seen <- extremes(found$point$mu)
    if (family == "poisson" && seen[1L] < margin) {
      warn_without_call("glm.fit: fitted rates numerically 0 occurred")
    } else if (family == "binomial" && (seen[1L] < margin || seen[2L] > 1 - margin)) {
      warn_without_call("glm.fit: fitted probabilities numerically 0 or 1 occurred")
    }
  }
}

# The square R of a decomposition, as a plain matrix. Rows that the cases lack are the identity's.
square_r <- function(qr, labels) {
  r <- base::diag(ncol(qr$qr))
  rows <- min(dim(qr$qr))
  r[seq_len(rows), ] <- host_vector(r_rows(qr$qr, rows))
  dimnames(r) <- list(labels[qr$pivot], labels[qr$pivot])
  r
}

glm_result <- function(found, model, given) {
  point <- found$point
  qr <- found$step$qr
  cases <- found$problem$cases
  family <- model$family
  labels <- colnames(given$x)
  case_labels <- if (is.matrix(given$y)) rownames(given$y) else names(given$y)
  named <- function(values) `names<-`(values, case_labels)
  coefficients <- point$coefficients
  coefficients[qr$pivot[seq_along(qr$pivot) > qr$rank]] <- NA
  effects <- with_attributes(found$step$effects)
  names(effects) <- effect_names(labels, qr)
  weights <- found$problem$roots^2
  if (!is.null(cases)) {
    weights <- with_cases(recycle_values(0, length(model$y)), cases, weights)
  }
  null_mu <- if (given$intercept) {
    sum(model$weights * model$y) / sum(model$weights)
  } else {
    family$linkinv(model$offset)
  }
  labelled <- cases_at(
    with_attributes(given$x, dim = dim(given$x), dimnames = dimnames(given$x)),
    cases
  )
  counted <- sum(model$weights != 0)
  residuals <- (model$y - point$mu) / family$mu.eta(point$eta)
  list(
    coefficients = stats::setNames(coefficients, labels),
    residuals = named(.Call(ffi_like, residuals, model$initialized$y)),
    fitted.values = named(point$mu),
    effects = effects,
    R = square_r(qr, labels),
    rank = qr$rank,
    qr = model_qr(qr, labelled, model$tol, c("qr", "rank", "qraux", "pivot", "tol")),
    family = given$family,
    linear.predictors = named(point$eta),
    deviance = point$deviance,
    aic = family$aic(model$y, model$trials, point$mu, model$weights, point$deviance) + 2 * qr$rank,
    null.deviance = deviance_of(model, null_mu),
    iter = found$iterations,
    weights = named(weights),
    prior.weights = named(model$initialized$weights),
    df.residual = counted - qr$rank,
    df.null = counted - given$intercept,
    y = named(model$initialized$y),
    converged = found$converged,
    boundary = isTRUE(point$is_halved)
  )
}
