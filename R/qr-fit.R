# The least-squares solution behind every fit, with its QR decomposition.

check_fit_data <- function(values, name) {
  if (!is_all_finite(values)) {
    stop_kiln("argument", sprintf(stats_message("NA/NaN/Inf in '%s'"), name))
  }
}

times_roots <- function(values, roots) if (is.null(roots)) values else values * roots

# list(qr, effects, coefficients) for double gpuarrays, whose rows are taken times the roots of any
# `weights`. The coefficients are a plain matrix in the order of the pivots, with 0 for aliased
# columns. It may also have the `residuals` of those rows, and a plain triangle `r`.
# If it `consumes` the caller's own `x`,
# that is discarded. A caller that has the `equations` of slab_equations() saves a pass, and with
# their `top` from top_rows() may not have to wait for the device at all.
solve_by_qr <- function(x, y, tol, weights = NULL, consumes = FALSE, equations = NULL) {
  x <- as_real_matrix(x)
  roots <- if (!is.null(weights)) sqrt(with_attributes(weights))
  if (NCOL(y) == 1L && has_slab_path(x)) {
    y <- with_attributes(y)
    fit <- with_one_blas_thread({
      equations <- equations %||% slab_equations(x, y, weights)
      equations$top <- equations$top %||% top_rows(x, y, weights)
      plan <- plan_slab_fit(x, equations)
      if (!is.null(plan)) solve_by_slabs(x, times_roots(y, roots), tol, roots, consumes, plan)
    })
    if (!is.null(fit)) {
      return(fit)
    }
  }
  if (is.null(roots)) {
    return(solve_by_reflectors(x, y, tol, consumes))
  }
  weighted <- x * roots
  if (consumes) {
    discard(x)
  }
  solve_by_reflectors(weighted, y * roots, tol, consumes = TRUE)
}

# While no variance inflation factor passes this, a product gives a nearly orthonormal basis.
mild_inflation <- 2^16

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
  if (!isTRUE(inflation > mild_inflation / 16 && inflation < 2^90)) {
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

# list(x, y): the first ncol(x) rows of both, plain, times the roots of any `weights`.
top_rows <- function(x, y, weights) {
  order <- ncol(x)
  first_of <- function(values) as.vector(host_vector(view_values(values, order, 1)))
  roots <- if (is.null(weights)) 1 else sqrt(first_of(weights))
  list(x = host_vector(corner_of(x, order, order)) * roots, y = first_of(y) * roots)
}

# The `equations` with `lower`, the factor_gram() of the rows below the top. If that is not good
# enough, list(first): the factor_gram() of all rows, which leads to a basis for which it will be.
# NULL if cross-products will not do.
plan_slab_fit <- function(x, equations) {
  squares <- base::diag(equations$gram)
  if (!are_safe_squares(c(squares, equations$side_squares), x)) {
    return(NULL)
  }
  top <- equations$top$x
  lower <- factor_gram(equations$gram - base::crossprod(top), squares)
  if (is_last_round(lower)) {
    return(c(equations, list(lower = lower)))
  }
  first <- factor_gram(equations$gram, squares)
  is_mild <- !is.null(first) &&
    largest_inflation(first) <= mild_inflation &&
    can_multiply_by_inverse(first, squares)
  identity <- base::diag(ncol(x))
  if (is_mild && is_last_round(factor_gram(identity - crossprod(top %*% first$inverse), 1))) {
    list(first = first)
  }
}

# The rows below the first ncol(x) give way to a triangle, as in factor_by_cholesky(), and `y` goes
# with them. That small problem is solved on the host, and one product carries all of it back.
solve_by_slabs <- function(x, y, tol, roots, consumes, plan) {
  order <- ncol(x)
  first <- plan$first
  if (!is.null(first)) {
    x <- slab_product(x, first$inverse, roots, consumes = consumes)[[1L]]
    roots <- NULL
    consumes <- TRUE
    plan <- c(slab_equations(x, y, NULL), list(top = top_rows(x, y, NULL)))
    plan$lower <- factor_gram(plan$gram - base::crossprod(plan$top$x), 1)
  }
  inverse <- plan$lower$inverse
  top <- plan$top
  y_lower <- base::crossprod(inverse, plan$scores - base::crossprod(top$x, top$y))
  stacked <- base::rbind(top$x, plan$lower$factor)
  qr <- base::qr.default(if (is.null(first)) stacked else stacked %*% first$factor, tol)
  upper <- seq_len(order)
  effects <- base::qr.qty(qr, c(top$y, y_lower))
  coefficients <- base::matrix(0, order, 1L)
  if (qr$rank > 0L) {
    coefficients[seq_len(qr$rank)] <- base::backsolve(qr$qr, effects, qr$rank)
  }
  in_basis <- replace(numeric(order), qr$pivot, coefficients)
  sides <- c(
    inverse %*% (effects[-upper] - y_lower),
    if (is.null(first)) in_basis else first$factor %*% in_basis
  )
  square <- inverse %*% qr$qr[-upper, , drop = FALSE]
  r <- qr$qr[upper, , drop = FALSE]
  found <- slab_product(x, square, roots, r, sides, consumes)
  r[base::lower.tri(r)] <- 0
  qr$qr <- found[[1L]]
  rows <- zero_based(nrow(x))
  leading <- gather_values(effects[upper], rows + 1)
  list(
    qr = qr,
    effects = select_values(rows < order, leading, y + times_roots(found[[2L]], roots)),
    coefficients = coefficients,
    residuals = y - times_roots(found[[3L]], roots),
    r = r
  )
}
