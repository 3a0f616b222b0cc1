# qr(). Here a `tol` of NULL asks for LAPACK's pivots and compact form, and a factorisation is NULL
# if the norm of a column is not finite.

qr.gpuarray <- function(x, tol = 1e-07, LAPACK = FALSE, ...) {
  if (!is.matrix(x) && is_operand(x)) {
    x <- as.matrix.gpuarray(x)
  }
  if (is_full_matrix(x) && is_flag(LAPACK) && is_one_number(tol) && is.finite(tol)) {
    qr <- factor_qr(as_real_matrix(x), if (!LAPACK) tol)
    if (!is.null(qr)) {
      return(labelled_qr(qr, x))
    }
    if (!LAPACK) check_finite(x, 1L)
  }
  qr <- on_host("qr", list(x, tol = tol, LAPACK = LAPACK), stays = FALSE)
  qr$qr <- in_precision_of(gpu(qr$qr), x)
  qr
}

# Base R's error for the argument in this `place` of a call of LINPACK.
check_finite <- function(x, place) {
  if (!is_all_finite(x)) {
    text <- base_message("NA/NaN/Inf in foreign function call (arg %d)")
    stop_kiln("argument", sprintf(text, place))
  }
}

is_lapack <- function(qr) isTRUE(attr(qr, "useLAPACK"))

labelled_qr <- function(qr, x) {
  kept <- attributes(x)
  kept$class <- NULL
  if (is_lapack(qr) && is.double(x)) {
    kept <- c(list(dim = unname(dim(x))), kept[names(kept) == "dimnames"])
  }
  if (!is.null(kept$dimnames[[2L]])) {
    kept$dimnames[[2L]] <- kept$dimnames[[2L]][qr$pivot]
  }
  if (length(kept) > 1L || !is.null(names(kept$dim))) {
    qr$qr <- .Call(ffi_with_attributes, qr$qr, kept)
  }
  qr
}

# If it `consumes` the caller's own `x`, that may be discarded, unless the result is NULL.
factor_qr <- function(x, tol, consumes = FALSE) {
  # On the CPU dgeqp3 gets `x` itself, and so breaks ties between norms as it does for base R.
  is_tall <- repays_cholesky(x) && (!is.null(tol) || !is_on_cpu())
  (if (is_tall) factor_by_cholesky(x, tol, consumes)) %||% factor_by_reflectors(x, tol)
}

# The CPU pivots at full speed. A GPU does so only where launches take most of the time anyway.
factor_by_reflectors <- function(x, tol) {
  is_direct <- length(x) <= 2^15 ||
    nrow(x) <= 32L ||
    is_on_cpu() ||
    is.null(tol) && nrow(x) <= 2 * ncol(x)
  if (is_direct) factor_once(x, tol) else factor_then_pivot(x, tol)
}

factor_once <- function(x, tol, pivots = TRUE) {
  extents <- dim(x)
  columns <- extents[2L]
  found <- .Call(ffi_factor_qr, x, extents, tol, pivots)
  summary <- found[[2L]]
  if (summary[2 * columns + 1] < 0) {
    return(NULL)
  }
  qr <- list(
    qr = with_attributes(in_precision_of(found[[1L]], x), dim = extents),
    rank = as.integer(summary[2 * columns + 1]),
    qraux = summary[seq_len(if (is.null(tol)) min(extents) else columns)],
    pivot = as.integer(summary[as.double(columns) + seq_len(columns)])
  )
  attributes(qr) <- list(names = names(qr), useLAPACK = if (is.null(tol)) TRUE, class = "qr")
  qr
}

# Rotating the rows below the first ncol(x) changes neither R nor the pivots, and only rotates those
# rows of the reflectors. So the first rows are factored on top of a triangle for the rest.
factor_by_cholesky <- function(x, tol, consumes = FALSE) {
  order <- ncol(x)
  rest <- cholesky_basis(x, skips_top = TRUE)
  if (is.null(rest)) {
    return(NULL)
  }
  stacked <- join_values(list(corner_of(x, order, order), rest$r), order)
  qr <- factor_by_reflectors(with_attributes(stacked, dim = c(2L * order, order)), tol)
  below <- with_attributes(
    view_values(qr$qr, c(order, order), c(1, 2 * order), order),
    dim = dim(rest$r)
  )
  square <- matrix_product("%*%", rest$inverse, below)
  if (rest$is_new) {
    on.exit(discard(rest$basis))
    if (consumes) discard(x)
  }
  top <- corner_of(qr$qr, order, order)
  compact <- if (has_slab_path(rest$basis)) {
    slab_product(rest$basis, square, top = top, consumes = rest$is_new)[[1L]]
  } else {
    .Call(ffi_multiply_below, rest$basis, square, top, order)
  }
  qr$qr <- with_attributes(in_precision_of(compact, x), dim = dim(x))
  qr
}

# Pivots are rarely needed. If they are, those of a tall matrix are those of its triangle.
factor_then_pivot <- function(x, tol) {
  sizes <- host_vector(colMeans(abs(without_float(x))))
  if (!all(is.finite(sizes))) {
    return(NULL)
  }
  qr <- factor_unpivoted(x, tol, sizes)
  if (is.null(qr) || !is.null(tol) && !has_negligible(qr$qr, tol, sizes)) {
    return(qr)
  }
  if (nrow(x) <= 2 * ncol(x)) {
    return(factor_once(x, tol))
  }
  small <- factor_once(r_rows(qr$qr, ncol(x)), tol)
  if (!is.null(small) && base::is.unsorted(small$pivot)) {
    qr <- factor_unpivoted(x[, small$pivot], tol, sizes[small$pivot])
  }
  if (!is.null(small) && !is.null(qr)) replace(qr, c("rank", "pivot"), small[c("rank", "pivot")])
}

# Powers of two that bring columns of these `sizes` near to 1.
column_scales <- function(sizes) {
  2^-base::pmin(base::pmax(round(log2(sizes)), -1022), 1022)
}

# cuSOLVER's squares must stay in range, and it takes a pivot of -0 for negative.
factor_unpivoted <- function(x, tol, sizes) {
  limit <- if (is_float(x)) 1e5 else 1e50
  if (all(sizes == 0 | sizes > 1 / limit & sizes < limit)) {
    return(factor_once(x + 0, tol, pivots = FALSE))
  }
  scales <- column_scales(sizes)
  by_column <- along_side(scales, dim(x), 2L)
  qr <- factor_once(in_precision_of(without_float(x) * by_column + 0, x), tol, pivots = FALSE)
  compact <- without_float(qr$qr) / apply_op("ifelse", compare_indices(dim(x), `<=`), by_column, 1)
  qr$qr <- in_precision_of(compact, x)
  if (!is.null(tol)) {
    has_no_reflector <- seq_along(scales) >= nrow(x)
    qr$qraux[has_no_reflector] <- (qr$qraux / scales)[has_no_reflector]
  }
  if (is_all_finite(qr$qr)) qr
}

has_negligible <- function(compact, tol, sizes) {
  order <- min(dim(compact))
  scales <- column_scales(sizes[seq_len(order)])
  r <- without_float(triangle_of(corner_of(compact, order, order))) *
    along_side(scales, c(order, order), 2L)
  norms <- sqrt(host_vector(colSums(r^2)))
  !isTRUE(all(abs(diagonal_of(r, order)) >= tol * replace(norms, norms == 0, 1)))
}
