# solve(), real and complex.

solve.gpuarray <- function(a, b, tol = .Machine$double.eps, ...) {
  is_inverse <- missing(b)
  has_path <- is_system(a) && is_one_number(tol) && ...length() == 0L
  x <- if (has_path && (is_inverse || is_right_side(b, nrow(a)))) {
    solve_system(a, if (!is_inverse) b, tol)
  }
  if (is.null(x)) {
    return(on_host("solve", c(list(a), if (!is_inverse) list(b), list(tol = tol, ...))))
  }
  if (!is_inverse && !is.matrix(b)) {
    return(with_attributes(x, names = colnames(a)))
  }
  labels <- list(colnames(a), if (is_inverse) rownames(a) else colnames(b))
  has_labels <- sum(lengths(labels) > 0L) > (is.complex(x) && complex_labels_need_both)
  extents <- unname(c(nrow(a), length(x) / nrow(a)))
  with_attributes(x, dim = extents, dimnames = if (has_labels) labels)
}

# Some versions of R label a complex solution only if both of its sides have labels.
complex_labels_need_both <- is.null(dimnames(
  base::solve(base::matrix(1i), base::matrix(1, dimnames = list(NULL, "b")))
))

is_system <- function(a) is_number(a) && is_square(a) && length(a) > 0L

is_right_side <- function(b, order) {
  is_number(b) && length(b) > 0L && (if (is.matrix(b)) nrow(b) else length(b)) == order
}

# The solution with no attributes, or NULL where base R must answer. With no `b`, the inverse.
solve_system <- function(a, b, tol) {
  order <- nrow(a)
  float <- if (!is.complex(a) && !is.complex(b)) sole_precision(list(a, b))
  a <- .Call(ffi_gpu, a)
  if (is.complex(b)) {
    a <- as_complex_array(a)
  }
  size <- largest_sum(a, order)
  if (!is_ordinary_size(size)) {
    return(NULL)
  }
  sides <- if (!is.null(b)) with_probes(with_attributes(b), order)
  x <- NULL
  if (!is.null(float) && is_ordinary_size(size, 1e25)) {
    x <- solve_pivoted(in_precision_of(a, float), sides, order, size, max(tol, 2^-23), FALSE)
  } else if (repays_refinement(a, sides, order)) {
    x <- solve_unpivoted(without_float(a), sides, order, size, tol)
  }
  x <- x %||% solve_pivoted(without_float(a), sides, order, size, tol, TRUE)
  in_precision_of(if (is.null(b)) x else first_values(x, length(b)), float)
}

first_values <- function(x, count, from = 0) {
  if (is.complex(x)) x[from + seq_len(count)] else view_values(x, count, 1, from)
}

# The condition estimate costs several solves, one after another. Random right-hand sides, solved
# along with the user's, nearly always prove it needless. Their key is fixed.
probe_count <- 4

with_probes <- function(b, order) {
  probes <- draw("draw_uniform", probe_count * order, pi) - 0.5
  if (is.complex(b)) c(b, probes) else join_values(list(b, probes))
}

# A probe's part along any one direction is under 1e-4 with a chance of at most 3e-4. So this bound
# on the inverse's 1-norm is wrong with a chance under 1e-14.
bound_from_probes <- function(x, order) {
  solved <- first_values(x, probe_count * order, length(x) - probe_count * order)
  order * largest_of(abs(solved)) / 1e-4
}

# The `rows` of `sides`, or of the identity if that is NULL.
rows_of_sides <- function(sides, rows) {
  extents <- c(length(rows), if (is.null(sides)) length(rows) else length(sides) / length(rows))
  columns <- zero_based(extents[2L])
  if (is.null(sides)) {
    return(along_side(columns, extents, 2L) == rows - 1L)
  }
  positions <- along_side(columns * extents[1L], extents, 2L) + rows
  if (is.complex(sides)) sides[positions] else gather_values(sides, positions)
}

# For a singular system, an error if this `is_final`, and otherwise NULL.
solve_pivoted <- function(a, sides, order, size, tol, is_final) {
  lu <- factor_lu(a, order)
  one <- if (lu$is_complex) 1 + 0i else 1
  if (lu$failed_at > 0L) {
    return(if (is_final) stop_as_base(base::solve(0 * one), "1", lu$failed_at))
  }
  x <- solve_with_lu(lu, rows_of_sides(sides, lu$rows))
  bound <- if (is.null(sides)) 2 * largest_sum(x, order) else bound_from_probes(x, order)
  if (tol > 0 && !isTRUE(size * bound * tol < 1)) {
    condition <- lu_condition(lu, size)
    if (condition < tol && !is_final) {
      return(NULL)
    }
    if (condition < tol) {
      stop_as_base(base::solve(base::diag(c(one, 1e-20))), "1e-20", sprintf("%g", condition))
    }
  }
  x
}

least_unpivoted_order <- 1024L

repays_refinement <- function(a, sides, order) {
  order >= least_unpivoted_order &&
    !is.null(sides) &&
    length(sides) <= order^2 / 8 &&
    !is.complex(a) &&
    !is_on_cpu()
}

# The search for pivots takes most of a GPU's time. Factors without them are less accurate, so the
# solution is refined until it is exact for a system within 4 roundings of this one, value by value.
# NULL if that fails, or if the matrix may be near singular.
solve_unpivoted <- function(a, sides, order, size, tol, lu = factor_lu(a, order, pivots = FALSE)) {
  if (lu$failed_at > 0L) {
    return(NULL)
  }
  extents <- c(order, length(sides) / order, order)
  times <- function(left, x) real_product(left, x, extents, c(FALSE, FALSE))
  x <- solve_with_lu(lu, sides)
  magnitudes <- abs(a)
  before <- Inf
  repeat {
    residual <- sides - times(a, x)
    # Anew each time: after a tiny pivot the first `x` is huge, and would excuse any residual.
    allowed <- times(magnitudes, abs(x)) + abs(sides) + .Machine$double.xmin
    error <- largest_of(abs(residual) / pmin(allowed, .Machine$double.xmax))
    if (!isTRUE(error < before / 100 || error <= 4 * .Machine$double.eps)) {
      return(NULL)
    }
    if (error <= 4 * .Machine$double.eps) {
      return(if (size * bound_from_probes(x, order) * max(tol, .Machine$double.eps) < 1) x)
    }
    before <- error
    x <- x + solve_with_lu(lu, residual)
  }
}
