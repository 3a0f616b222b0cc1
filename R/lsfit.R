# lsfit().

lsfit <- mask("lsfit", "stats", gpu_among("x", "y", "wt"), quote(device_lsfit()))

has_lsfit_path <- function(x, y, wt, intercept, tolerance, yname) {
  is_response(x, NROW(x)) &&
    has_fit_path(as.matrix(x), y, tolerance) &&
    (is.null(wt) || is_case_vector(wt, NROW(x))) &&
    is_flag(intercept) &&
    (is.null(yname) || is.character(yname) && length(yname) == NCOL(y))
}

device_lsfit <- function(x, y, wt, intercept, tolerance, yname) {
  given <- list(x, y, wt, intercept, tolerance, yname)
  if (!do.call(has_lsfit_path, given)) {
    return(fit_on_host("lsfit", given))
  }
  x <- as.matrix(as_doubles(x))
  y <- as.matrix(as_doubles(y))
  complete <- complete_marks(c(list(x, y), if (!is.null(wt)) list(gpu(wt))))
  kept <- if (!is.null(complete)) which_values(complete)
  weights <- if (!is.null(wt)) cases_at(widened(wt), kept)
  count <- if (is.null(kept)) nrow(x) else length(kept)
  if (count < ncol(x) + intercept || !is.null(wt) && min(weights) < 0) {
    return(fit_on_host("lsfit", given))
  }
  warn_deleted(nrow(x) - count)
  labels <- colnames(x) %||% if (ncol(x) == 1L) "X" else paste0("X", seq_len(ncol(x)))
  if (intercept) {
    x <- cbind(1, x)
    labels <- c("Intercept", labels)
  }
  yname <- yname %||% if (ncol(y) > 1L) paste0("Y", seq_len(ncol(y)))
  x <- cases_at(x, kept)
  fit <- weighted_lsfit(x, cases_at(y, kept), weights, tolerance)
  if (fit$qr$rank < ncol(x)) {
    warn_in_stats_words("'X' matrix was collinear")
  }
  # A case that was deleted is NA.
  spread <- function(values, extents) {
    values <- with_attributes(values)
    if (is.null(kept)) {
      return(values)
    }
    blank <- with_attributes(recycle_values(NA, prod(extents)), dim = extents)
    with_attributes(with_cases(blank, kept, values))
  }
  c(
    lsfit_values(fit, spread(fit$residuals, dim(y)), labels, yname),
    if (!is.null(wt)) list(wt = spread(weights, c(nrow(y), 1L))),
    list(intercept = intercept, qr = lsfit_qr(fit, x, labels, yname, tolerance))
  )
}

warn_deleted <- function(count) {
  if (count > 0L) {
    text <- ngettext(count, "%d missing value deleted", "%d missing values deleted", "R-stats")
    warn_in_stats_words(sprintf(text, count))
  }
}

weighted_lsfit <- function(x, y, weights, tolerance) {
  if (is.null(weights)) {
    return(least_squares(x, y, tolerance))
  }
  roots <- sqrt(weights)
  fit <- least_squares(x, y, tolerance, weights)
  fit$residuals <- fit$residuals / roots
  if (any(roots == 0)) {
    # Base R multiplies the columns by the coefficients in the order of the pivots.
    unseen <- which_values(roots == 0)
    errors <- cases_at(y, unseen) - cases_at(x, unseen) %*% fit$coefficients
    fit$residuals <- with_cases(fit$residuals, unseen, errors)
  }
  fit
}

lsfit_values <- function(fit, residuals, labels, yname) {
  coefficients <- fit$coefficients
  if (is.null(yname)) {
    coefficients <- stats::setNames(as.vector(coefficients), labels)
  } else {
    dimnames(coefficients) <- list(labels, yname)
    extents <- c(length(residuals) / length(yname), length(yname))
    residuals <- with_attributes(residuals, dim = extents, dimnames = list(NULL, yname))
  }
  list(coefficients = coefficients, residuals = residuals)
}

lsfit_qr <- function(fit, x, labels, yname, tolerance) {
  qr <- fit$qr
  effects <- fit$effects
  if (ncol(effects) == 1L) {
    effects <- with_attributes(effects, names = rownames(effects))
  } else {
    dimnames(effects) <- list(rownames(effects), yname)
  }
  qr$qr <- .Call(ffi_like, qr$qr, x)
  dimnames(qr$qr) <- list(if (qr$rank == ncol(x)) rownames(x), labels[qr$pivot])
  parts <- c(list(qt = effects), unclass(qr)[c("qr", "qraux", "rank", "pivot")], tol = tolerance)
  structure(parts, class = "qr")
}
