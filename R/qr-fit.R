# The least-squares solution behind every fit, with its QR decomposition.

check_fit_data <- function(values, name) {
  if (!is_all_finite(values)) {
    stop_kiln("argument", sprintf(stats_message("NA/NaN/Inf in '%s'"), name))
  }
}

roots_of <- function(weights) if (!is.null(weights)) sqrt(with_attributes(weights))

times_roots <- function(values, roots) if (is.null(roots)) values else values * roots

# list(qr, effects, coefficients) for double gpuarrays, whose rows are taken times the roots of any
# `weights`. The coefficients are a plain matrix in the order of the pivots, with 0 for aliased
# columns. It may also have the `residuals` of those rows, and a plain triangle `r`. If it
# `consumes` the caller's own `x`, that is discarded. A caller with the result of slab_equations()
# saves a pass, and with its `top` from top_rows() may not have to wait for the device at all.
solve_by_qr <- function(x, y, tol, weights = NULL, consumes = FALSE, equations = NULL) {
  x <- as_real_matrix(x)
  if (NCOL(y) == 1L && has_slab_path(x)) {
    y <- with_attributes(y)
    if (is.null(equations)) {
      equations <- slab_equations(x, y, weights)
      equations <- if (!is.null(equations) && are_safe_squares(equations$side_squares, x)) equations
    }
    if (has_mild_equations(equations, tol)) {
      return(solve_by_slabs(x, y, weights, consumes, equations))
    }
  }
  roots <- roots_of(weights)
  if (is.null(roots)) {
    return(solve_by_reflectors(x, y, tol, consumes))
  }
  weighted <- x * roots
  if (consumes) {
    discard(x)
  }
  solve_by_reflectors(weighted, y * roots, tol, consumes = TRUE)
}

solve_by_reflectors <- function(x, y, tol, consumes) {
  loses_x <- consumes && repays_cholesky(x) && !has_slab_path(x)
  qr <- factor_qr(x, tol, loses_x)
  if (is.null(qr)) {
    check_fit_data(x, "x")
    stop_kiln("argument", "The length of a column of `x` overflows.\nScale the columns first.")
  }
  if (consumes) {
    on.exit(discard(x))
  }
  check_fit_data(y, "y")
  effects <- reflect(qr, y, TRUE)
  coefficients <- base::matrix(0, ncol(qr$qr), NCOL(y))
  if (qr$rank > 0L) {
    r <- corner_of(qr$qr, qr$rank, qr$rank)
    solved <- host_vector(solve_triangle(r, corner_of(effects, qr$rank, NCOL(y))))
    if (NCOL(y) == 1L && !loses_x) {
      solved <- refined_solution(x, with_attributes(y), r, qr$pivot, as.vector(solved))
    }
    coefficients[seq_len(qr$rank), ] <- solved
  }
  list(qr = qr, effects = effects, coefficients = coefficients)
}

# The leading 26 bits of each value, so that the product of two is exact.
leading_bits <- function(values) {
  spread <- values * (2^27 + 1)
  spread - (spread - values)
}

# list(exact, rest): two parts of the products of `x` and `by`, which are given as spread(by).
split_products <- function(x, by, spread) {
  x_lead <- leading_bits(x)
  by_lead <- leading_bits(by)
  list(
    exact = x_lead * spread(by_lead),
    rest = x_lead * spread(by - by_lead) + (x - x_lead) * spread(by)
  )
}

# How many digits a badly conditioned solution keeps is a matter of luck. One correction, from
# residuals and scores with 26 more bits, leaves luck out. `solved` is in the pivots' order.
refined_solution <- function(x, y, r, pivot, solved) {
  lengths <- sqrt(host_vector(colSums(triangle_of(r)^2)))
  # An irregular vector gives about the sum of the variance inflation factors.
  inflation <- sum((lengths * host_vector(solve_triangle(r, sin(seq_along(solved)^2))))^2)
  if (!isTRUE(inflation > 2^12 && inflation < 2^90)) {
    return(solved)
  }
  kept <- pivot[seq_along(solved)]
  coefficients <- replace(numeric(ncol(x)), kept, solved)
  terms <- split_products(x, coefficients, function(by) down_rows(by, nrow(x)))
  # On this grid the sum of a row is exact.
  grid <- 2^ceiling(log2(4 * sum(abs(solved) * lengths)))
  coarse <- (terms$exact + grid) - grid
  residuals <- stored((y - rowSums(coarse)) - rowSums((terms$exact - coarse) + terms$rest))
  terms <- split_products(x, residuals, identity)
  scores <- host_vector(colSums(terms$exact) + colSums(terms$rest))[kept]
  change <- as.vector(host_vector(solve_triangle(r, solve_triangle(r, scores, transpose = TRUE))))
  if (all(is.finite(change))) solved + change else solved
}
