# Least squares and LINPACK's decomposition for a tall, narrow matrix, from its cross-products.

# While no variance inflation factor passes this, a product gives a nearly orthonormal basis.
mild_inflation <- 2^16

# Whether solve_by_slabs() is accurate with these `equations`, and no column is negligible.
has_mild_equations <- function(equations, tol) {
  inflation <- max(equations$inflation %||% Inf)
  isTRUE(inflation <= min(mild_inflation, 0.5 / tol^2)) &&
    (inflation <= orthogonal_inflation || can_multiply_by_inverse(equations, equations$squares))
}

# list(x, y): the first ncol(x) rows of both, plain, times the roots of any `weights`.
top_rows <- function(x, y, weights) {
  order <- ncol(x)
  first_of <- function(values) as.vector(host_vector(view_values(values, order, 1)))
  roots <- if (is.null(weights)) 1 else sqrt(first_of(weights))
  list(x = host_vector(corner_of(x, order, order)) * roots, y = first_of(y) * roots)
}

# As solve_by_qr(). The host finds the first rows of the reflectors, and one product the others.
solve_by_slabs <- function(x, y, weights, consumes, equations) {
  order <- ncol(x)
  roots <- roots_of(weights)
  triangle <- equations$factor
  coefficients <- equations$solution
  weighted_y <- times_roots(y, roots)
  own <- if (!is.null(roots)) list(roots, weighted_y)
  on.exit(lapply(own, discard))
  if (max(equations$inflation) <= orthogonal_inflation) {
    top <- equations$top %||% top_rows(x, y, weights)
  } else {
    x <- slab_product(x, equations$inverse, roots, consumes = consumes)[[1L]]
    roots <- NULL
    consumes <- TRUE
    equations <- slab_equations(x, weighted_y, NULL)
    top <- top_rows(x, weighted_y, NULL)
    coefficients <- base::backsolve(triangle, equations$solution)
    triangle <- equations$factor %*% triangle
  }
  small <- .Call(ffi_reconstruct_reflectors, equations, top$x, top$y, triangle)
  found <- slab_product(x, small$square, roots, small$top, equations$solution, consumes)
  own <- c(own, found[-1L])
  rows <- zero_based(nrow(x))
  leading <- gather_values(small$effects, rows + 1)
  qr <- list(qr = found[[1L]], rank = order, qraux = small$qraux, pivot = seq_len(order))
  list(
    qr = structure(qr, class = "qr"),
    effects = select_values(rows < order, leading, weighted_y + times_roots(found[[2L]], roots)),
    coefficients = base::matrix(coefficients),
    residuals = weighted_y - times_roots(found[[3L]], roots),
    r = small$r
  )
}
