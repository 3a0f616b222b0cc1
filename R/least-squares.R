# .lm.fit(), lm.fit() and lm.wfit(). Their results hold a QR decomposition, so they never use the
# normal equations. Whatever has a row for each case stays on the device; coefficients are plain.

.lm.fit <- mask(".lm.fit", "stats", gpu_among("x", "y"), quote(device_bare_fit()))
lm.fit <- mask("lm.fit", "stats", gpu_among("x", "y", "offset"), quote(device_lm_fit()))
lm.wfit <- mask("lm.wfit", "stats", gpu_among("x", "y", "w", "offset"), quote(device_lm_wfit()))

fit_on_host <- function(name, arguments) {
  on_host(name, arguments, stays = FALSE, from = asNamespace("stats"))
}

is_response <- function(y, rows) {
  is_operand(y) && length(y) > 0L && NROW(y) == rows && length(dim(y)) %among% c(0L, 2L)
}

is_case_vector <- function(x, rows) is_operand(x) && length(x) == rows && is.null(dim(x))

has_fit_path <- function(x, y, tol) {
  is_full_matrix(x) && is_response(y, nrow(x)) && is_one_number(tol) && is.finite(tol)
}

# solve_by_qr(), always with `residuals`. They and the effects have the attributes of `y`.
least_squares <- function(x, y, tol, weights = NULL, consumes = FALSE) {
  fit <- solve_by_qr(x, y, tol, weights, consumes)
  like <- times_roots(y, weights)
  residuals <- fit$residuals %||% from_effects(fit$qr, fit$effects, fit$qr$rank, FALSE)
  fit$residuals <- .Call(ffi_like, residuals, like)
  fit$effects <- .Call(ffi_like, fit$effects, like)
  fit
}

# A matrix in the order of the columns, with `aliased` for the coefficients of those that are.
unpivoted_coefficients <- function(fit, aliased) {
  coefficients <- fit$coefficients
  coefficients[seq_len(nrow(coefficients)) > fit$qr$rank, ] <- aliased
  coefficients[base::order(fit$qr$pivot), , drop = FALSE]
}

# With no `labels` stats gives too few names, which leaves NA for the last.
effect_names <- function(labels, qr) {
  named <- as.character(labels[qr$pivot[seq_len(qr$rank)]])
  .Call(ffi_padded_names, named, nrow(qr$qr), qr$rank - length(named))
}

check_singular <- function(qr, singular.ok) {
  if (!singular.ok && qr$rank < ncol(qr$qr)) {
    stop_in_stats_words("singular", "singular fit encountered")
  }
}

# A "qr" object with these `parts`, labelled after `x`.
model_qr <- function(qr, x, tol, parts) {
  structure(c(unclass(labelled_qr(qr, x)), tol = tol)[parts], class = "qr")
}

device_bare_fit <- function(x, y, tol) {
  if (!has_fit_path(x, y, tol)) {
    return(fit_on_host(".lm.fit", list(x, y, tol)))
  }
  fit <- least_squares(as_doubles(x), as_doubles(y), tol)
  list(
    qr = .Call(ffi_like, fit$qr$qr, x),
    coefficients = if (NCOL(y) > 1L) fit$coefficients else as.vector(fit$coefficients),
    residuals = fit$residuals,
    effects = fit$effects,
    rank = fit$qr$rank,
    pivot = fit$qr$pivot,
    qraux = fit$qr$qraux,
    tol = tol,
    pivoted = base::is.unsorted(fit$qr$pivot)
  )
}

has_lm_path <- function(x, y, offset, method, tol, singular.ok) {
  is_like_y <- NCOL(y) > 1L && is_operand(offset) && identical(dim(offset), dim(y))
  has_fit_path(x, y, tol) &&
    (is.null(offset) || is_case_vector(offset, nrow(x)) || is_like_y) &&
    identical(method, "qr") &&
    is_flag(singular.ok)
}

# What the columns are to explain.
lm_target <- function(y, offset) {
  y <- as_doubles(if (NCOL(y) == 1L) drop(y) else y)
  if (is.null(offset)) y else y - as_doubles(offset)
}

# The parts that lm.fit() and lm.wfit() share.
lm_parts <- function(x, y, tol, singular.ok, consumes, weights = NULL) {
  fit <- least_squares(x, y, tol, weights, consumes)
  check_singular(fit$qr, singular.ok)
  labels <- colnames(x) %||% paste0("x", seq_len(ncol(x)))
  coefficients <- unpivoted_coefficients(fit, NA)
  if (is.matrix(y)) {
    dimnames(coefficients) <- list(labels, colnames(y))
    dimnames(fit$effects) <- list(effect_names(labels, fit$qr), colnames(y))
  } else {
    coefficients <- stats::setNames(as.vector(coefficients), labels)
    names(fit$effects) <- effect_names(labels, fit$qr)
  }
  list(
    coefficients = coefficients,
    residuals = fit$residuals,
    effects = fit$effects,
    rank = fit$qr$rank,
    assign = attr(x, "assign"),
    qr = model_qr(fit$qr, x, tol, c("qr", "qraux", "pivot", "tol", "rank")),
    df.residual = nrow(x) - fit$qr$rank
  )
}

plus_offset <- function(values, offset) if (is.null(offset)) values else values + as_doubles(offset)

device_lm_fit <- function(x, y, offset, method, tol, singular.ok, ...) {
  chkDots(..., which.call = -2L)
  if (!has_lm_path(x, y, offset, method, tol, singular.ok)) {
    return(fit_on_host("lm.fit", list(x, y, offset, method, tol, singular.ok)))
  }
  linear_fit(x, y, offset, tol, singular.ok, consumes = FALSE)
}

linear_fit <- function(x, y, offset, tol, singular.ok, consumes) {
  y <- lm_target(y, offset)
  fit <- lm_parts(as_doubles(x), y, tol, singular.ok, consumes)
  base::append(fit, list(fitted.values = plus_offset(y - fit$residuals, offset)), after = 4L)
}

# The cases at these `positions` of a vector or a matrix; all of them for NULL.
cases_at <- function(x, positions) {
  if (is.null(positions)) {
    x
  } else if (is.matrix(x)) {
    x[positions, , drop = FALSE]
  } else {
    x[positions]
  }
}

# `x` with `values` for the cases at these positions.
with_cases <- function(x, positions, values) {
  if (is.matrix(x)) {
    x[positions, ] <- values
  } else {
    x[positions] <- values
  }
  x
}

device_lm_wfit <- function(x, y, w, offset, method, tol, singular.ok, ...) {
  chkDots(..., which.call = -2L)
  if (!has_lm_path(x, y, offset, method, tol, singular.ok) || !is_case_vector(w, nrow(x))) {
    return(fit_on_host("lm.wfit", list(x, y, w, offset, method, tol, singular.ok)))
  }
  weighted_linear_fit(x, y, w, offset, tol, singular.ok, consumes = FALSE)
}

weighted_linear_fit <- function(x, y, w, offset, tol, singular.ok, consumes) {
  seen <- extremes(w)
  if (seen[1L] < 0 || any(seen[3:4] > 0)) {
    stop_in_stats_words("argument", "missing or negative weights not allowed")
  }
  if (seen[2L] == 0) {
    return(fit_on_host("lm.wfit", list(x, y, w, offset)))
  }
  w <- gpu(w)
  y <- lm_target(y, offset)
  design <- as_doubles(x)
  kept <- if (seen[1L] == 0) which_values(w != 0)
  weights <- as_doubles(cases_at(w, kept))
  weighed <- cases_at(design, kept)
  if (!is.null(kept)) {
    left_out <- which_values(w == 0)
    unseen <- stored(cases_at(design, left_out))
    if (consumes) discard(design)
  }
  fit <- lm_parts(weighed, cases_at(y, kept), tol, singular.ok, consumes || !is.null(kept), weights)
  residuals <- fit$residuals / sqrt(weights)
  fitted <- cases_at(y, kept) - residuals
  if (!is.null(kept)) {
    predicted <- with_attributes(unseen %*% replace(fit$coefficients, is.na(fit$coefficients), 0))
    residuals <- with_cases(y, kept, residuals)
    residuals <- with_cases(residuals, left_out, with_attributes(cases_at(y, left_out)) - predicted)
    fitted <- with_cases(with_cases(y, kept, fitted), left_out, predicted)
  }
  c(
    fit["coefficients"],
    list(residuals = residuals, fitted.values = plus_offset(fitted, offset)),
    list(effects = fit$effects, weights = w, rank = fit$rank, assign = attr(x, "assign")),
    fit[c("qr", "df.residual")]
  )
}
