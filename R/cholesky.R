# Cholesky factors, and solves with a triangle.

# list(factor, failed_at), which is 0 or the order of the first minor that is not positive definite.
cholesky <- function(x) {
  found <- .Call(ffi_cholesky, x, nrow(x))
  if (found$failed_at > 0L && is_float(found$factor)) {
    found <- .Call(ffi_cholesky, widened(x), nrow(x))
  }
  found$factor <- with_attributes(in_precision_of(found$factor, x), dim = dim(x))
  found
}

# The `y` of r %*% y = x, or of y %*% r = x, with the `dim` of `x` alone.
solve_triangle <- function(r, x, upper = TRUE, transpose = FALSE, on_right = FALSE) {
  form <- c(upper, transpose, on_right, FALSE)
  float <- sole_precision(list(r, x))
  result <- .Call(ffi_solve_triangle, r, in_precision_of(x, float), c(NROW(x), NCOL(x)), form)
  with_attributes(in_precision_of(result, float), dim = dim(x))
}

chol.gpuarray <- function(x, pivot = FALSE, ...) {
  if (is_full_matrix(x) && is_square(x) && isFALSE(pivot) && ...length() == 0L) {
    found <- cholesky(x)
    # Any value above the diagonal that is not finite reaches it. LAPACKs differ on those.
    if (found$failed_at == 0L && all(is.finite(diagonal_of(found$factor, nrow(x))))) {
      return(.Call(ffi_like, found$factor, x))
    }
    if (found$failed_at > 0L && is_all_finite(triangle_of(x))) {
      stop_as_base(base::chol(-1), "1", found$failed_at)
    }
  }
  on_host("chol", list(x, pivot = pivot, ...))
}

# The place of the first zero on the diagonal of a square matrix, or 0.
first_zero_pivot <- function(r) base::match(0, diagonal_of(r, nrow(r)), 0L)

is_within <- function(k, most) is_one_number(k) && k >= 1 && k < most + 1

device_chol2inv <- function(x, size = NCOL(x), ...) {
  if (!is_full_matrix(x) || !is_within(size, min(dim(x))) || ...length() > 0L) {
    return(on_host("chol2inv", list(x, size = size, ...)))
  }
  factor <- corner_of(x, size, size)
  zero_at <- first_zero_pivot(factor)
  if (zero_at > 0L) {
    stop_as_base(base::chol2inv(0), "1", zero_at)
  }
  inverse <- .Call(ffi_invert_cholesky, factor, nrow(factor))
  if (is.null(inverse)) {
    identity <- in_precision_of(gpu_diag(nrow(factor)), x)
    return(matrix_product("tcrossprod", solve_triangle(factor, identity), NULL))
  }
  with_attributes(in_precision_of(inverse, x), dim = dim(factor))
}

triangular_solve <- function(name, r, x, k, upper.tri, transpose) {
  given <- c(
    list(r, x),
    if (!missing(k)) list(k = k),
    list(upper.tri = upper.tri, transpose = transpose)
  )
  if (missing(k)) {
    k <- ncol(r)
  }
  has_data <- is_full_matrix(r) && is_operand(x) && length(x) > 0L && length(dim(x)) <= 2L
  if (
    !has_data || !is_within(k, min(dim(r), NROW(x))) || !is_flag(upper.tri) || !is_flag(transpose)
  ) {
    return(on_host(name, given))
  }
  triangle <- corner_of(r, k, k)
  zero_at <- first_zero_pivot(triangle)
  if (zero_at > 0L) {
    stop_as_base(base::backsolve(base::matrix(0), 1), "1", zero_at)
  }
  float <- sole_precision(list(r, x))
  right <- in_precision_of(corner_of(x, k, NCOL(x)), float)
  result <- solve_triangle(in_precision_of(triangle, float), right, upper.tri, transpose)
  if (is.matrix(x)) result else with_attributes(result)
}

backsolve <- mask(
  "backsolve",
  "base",
  gpu_among("r", "x"),
  quote(triangular_solve("backsolve")),
  optional = "k"
)

forwardsolve <- mask(
  "forwardsolve",
  "base",
  gpu_among("l", "x"),
  quote(forward_solve()),
  optional = "k"
)

forward_solve <- function(l, ...) triangular_solve("forwardsolve", l, ...)
