# LU factors, and what is read from them: the condition number and the determinant.

# A complex array's parts side by side, as LAPACK and cuSOLVER take them.
as_pairs <- function(z) join_values(lapply(parts_of(z), with_attributes), length(z))

from_pairs <- function(pairs) {
  count <- length(pairs) / 2
  from_parts(view_values(pairs, count, 2), view_values(pairs, count, 2, 1))
}

# list(factors, failed_at, rows, is_odd, is_complex) of a finite matrix: a[rows, ] is L %*% U.
factor_lu <- function(a, order, pivots = TRUE) {
  lu <- .Call(ffi_factor_lu, if (is.complex(a)) as_pairs(a) else a, order, pivots)
  lu$is_complex <- is.complex(a)
  lu
}

# Solves with L %*% U or its conjugate transpose, in the precision of the factors. The result has
# no attributes.
solve_with_lu <- function(lu, b, transpose = FALSE) {
  extents <- c(length(lu$rows), as.integer(length(b) / length(lu$rows)))
  x <- if (lu$is_complex) as_pairs(b) else .Call(ffi_with_precision, b, is_float(lu$factors))
  x <- .Call(ffi_solve_triangle, lu$factors, x, extents, c(transpose, transpose, FALSE, TRUE))
  if (lu$is_complex) from_pairs(x) else with_attributes(x)
}

# A lower bound, nearly always close, on the 1-norm of the matrix that `times(x, transpose)`
# applies. This is Higham's algorithm (ACM TOMS 14, 1988), so that the figure is LAPACK's.
estimate_norm <- function(times, order) {
  v <- times(rep(1 / order, order), FALSE)
  if (order == 1L) {
    return(abs(v))
  }
  signs <- at <- NULL
  for (step in 1:4) {
    before <- signs
    signs <- base::ifelse(v == 0, 1, v / abs(v))
    if (anyNA(signs) || identical(signs, before)) {
      break
    }
    slopes <- times(signs, TRUE)
    if (!all(is.finite(slopes))) {
      return(Inf)
    }
    steepest <- base::which.max(abs(slopes))
    if (!is.null(at) && identical(slopes[at], abs(slopes[steepest]))) {
      break
    }
    at <- steepest
    estimate <- sum(abs(v))
    v <- times(replace(numeric(order), at, 1), FALSE)
    if (!isTRUE(sum(abs(v)) > estimate)) {
      break
    }
  }
  zigzag <- rep_len(c(1, -1), order) * seq(1, 2, length.out = order)
  max(sum(abs(v)), 2 * sum(abs(times(zigzag, FALSE))) / (3 * order))
}

# `solve(b, transpose)` solves with a matrix whose 1-norm, or else whose norm `by_row`, is `size`.
reciprocal_condition <- function(solve, order, size, by_row = FALSE) {
  scale <- min(1, 2^round(log2(size))) # Then a solve overflows only if the condition number does.
  times <- function(x, transpose) as.vector(host_vector(solve(x * scale, transpose != by_row)))
  condition <- estimate_norm(times, order) * (size / scale)
  if (is.na(condition)) 0 else 1 / condition
}

lu_condition <- function(lu, size, by_row = FALSE) {
  solve <- function(b, transpose) solve_with_lu(lu, b, transpose)
  reciprocal_condition(solve, length(lu$rows), size, by_row)
}

# Near the ends of a type's range, and beyond them, the outcome depends on the version of LAPACK.
is_ordinary_size <- function(size, limit = 1e290) {
  isTRUE(size == 0 || size > 1 / limit && size < limit)
}

device_rcond <- function(x, norm, triangular = FALSE, ...) {
  kind <- chosen_from(norm, c("O", "I", "1"))
  has_path <- is_full_matrix(x) && !is.null(kind) && is_flag(triangular) && ...length() == 0L
  found <- if (has_path) matrix_condition(without_float(x), kind == "I", triangular)
  found %||% on_host("rcond", list(x, norm, triangular = triangular, ...), stays = FALSE)
}

matrix_condition <- function(x, by_row, triangular) {
  if (!is_square(x)) {
    if (!is_all_finite(x)) {
      return(NULL)
    }
    # S4 dispatch would take the class from an error in its argument.
    qr <- qr(if (nrow(x) < ncol(x)) t(x) else x)
    return(matrix_condition(qr.R(qr), by_row, FALSE))
  }
  size <- largest_sum(if (triangular) triangle_of(x) else x, nrow(x), by_row)
  if (!is_ordinary_size(size)) {
    return(NULL)
  }
  if (triangular) {
    solve <- function(b, transpose) solve_triangle(x, b, transpose = transpose)
    return(if (first_zero_pivot(x) > 0L) 0 else reciprocal_condition(solve, nrow(x), size, by_row))
  }
  lu <- factor_lu(x, nrow(x))
  if (lu$failed_at > 0L) 0 else lu_condition(lu, size, by_row)
}

determinant.gpuarray <- function(x, logarithm = TRUE, ...) {
  has_path <- is_full_matrix(x) && is_square(x) && is_flag(logarithm) && is_all_finite(x)
  if (has_path) {
    lu <- factor_lu(widened(x), nrow(x))
    pivots <- if (lu$failed_at > 0L) 0 else diagonal_of(lu$factors, nrow(x))
  }
  if (!has_path || !all(is.finite(pivots))) {
    return(on_host("determinant", list(x, logarithm, ...), stays = FALSE))
  }
  modulus <- if (logarithm) sum(log(abs(pivots))) else prod(abs(pivots))
  is_negative <- lu$failed_at == 0L && (sum(pivots < 0) + lu$is_odd) %% 2L == 1L
  sign <- if (is_negative) -1L else 1L
  structure(list(modulus = structure(modulus, logarithm = logarithm), sign = sign), class = "det")
}
