# glm.fit(). A `model` is list(x, y, weights, offset, family, control), with bare double gpuarrays
# and the functions of device_family(). A `point` is list(coefficients, eta, mu, deviance), and
# has the `bordered` of slab_look_ahead() if it has looked ahead.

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
  # The errors of stats for this vary from run to run.
  if (NROW(y) != NROW(x)) {
    stop_kiln("shape", sprintf("`x` has %.0f rows, but `y` has %.0f.", NROW(x), NROW(y)))
  }
  if (!has_glm_path(given)) {
    return(fit_on_host("glm.fit", given))
  }
  given$x <- as.matrix(as_doubles(given$x))
  given$control <- as_own_conditions(do.call(stats::glm.control, control))
  model <- glm_model(given, consumes)
  if (is.null(model)) {
    return(fit_on_host("glm.fit", given))
  }
  found <- iterate_glm(model, singular.ok)
  if (is.null(found$step)) {
    found$problem <- found$problem %||% working_problem(model, found$last)
    found$step <- step_by_qr(model, found$problem, found$equations, consumes)
  }
  warn_of_glm(found, family$family)
  glm_result(found, model, given)
}

# NULL if the family leaves a response that is not one number for each case. A model that
# `consumes` its `x` has it make way for the decomposition, at the end.
glm_model <- function(given, consumes) {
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
    consumes = consumes,
    looks_ahead = isTRUE(family$form[1L] %among% slab_links) && has_slab_path(given$x),
    control = given$control,
    tol = min(1e-7, given$control$epsilon / 1000)
  )
}

deviance_of <- function(model, mu) sum(model$family$dev.resids(model$y, mu, model$weights))

# `product` is x %*% coefficients, if the caller has it to spare.
point_at <- function(model, coefficients, looks_ahead = FALSE, product = NULL) {
  if (looks_ahead && is.null(product)) {
    point <- slab_look_ahead(model, coefficients)
  } else {
    product <- product %||% with_attributes(matrix_product("%*%", model$x, coefficients))
    on.exit(discard(product))
    point <- list(eta = product + model$offset)
  }
  c(point, list(coefficients = coefficients, mu = model$family$linkinv(point$eta)))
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
    point <- point_at(model, model$start, model$looks_ahead)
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

# Whether the link keeps the means valid for as long as the deviance is finite.
has_no_boundary <- function(form) {
  identical(form[1L], "logit") || identical(form[1L], "log") && form[2L] != "mu(1-mu)"
}

corrected_point <- function(point, previous, model, iteration) {
  point <- with_deviance(point, model)
  trace_glm(model, "Deviance = ", point$deviance, " Iterations - ", iteration)
  if (!is.finite(point$deviance)) {
    reason <- "step size truncated due to divergence"
    point <- halved_point(point, previous, model, has_finite_deviance, reason, 1L)
  }
  if (!has_no_boundary(model$family$form) && !is_valid_point(point, model)) {
    reason <- "step size truncated: out of bounds"
    point <- halved_point(point, previous, model, is_valid_point, reason, 2L)
  }
  point
}

is_negligible_change <- function(change, deviance, control) {
  isTRUE(abs(change) / (0.1 + abs(deviance)) < control$epsilon)
}

# list(coefficients, problem, step, equations, needs_qr, may_be_last) for the step from a point, or
# NULL if no case is informative. `step` is its solution by QR, if it took that way, and `problem`
# is NULL if it had no need of one.
glm_step <- function(model, point, needs_qr, is_last) {
  problem <- if (is.null(point$bordered)) working_problem(model, point)
  is_narrow <- has_slab_path(model$x)
  running <- if (is_narrow) with_one_blas_thread else identity
  normal <- if (!needs_qr) running(normal_step(model$x, point, problem))
  may_be_last <- is_last ||
    is_negligible_change(normal$fall %||% Inf, point$deviance, model$control)
  found <- list(coefficients = normal$coefficients, equations = normal$equations)
  # The last step is factored anyway, and that pass can give the linear predictor too.
  saves_pass <- may_be_last && !model$consumes && isTRUE(normal$is_orthogonal)
  if (is.null(normal) || saves_pass && is_narrow) {
    problem <- problem %||% working_problem(model, point)
    if (!is.null(problem$cases) && length(problem$cases) == 0L) {
      return(NULL)
    }
    found$step <- step_by_qr(model, problem, normal$equations)
    found$coefficients <- as.vector(unpivoted_coefficients(found$step, 0))
  }
  c(found, list(problem = problem, needs_qr = is.null(normal), may_be_last = may_be_last))
}

# list(point, last, iterations, converged), with the parts of glm_step() for the step that led from
# the `last` point to this one.
iterate_glm <- function(model, singular.ok) {
  control <- model$control
  found <- list(point = first_point(model), needs_qr = !repays_cholesky(model$x))
  bar <- progress_bar(if (control$trace) 0 else control$maxit)
  on.exit(bar$close())
  for (iteration in seq_len(control$maxit)) {
    last <- found$point
    found[c("iterations", "converged")] <- list(iteration, FALSE)
    discard(found$step$qr$qr, found$step$effects)
    found$step <- NULL
    step <- glm_step(model, last, found$needs_qr, iteration == control$maxit)
    if (is.null(step)) {
      return(broken_off(found, "no observations informative at iteration %d"))
    }
    # The first point may be the user's own arrays.
    lapply(c(found$problem, if (iteration > 2L) found$last[c("eta", "mu")]), discard)
    found <- c(found[c("point", "iterations", "converged")], step, list(last = last))
    if (!all(is.finite(step$coefficients))) {
      return(broken_off(found, "non-finite coefficients at iteration %d"))
    }
    if (!is.null(step$step)) {
      check_singular(step$step$qr, singular.ok)
    }
    looks_ahead <- model$looks_ahead && !step$needs_qr && !step$may_be_last
    point <- point_at(model, step$coefficients, looks_ahead, step$step$fitted)
    found$point <- corrected_point(point, last$coefficients, model, iteration)
    deviance <- found$point$deviance
    found$converged <- is_negligible_change(deviance - last$deviance, deviance, control)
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
    weights = named(found$problem$weights),
    prior.weights = named(model$initialized$weights),
    df.residual = counted - qr$rank,
    df.null = counted - given$intercept,
    y = named(model$initialized$y),
    converged = found$converged,
    boundary = isTRUE(point$is_halved)
  )
}
