# The functions of a "qr" object. Either that or the right-hand side may be plain.

holds_gpu_qr <- function(qr) inherits(qr, "qr") && is.list(qr) && is_gpu(.subset2(qr, "qr"))

# Whether `qr` is real, not empty, and whole.
has_qr_path <- function(qr) {
  compact <- qr$qr
  if (!is_full_matrix(compact) || !is.double(compact)) {
    return(FALSE)
  }
  steps <- min(dim(compact))
  is_one_number(qr$rank) &&
    qr$rank %among% 0:steps &&
    is.double(qr$qraux) &&
    length(qr$qraux) >= steps &&
    is_permutation(qr$pivot, ncol(compact))
}

is_permutation <- function(x, count) {
  is.integer(x) && !is.object(x) && length(x) == count && all(seq_len(count) %among% x)
}

has_side_path <- function(qr, y) {
  has_qr_path(qr) && is_operand(y) && length(y) > 0L && (is.matrix(y) || is.null(dim(y)))
}

qr_on_host <- function(name, qr, ...) {
  result <- on_host(name, list(host(qr), ...))
  if (!is_gpu(result)) {
    return(result)
  }
  in_precision_of(result, sole_precision(list(if (is.list(qr)) qr$qr else qr, ...)))
}

check_rows <- function(qr, y) {
  if (NROW(y) != nrow(qr$qr)) {
    stop_in_base_words("shape", "'qr' and 'y' must have the same number of rows")
  }
}

# Q %*% y or t(Q) %*% y, with the `dim` of `y` alone, for the Q of the first `count` reflectors.
reflect <- function(qr, y, transposed, count = qr$rank, is_upper = FALSE) {
  float <- if (is_float(qr$qr) || is_float(y)) sole_precision(list(qr$qr, y))
  extents <- c(NROW(y), NCOL(y))
  count <- min(count, extents[1L] - 1L)
  values <- if (count > 0) {
    form <- c(!is_lapack(qr), transposed, is_upper)
    side <- if (is.null(float)) y else in_precision_of(if (is.double(y)) y else gpu(y) + 0, float)
    .Call(ffi_reflect, qr$qr, qr$qraux[seq_len(count)], side, extents, form)
  } else {
    widened(y) * 1
  }
  with_attributes(in_precision_of(values, float), dim = dim(y))
}

# The first `columns` of Q %*% diag(scales).
q_columns <- function(qr, scales, columns) {
  diagonal <- diagonal_matrix(as.double(scales), unname(c(nrow(qr$qr), columns)))
  reflect(qr, in_precision_of(diagonal, qr$qr), FALSE, is_upper = TRUE)
}

r_rows <- function(compact, rows) triangle_of(corner_of(compact, rows, ncol(compact)))

device_qr_q <- function(qr, complete, Dvec) {
  if (!has_qr_path(qr) || !is_flag(complete)) {
    return(
      if (missing(Dvec)) {
        qr_on_host("qr.Q", qr, complete)
      } else {
        qr_on_host("qr.Q", qr, complete, Dvec)
      }
    )
  }
  extents <- dim(qr$qr)
  columns <- if (complete) extents[1L] else min(extents)
  if (missing(Dvec)) {
    return(q_columns(qr, 1, columns))
  }
  if (!is_operand(Dvec) || length(Dvec) < min(extents) || !is_all_finite(Dvec)) {
    return(qr_on_host("qr.Q", qr, complete, Dvec))
  }
  q_columns(qr, widened(Dvec), columns)
}

device_qr_r <- function(qr, complete) {
  if (!has_qr_path(qr) || !is_flag(complete)) {
    return(qr_on_host("qr.R", qr, complete))
  }
  compact <- qr$qr
  if (complete) {
    return(.Call(ffi_like, triangle_of(compact), compact))
  }
  rows <- min(dim(compact))
  labels <- dimnames(compact)
  if (!is.null(labels[[1L]])) {
    labels[[1L]] <- labels[[1L]][seq_len(rows)]
  }
  extents <- structure(c(rows, ncol(compact)), names = names(dim(compact)))
  with_attributes(r_rows(compact, rows), dim = extents, dimnames = labels)
}

device_qr_x <- function(qr, complete, given = list()) {
  columns <- if (has_qr_path(qr) && is_flag(complete)) {
    extents <- unname(dim(qr$qr))
    as_one_count(c(given, if (complete) extents[1L] else min(extents))[[1L]])
  }
  if (is.null(columns) || columns == 0) {
    return(do.call(qr_on_host, c(list("qr.X", qr, complete), given)))
  }
  is_pivoted <- base::is.unsorted(qr$pivot)
  if (is_pivoted && columns < extents[2L]) {
    stop_in_base_words("argument", "need larger value of 'ncol' as pivoting occurred")
  }
  r <- device_qr_r(qr, TRUE)
  if (columns < extents[2L]) {
    r <- r[, seq_len(columns), drop = FALSE]
  } else if (columns > extents[2L]) {
    added <- diagonal_matrix(TRUE, c(extents[1L], columns))[, (extents[2L] + 1):columns]
    r <- with_attributes(join_values(list(r, added)), dim = c(extents[1L], columns))
  }
  x <- .Call(ffi_like, reflect(qr, r, FALSE, is_upper = TRUE), r)
  if (!is_pivoted) {
    return(x)
  }
  places <- c(base::order(qr$pivot), seq_len(columns)[-seq_len(extents[2L])])
  ordered <- x[, places, drop = FALSE]
  dimnames(x) <- dimnames(ordered)
  .Call(ffi_like, ordered, x)
}

device_qr_product <- function(name, qr, y) {
  if (!has_side_path(qr, y)) {
    return(qr_on_host(name, qr, y))
  }
  if (!is_lapack(qr)) {
    check_rows(qr, y)
    check_finite(y, 5L)
  } else if (NROW(y) != nrow(qr$qr)) {
    text <- base_message("right-hand side should have %d not %d rows")
    stop_kiln("shape", sprintf(text, nrow(qr$qr), NROW(y)))
  } else if (!is.matrix(y)) {
    y <- as.matrix.gpuarray(y)
  }
  .Call(ffi_like, reflect(qr, y, name == "qr.qty"), y)
}

# qr.fitted() and qr.resid(): `y` within the span of the first `k` columns, or what is left of it.
device_qr_projection <- function(name, qr, y, k = qr$rank) {
  if (!has_side_path(qr, y) || !is_one_number(k) || k < 0) {
    return(if (name == "qr.resid") qr_on_host(name, qr, y) else qr_on_host(name, qr, y, k))
  }
  if (is_lapack(qr)) {
    stop_in_base_words("argument", "not supported for LAPACK QR")
  }
  k <- trunc(k)
  if (k > qr$rank) {
    stop_in_base_words("argument", "'k' is too large")
  }
  if (name == "qr.resid" && k == 0) {
    return(gpu(y))
  }
  check_rows(qr, y)
  check_finite(y, 5L)
  .Call(ffi_like, from_effects(qr, reflect(qr, y, TRUE, k), k, name == "qr.fitted"), y)
}

# What the first `k` effects stand for if it `is_fitted`, and otherwise what the rest do.
from_effects <- function(qr, effects, k, is_fitted) {
  if (k > 0) {
    # With no columns base R's fitted values are `y` too.
    row <- along_side(zero_based(NROW(effects)), c(NROW(effects), NCOL(effects)), 1L)
    kept <- apply_op("ifelse", if (is_fitted) row < k else row >= k, effects, 0)
    effects <- with_attributes(in_precision_of(kept, effects), dim = dim(effects))
  }
  reflect(qr, effects, FALSE, k)
}

device_qr_coef <- function(qr, y) {
  if (!has_side_path(qr, y) || qr$rank == 0L) {
    return(qr_on_host("qr.coef", qr, y))
  }
  check_rows(qr, y)
  rank <- qr$rank
  extents <- unname(c(ncol(qr$qr), NCOL(y)))
  r <- corner_of(qr$qr, rank, rank)
  zeros <- base::which(diagonal_of(r, rank) == 0)
  if (length(zeros) > 0L && is_lapack(qr)) {
    text <- base_message("error code %d from Lapack routine '%s'")
    stop_kiln("singular", sprintf(text, zeros[1L], "dtrtrs"))
  } else if (length(zeros) > 0L) {
    stop_in_base_words("singular", "exact singularity in 'qr.coef'")
  }
  values <- solve_triangle(r, corner_of(reflect(qr, y, TRUE), rank, extents[2L]))
  places <- base::match(seq_len(extents[1L]), qr$pivot[seq_len(rank)])
  if (!identical(places, seq_len(extents[1L]))) {
    values <- values[places, , drop = FALSE]
  }
  labels <- colnames(qr$qr)[base::match(seq_len(extents[1L]), qr$pivot)]
  if (!is.matrix(y)) {
    return(with_attributes(values, names = labels))
  }
  with_attributes(values, dim = extents, dimnames = dense_labels(list(labels, colnames(y))))
}

qr.solve <- mask(
  "qr.solve",
  "base",
  quote(is_gpu(a) || holds_gpu_qr(a) || !missing(b) && is_gpu(b)),
  quote(device_qr_solve()),
  optional = "b"
)

device_qr_solve <- function(a, b, tol) {
  if (!inherits(a, "qr")) {
    a <- if (is_operand(a)) {
      qr.gpuarray(gpu(a), tol)
    } else {
      as_own_conditions(qr(host_vector(a), tol = tol))
    }
  }
  if (isS4(a) || !has_qr_path(a)) {
    return(if (missing(b)) qr_on_host("qr.solve", a) else qr_on_host("qr.solve", a, b))
  }
  extents <- dim(a$qr)
  if (a$rank != min(extents)) {
    stop_in_base_words(
      "singular",
      "singular matrix 'a' in solve"
    )
  }
  if (missing(b)) {
    if (extents[1L] != extents[2L]) {
      stop_in_base_words("shape", "only square matrices can be inverted")
    }
    b <- in_precision_of(diagonal_matrix(1, extents), a$qr)
  }
  x <- device_qr_coef(a, b)
  if (length(x) == 0L) x else .Call(ffi_like, apply_op("ifelse", is.na(x), 0, x), x)
}

# Matrix makes these names generic. The class stays base R's, so each method looks for a gpuarray.
setOldClass("qr")

# The default of qr.X()'s `ncol` names this. No method evaluates that.
utils::globalVariables("R")

local({
  one_sided <- quote(holds_gpu_qr(qr))
  two_sided <- quote(holds_gpu_qr(qr) || is_gpu(y))
  # The test for the device, the call there, and base R's call.
  methods <- list(
    qr.Q = c(
      one_sided,
      quote(device_qr_q(qr, complete, Dvec)),
      quote(base::qr.Q(qr, complete, Dvec))
    ),
    qr.R = c(one_sided, quote(device_qr_r(qr, complete)), quote(base::qr.R(qr, complete))),
    qr.X = c(
      one_sided,
      quote(device_qr_x(qr, complete, if (!missing(ncol)) list(ncol))),
      quote(if (missing(ncol)) base::qr.X(qr, complete) else base::qr.X(qr, complete, ncol))
    ),
    qr.coef = c(two_sided, quote(device_qr_coef(qr, y)), quote(base::qr.coef(qr, y))),
    qr.qy = c(two_sided, quote(device_qr_product("qr.qy", qr, y)), quote(base::qr.qy(qr, y))),
    qr.qty = c(two_sided, quote(device_qr_product("qr.qty", qr, y)), quote(base::qr.qty(qr, y))),
    qr.resid = c(
      two_sided,
      quote(device_qr_projection("qr.resid", qr, y)),
      quote(base::qr.resid(qr, y))
    ),
    qr.fitted = c(
      two_sided,
      quote(device_qr_projection("qr.fitted", qr, y, k)),
      quote(base::qr.fitted(qr, y, k))
    )
  )
  for (name in names(methods)) {
    setGeneric(name, where = topenv())
    parts <- methods[[name]]
    body <- bquote(
      if (.(parts[[1L]])) {
        .(parts[[2L]])
      } else {
        withCallingHandlers(.(parts[[3L]]), condition = blame_mask)
      }
    )
    method <- as.function(c(formals(getGeneric(name, where = topenv())), body), envir = topenv())
    setMethod(name, "qr", method, where = topenv())
  }
})
