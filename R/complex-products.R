# Complex matrix products, from real ones. `extents` and `transposed` are those of ffi_product, and
# lists of parts have no `im` for a real operand.

complex_matrix_product <- function(x, y, extents, transposed, is_self_product) {
  if (any(extents == 0)) {
    zeros <- recycle_values(0, prod(extents[1:2]))
    return(from_parts(zeros, zeros))
  }
  bare_parts <- function(value) lapply(parts_of(gpu(value)), with_attributes)
  z <- bare_parts(x)
  w <- if (is_self_product) z else bare_parts(y)
  found <- if (is_self_product) {
    self_product_of_parts(z, extents, transposed)
  } else {
    product_of_parts(z[c(TRUE, is.complex(x))], w[c(TRUE, is.complex(y))], extents, transposed)
  }
  if (!is_all_finite(found$re + found$im)) {
    if (any(vapply(c(z, w), function(part) any(is.infinite(part)), NA))) {
      found <- product_by_terms(z, w, extents, transposed)
    } else if (!is.complex(x) || !is.complex(y)) {
      found <- product_of_parts(z, w, extents, transposed) # 0 * NA counts too.
    }
  }
  from_parts(found$re, found$im)
}

real_product <- function(x, y, extents, transposed) {
  with_attributes(.Call(ffi_product, x, y, extents, transposed))
}

# Half the work, and exactly symmetric.
self_product_of_parts <- function(z, extents, transposed) {
  times <- function(x, y) real_product(x, y, extents, transposed)
  mixed <- times(z$re, z$im)
  list(
    re = times(z$re, z$re) - times(z$im, z$im),
    im = mixed + view_values(mixed, extents[1:2], c(extents[1L], 1))
  )
}

product_of_parts <- function(z, w, extents, transposed) {
  operands <- list(z, w)
  # The result has the rows of the first operand, and the columns of the second.
  side <- if (extents[1L] < extents[2L]) 1L else 2L
  by_other <- lapply(
    operands[[3L - side]],
    times_parts,
    operands[[side]],
    side,
    extents,
    transposed
  )
  if (length(by_other) == 1L) {
    return(by_other$re)
  }
  if (length(by_other$re) == 1L) {
    return(lapply(by_other, `[[`, "re"))
  }
  list(re = by_other$re$re - by_other$im$im, im = by_other$re$im + by_other$im$re)
}

# The real operand `other` times each of `parts`, which stand on that `side` of the product. Narrow
# parts are stacked, so that `other` is read once.
times_parts <- function(other, parts, side, extents, transposed) {
  times <- function(part, shape) {
    operands <- if (side == 1L) list(part, other) else list(other, part)
    real_product(operands[[1L]], operands[[2L]], shape, transposed)
  }
  if (length(parts) == 1L || extents[side] > 16 || extents[3L - side] == 1) {
    return(lapply(parts, times, extents))
  }
  stacked <- join_values(parts, if (transposed[side] == (side == 1L)) 1 else extents[3L])
  shape <- replace(extents, side, 2 * extents[side])
  both <- times(stacked, shape)
  half <- function(from) view_values(both, extents[1:2], c(1, shape[1L]), from)
  list(re = half(0), im = half(prod(extents[seq_len(side)])))
}

# A product of two complex numbers recovers infinities that the products of their parts lose. The
# terms are lazy, and take no memory.
product_by_terms <- function(z, w, extents, transposed) {
  z_strides <- if (transposed[1L]) c(extents[3L], 0, 1) else c(1, 0, extents[1L])
  w_strides <- if (transposed[2L]) c(0, 1, extents[2L]) else c(0, extents[3L], 1)
  z <- lapply(z, view_values, extents, z_strides)
  terms <- complex_product(z, lapply(w, view_values, extents, w_strides), z$re)
  lapply(terms, reduce_lanes, "sum", prod(extents[1:2]), by_row = TRUE)
}
