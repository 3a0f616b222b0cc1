# gpu_lm() and gpu_glm().

# list(frame, terms, x, y, weights, offset, stays), where `stays` tells that some of the user's
# variables are on the device.
model_inputs <- function(frame, contrasts) {
  if (nrow(frame) == 0L) {
    stop_in_stats_words("shape", "0 (non-NA) cases")
  }
  list(
    frame = frame,
    terms = attr(frame, "terms"),
    y = frame_response(frame),
    x = design_matrix(frame, contrasts),
    weights = frame_numbers(frame, "weights"),
    offset = frame_offset(frame),
    stays = any(vapply(frame, is_gpu, NA))
  )
}

check_fit_method <- function(method, usual) {
  if (!identical(method, usual) && !identical(method, "model.frame")) {
    stop_kiln("argument", sprintf("`method` must be \"%s\" or \"model.frame\".", usual))
  }
}

# Adds the parts that are not NULL, and brings a fit of plain data to the host.
finished_model <- function(fit, inputs, class, parts) {
  fit <- c(fit, parts)
  if (!inputs$stays) {
    is_data <- names(fit) %among% c("family", "model", "data", "call", "formula", "terms")
    fit[!is_data] <- lapply(fit[!is_data], host)
  }
  structure(fit, class = class)
}

gpu_lm <- function(
  formula,
  data,
  subset,
  weights,
  na.action,
  method = "qr",
  model = TRUE,
  x = FALSE,
  y = FALSE,
  qr = TRUE,
  singular.ok = TRUE,
  contrasts = NULL,
  offset,
  tol = 1e-7
) {
  call <- match.call()
  caller <- parent.frame()
  check_fit_method(method, "qr")
  formula <- if (!missing(formula)) formula
  data <- if (!missing(data)) data
  action <- if (missing(na.action)) default_na_action(data) else na.action
  frame <- as_own_conditions(model_frame(call, formula, data, action, caller))
  if (method == "model.frame") {
    return(frame)
  }
  inputs <- as_own_conditions(model_inputs(frame, contrasts))
  if (!can_store(inputs$y) || is.complex(inputs$y)) {
    stop_kiln("type", sprintf("The response must be numeric, not %s.", describe_type(inputs$y)))
  }
  inputs$y <- as_doubles(inputs$y)
  fit <- fit_lm_inputs(inputs, tol, singular.ok, consumes = !x)
  if (!qr) {
    fit$qr <- NULL
  }
  parts <- without_null(
    na.action = attr(frame, "na.action"),
    offset = inputs$offset,
    contrasts = attr(inputs$x, "contrasts"),
    xlevels = stats::.getXlevels(inputs$terms, frame),
    call = call,
    terms = inputs$terms,
    model = if (model) frame,
    x = if (x && ncol(inputs$x) > 0L) inputs$x,
    y = if (y) inputs$y
  )
  finished_model(fit, inputs, c(if (is.matrix(inputs$y)) "mlm", "lm"), parts)
}

fit_lm_inputs <- function(inputs, tol, singular.ok, consumes) {
  x <- inputs$x
  if (ncol(x) == 0L) {
    return(empty_lm(inputs))
  }
  if (!has_lm_path(x, inputs$y, inputs$offset, "qr", tol, singular.ok)) {
    text <- "`tol` must be one number, `singular.ok` TRUE or FALSE, and `offset` fit the response."
    stop_kiln("argument", text)
  }
  if (is.null(inputs$weights)) {
    return(linear_fit(x, inputs$y, inputs$offset, tol, singular.ok, consumes))
  }
  weighted_linear_fit(x, inputs$y, inputs$weights, inputs$offset, tol, singular.ok, consumes)
}

empty_lm <- function(inputs) {
  y <- inputs$y
  offset <- inputs$offset
  list(
    coefficients = if (is.matrix(y)) base::matrix(NA_real_, 0L, ncol(y)) else numeric(),
    residuals = if (is.null(offset)) y else y - offset,
    fitted.values = offset %||% (0 * y),
    weights = inputs$weights,
    rank = 0L,
    df.residual = if (is.null(inputs$weights)) NROW(y) else sum(inputs$weights != 0)
  )
}

as_family <- function(family, caller) {
  if (is.character(family)) {
    family <- get(family, caller, mode = "function")
  }
  if (is.function(family)) {
    family <- family()
  }
  if (!is.list(family) || is.null(family$family)) {
    stop(stats_message("'family' not recognized"))
  }
  family
}

gpu_glm <- function(
  formula,
  family = stats::gaussian,
  data,
  weights,
  subset,
  na.action,
  start = NULL,
  etastart,
  mustart,
  offset,
  control = list(...),
  model = TRUE,
  method = "glm.fit",
  x = FALSE,
  y = TRUE,
  singular.ok = TRUE,
  contrasts = NULL,
  ...
) {
  call <- match.call()
  caller <- parent.frame()
  check_fit_method(method, "glm.fit")
  family <- as_own_conditions(as_family(family, caller))
  control <- as_own_conditions(do.call(stats::glm.control, control))
  force(formula)
  data <- if (!missing(data)) data
  action <- if (missing(na.action)) default_na_action(data) else na.action
  frame <- as_own_conditions(model_frame(call, formula, data, action, caller))
  if (method == "model.frame") {
    return(frame)
  }
  inputs <- as_own_conditions(model_inputs(frame, contrasts))
  if (!is.null(inputs$weights) && isTRUE(any(inputs$weights < 0))) {
    stop_in_stats_words("argument", "negative weights not allowed")
  }
  has_intercept <- attr(inputs$terms, "intercept") > 0L
  fit_to <- function(design, ...) {
    device_glm_fit(
      design,
      inputs$y,
      inputs$weights,
      offset = inputs$offset,
      family = family,
      control = control,
      intercept = has_intercept,
      ...
    )
  }
  fit <- fit_to(
    inputs$x,
    start = start,
    etastart = frame_numbers(frame, "etastart"),
    mustart = frame_numbers(frame, "mustart"),
    singular.ok = singular.ok,
    consumes = !x
  )
  if (!is.null(inputs$offset) && has_intercept) {
    ones <- with_attributes(recycle_values(1, nrow(frame)), dim = c(nrow(frame), 1L))
    null <- fit_to(ones, mustart = fit$fitted.values)
    if (!null$converged) {
      warn_in_stats_words(
        "fitting to calculate the null deviance did not converge -- increase 'maxit'?"
      )
    }
    fit$null.deviance <- null$deviance
  }
  if (!y) {
    fit$y <- NULL
  }
  parts <- c(
    without_null(
      model = if (model) frame,
      na.action = attr(frame, "na.action"),
      x = if (x) inputs$x
    ),
    list(
      call = call,
      formula = formula,
      terms = inputs$terms,
      data = data %||% environment(formula),
      offset = inputs$offset,
      control = control,
      method = method,
      contrasts = attr(inputs$x, "contrasts"),
      xlevels = stats::.getXlevels(inputs$terms, frame)
    )
  )
  finished_model(fit, inputs, c("glm", "lm"), parts)
}
