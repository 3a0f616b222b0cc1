# glm.fit(). A `model` is list(x, y, weights, offset, family, control), with bare double gpuarrays
# and the functions of device_family(). A `point` is list(coefficients, eta, mu, deviance), and
# if it has looked ahead, has the `bordered` of slab_look_ahead() and the `normal` step from there.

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
  model <- glm_model(given)
  if (is.null(model)) {
    return(fit_on_host("glm.fit", given))
  }
  found <- iterate_glm(model, singular.ok)
  if (is.null(found$step)) {
    found$problem <- found$problem %||% working_problem(model, found$last)
    found$step <- step_by_qr(model, found$problem, found$equations, consumes)
  }
  if (consumes) {
    discard(model$x)
  }
  discard(found$problem$response, found$problem$residuals)
  # The first point may be the user's own arrays, and a fit that broke off ends where it was.
  if (found$iterations > 2L && !identical(found$last$coefficients, found$point$coefficients)) {
    discard(found$last$eta, found$last$mu)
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
    looks_ahead = isTRUE(family$form[1L] %among% slab_links) && has_slab_path(given$x),
    control = given$control,
    tol = min(1e-7, given$control$epsilon / 1000)
  )
}

deviance_of <- function(model, mu) sum(model$family$dev.resids(model$y, mu, model$weights))

point_at <- function(model, coefficients, looks_ahead = FALSE) {
  if (looks_ahead) {
    point <- slab_look_ahead(model, coefficients)
  } else {
    product <- with_attributes(matrix_product("%*%", model$x, coefficients))
    on.exit(discard(product))
    point <- list(eta = product + model$offset)
  }
  c(point, list(coefficients = coefficients, mu = model$family$linkinv(point$eta)))
}

# The host solves for the next step while the device adds up the deviance.
with_deviance <- function(point, model) {
  if (is.null(point$bordered)) {
    return(c(point, deviance = deviance_of(model, point$mu)))
  }
  terms <- model$family$dev.resids(model$y, point$mu, model$weights)
  bordered <- host_vector(point$bordered)
  total <- reduce_lanes(terms, "sum", 1)
  point$normal <- normal_step(solved_equations(bordered, model$x), point$coefficients)
  c(point, deviance = host_vector(total))
}

# Whether the link keeps the means valid, and all cases informative, while the deviance is finite.
has_no_boundary <- function(form) {
  identical(form[1L], "logit") || identical(form[1L], "log") && form[2L] != "mu(1-mu)"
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
  valued <- if (has_no_boundary(model$family$form)) with_deviance(point, model)
  if (!isTRUE(is.finite(valued$deviance)) && !is_valid_point(point, model)) {
    stop_in_stats_words("argument", "cannot find valid starting values: please specify some")
  }
  valued %||% with_deviance(point, model)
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
# NULL if no case is informative. `step` is its solution by QR, if it took that way. `problem` is
# NULL if nothing needs it yet.
glm_step <- function(model, point, needs_qr, is_last) {
  problem <- NULL
  normal <- point$normal
  if (is.null(point$bordered)) {
    problem <- working_problem(model, point)
    normal <- if (!needs_qr) normal_step_for(model$x, point, problem)
  }
  if (!is.null(normal)) {
    is_last <- is_last || is_negligible_change(normal$fall, point$deviance, model$control)
    return(c(normal, list(problem = problem, needs_qr = FALSE, may_be_last = is_last)))
  }
  problem <- problem %||% working_problem(model, point)
  if (is.null(problem$cases) || length(problem$cases) > 0L) {
    step <- step_by_qr(model, problem, NULL)
    coefficients <- as.vector(unpivoted_coefficients(step, 0))
    list(coefficients = coefficients, problem = problem, step = step, needs_qr = TRUE)
  }
}

# `found`, with the point that its step leads to. The last step is factored in any case, and if that
# takes no pass of its own, the host does it while the device finds the point.
take_step <- function(found, model) {
  may_be_last <- found$needs_qr || found$may_be_last
  is_light <- may_be_last &&
    has_slab_path(model$x) &&
    max(found$equations$inflation %||% Inf) <= orthogonal_inflation
  if (is_light) {
    is_sound <- has_no_boundary(model$family$form) && extremes(model$weights)[1L] > 0
    problem <- found$problem <- found$problem %||% working_problem(model, found$last, is_sound)
    is_light <- is.null(problem$cases)
  }
  if (is_light) {
    found$equations$top <- top_rows(model$x, problem$response, problem$weights)
  }
  point <- point_at(model, found$coefficients, model$looks_ahead && !may_be_last)
  if (is_light) {
    found$step <- step_by_qr(model, problem, found$equations)
  }
  found$point <- corrected_point(point, found$last$coefficients, model, found$iterations)
  found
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
    found <- take_step(found, model)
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
square_r <- function(step, labels) {
  qr <- step$qr
  r <- base::diag(ncol(qr$qr))
  rows <- min(dim(qr$qr))
  r[seq_len(rows), ] <- step[["r"]] %||% host_vector(r_rows(qr$qr, rows))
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
    R = square_r(found$step, labels),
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
