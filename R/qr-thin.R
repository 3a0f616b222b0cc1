# Orthonormal bases of tall matrices, from their cross-products where that is accurate.

# list(q, r) with no labels, for a matrix with at least one column and no fewer rows. NULL if it is
# not finite, or a column's norm overflows.
thin_qr <- function(x) {
  x <- as_real_matrix(x)
  found <- if (repays_cholesky(x)) cholesky_qr(x)
  if (!is.null(found)) {
    return(found)
  }
  qr <- factor_by_reflectors(x, 0)
  if (!is.null(qr)) list(q = q_columns(qr, 1, ncol(x)), r = r_rows(qr$qr, ncol(x)))
}

# The same, or NULL where `x` is too badly conditioned or scaled for this way.
cholesky_qr <- function(x) {
  found <- cholesky_basis(as_real_matrix(x), skips_top = FALSE)
  if (!is.null(found)) list(q = matrix_product("%*%", found$basis, found$inverse), r = found$r)
}

as_real_matrix <- function(x) with_attributes(if (is.double(x)) x else x + 0, dim = unname(dim(x)))

repays_cholesky <- function(x) length(x) >= 2^18 && nrow(x) >= 8 * ncol(x)

# list(basis, inverse, r), where basis %*% inverse has orthonormal columns and, times the triangle
# `r`, gives `x`; or NULL. If it `skips_top`, that holds below the first ncol(x) rows.
#
# Each round leaves x = basis %*% r to rounding, however poor its Cholesky factor, and the basis far
# better conditioned. The error of a cross-product reaches the orthogonality through the columns'
# variance inflation factors, so a round in which those are small is the last.
cholesky_basis <- function(x, skips_top) {
  order <- ncol(x)
  limit <- if (is_float(x)) 1e25 else 1e280
  identity <- with_attributes(
    in_precision_of(diagonal_matrix(1, c(order, order)), x),
    dim = c(order, order)
  )
  r <- NULL
  for (round in 1:3) {
    # In a product's long sums the roundings of equal terms, such as an intercept's, all go one way.
    squares <- host_vector(colSums(without_float(x)^2))
    if (!isTRUE(all(squares > 1 / limit & squares < limit))) {
      return(NULL)
    }
    gram <- device_set_diag(matrix_product("crossprod", x, NULL), in_precision_of(squares, x))
    if (skips_top) {
      gram <- gram - matrix_product("crossprod", corner_of(x, order, order), NULL)
    }
    found <- cholesky(gram)
    if (found$failed_at > 0L) {
      return(NULL)
    }
    r <- if (is.null(r)) found$factor else matrix_product("%*%", found$factor, r)
    inverse <- solve_triangle(found$factor, identity, on_right = TRUE)
    inflation <- without_float(inverse)^2 * squares
    if (isTRUE(max(rowSums(inflation)) <= 3)) {
      return(list(basis = x, inverse = inverse, r = r))
    }
    if (round == 3L) {
      return(NULL)
    }
    # A product with the inverse is several times as fast as a solve. This is the square of what its
    # roundings grow to in x - basis %*% r.
    weights <- colSums(inflation)
    growth <- max(colSums(without_float(found$factor)^2 * weights) / squares)
    x <- if (isTRUE(growth <= 16)) {
      matrix_product("%*%", x, inverse)
    } else {
      solve_triangle(found$factor, x, on_right = TRUE)
    }
  }
}
