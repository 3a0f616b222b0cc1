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

# list(factor, inverse, inflation) for the cross-product of columns with these sums of `squares`; or
# NULL. The row sums of `inflation` are the columns' variance inflation factors.
factor_gram <- function(gram, squares) {
  found <- cholesky(gram)
  if (found$failed_at > 0L) {
    return(NULL)
  }
  identity <- in_precision_of(diagonal_matrix(1, dim(gram)), gram)
  identity <- with_attributes(identity, dim = dim(gram))
  inverse <- solve_triangle(found$factor, identity, on_right = TRUE)
  list(factor = found$factor, inverse = inverse, inflation = without_float(inverse)^2 * squares)
}

largest_inflation <- function(found) {
  largest <- largest_of(rowSums(found$inflation))
  if (is.na(largest)) Inf else largest
}

# Up to this, one Cholesky factor gives a basis that is orthonormal to rounding.
orthogonal_inflation <- 3

# A product with the inverse is several times as fast as a solve. `growth` is the square of what its
# roundings grow to in x - basis %*% r.
can_multiply_by_inverse <- function(found, squares) {
  weights <- colSums(without_float(found$inverse)^2 * squares)
  growth <- max(colSums(without_float(found$factor)^2 * weights) / squares)
  isTRUE(growth <= 16)
}

# Whether sums of squares of columns of `x` are far from overflow and underflow.
are_safe_squares <- function(squares, x) {
  limit <- if (is_float(x)) 1e25 else 1e280
  isTRUE(all(squares > 1 / limit & squares < limit))
}

# list(basis, inverse, r, is_new), where basis %*% inverse has orthonormal columns and, times the
# triangle `r`, gives `x`; or NULL. If it `skips_top`, that holds below the first ncol(x) rows.
# Unless the basis `is_new`, it is `x`.
#
# Each round leaves x = basis %*% r to rounding, however poor its Cholesky factor, and the basis far
# better conditioned. The error of a cross-product reaches the orthogonality through the columns'
# variance inflation factors, so a round in which those are small is the last.
cholesky_basis <- function(x, skips_top) {
  order <- ncol(x)
  r <- NULL
  for (round in 1:3) {
    # In a product's long sums the roundings of equal terms, such as an intercept's, all go one way.
    squares <- host_vector(colSums(without_float(x)^2))
    if (!are_safe_squares(squares, x)) {
      break
    }
    gram <- device_set_diag(matrix_product("crossprod", x, NULL), in_precision_of(squares, x))
    if (skips_top) {
      gram <- gram - matrix_product("crossprod", corner_of(x, order, order), NULL)
    }
    found <- factor_gram(gram, squares)
    if (is.null(found)) {
      break
    }
    r <- if (is.null(r)) found$factor else matrix_product("%*%", found$factor, r)
    if (largest_inflation(found) <= orthogonal_inflation) {
      return(list(basis = x, inverse = found$inverse, r = r, is_new = round > 1L))
    }
    if (round == 3L) {
      break
    }
    basis <- if (can_multiply_by_inverse(found, squares)) {
      matrix_product("%*%", x, found$inverse)
    } else {
      solve_triangle(found$factor, x, on_right = TRUE)
    }
    if (round > 1L) {
      discard(x)
    }
    x <- basis
  }
  if (round > 1L) {
    discard(x)
  }
  NULL
}
