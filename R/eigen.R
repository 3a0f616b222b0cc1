# eigen().

eigen <- mask("eigen", "base", gpu_among("x"), quote(device_eigen()), optional = "symmetric")

# As in core/spectral.h.
spectral_kinds <- c(as_base = 0L, symmetric = 1L, general = 2L, thin = 3L, complete = 4L)

# Up to these orders the host's LAPACK is faster than a GPU, transfers included.
small_orders <- c(symmetric = 96L, general = 250L, svd = 128L)

# A matrix times these few columns has about its own Frobenius norm, so a decomposition can be
# checked at the cost of a few passes.
probes_for <- function(x) {
  like <- in_precision_of(recycle_values(0, 4 * nrow(x)), x)
  with_attributes(fixed_noise(like) * sqrt(3), dim = c(nrow(x), 4L))
}

# Sound results mostly show a fifth of this.
probe_tolerance <- function(x) (32 + 2 * sqrt(nrow(x))) * rounding_unit(x)

# list(values, vectors), falling, from the lower triangle of a finite matrix. If the other triangle
# is known to agree, to give the `largest` magnitude saves a pass.
symmetric_eigen <- function(x, wants_vectors, kind = "symmetric", largest = NULL) {
  order <- nrow(x)
  found <- if (order <= small_orders[["symmetric"]] || is_on_cpu()) {
    .Call(ffi_decompose, x, spectral_kinds[[kind]], wants_vectors, TRUE)
  } else if (is.null(largest)) {
    guarded_symmetric(mirrored_lower(x))
  } else {
    guarded_symmetric(x, largest)
  }
  list(
    values = in_precision_of(view_values(found[[1L]], order, -1, order - 1), x),
    vectors = if (wants_vectors) {
      vectors <- view_values(found[[2L]], c(order, order), c(1, -order), order * (order - 1))
      with_attributes(in_precision_of(vectors, x), dim = c(order, order))
    }
  )
}

mirrored_lower <- function(x) {
  with_attributes(apply_op("ifelse", compare_indices(dim(x), `>=`), x, t(x)), dim = dim(x))
}

# Where a column's squares underflow, as they may in a matrix that is graded or exactly of low rank,
# cuSOLVER's vectors are not orthogonal and it does not say so. So they are always made, which adds
# under a tenth, and checked. Noise of the size of a rounding keeps a second try far from underflow.
guarded_symmetric <- function(x, largest = largest_finite(x)) {
  scale <- unit_scale(largest, x)
  x <- x * scale
  found <- checked_symmetric(x)
  if (is.null(found) && is_float(x)) {
    x <- without_float(x)
    found <- checked_symmetric(x)
  }
  found <- found %||%
    checked_symmetric(x + (4 * abs(x) + 1 / nrow(x)) * fixed_noise(x) * rounding_unit(x)) %||%
    stop_kiln("convergence", "The eigenvectors did not converge.")
  list(found[[1L]] / scale, found[[2L]])
}

checked_symmetric <- function(x) {
  found <- .Call(ffi_decompose, x, spectral_kinds[["symmetric"]], TRUE, FALSE)
  if (is.null(found[[1L]])) {
    return(NULL)
  }
  vectors <- with_attributes(found[[2L]], dim = dim(x))
  probes <- probes_for(x)
  mixed <- vectors %*% probes
  error <- frobenius_norm(crossprod(vectors, mixed) - probes) / sqrt(nrow(x))
  if (is_float(x)) {
    # Its long sums can drift by hundreds of roundings if one value dominates.
    gap <- frobenius_norm(x %*% mixed - vectors %*% (found[[1L]] * probes))
    error <- max(error, gap / max(1, frobenius_norm(found[[1L]])))
  }
  if (isTRUE(error <= probe_tolerance(x))) found
}

# list(re, im, vectors) as LAPACK lays them out, with plain values; or NULL if cuSOLVER has none.
packed_eigen <- function(x, wants_vectors, by_lapack) {
  found <- .Call(ffi_decompose, x, spectral_kinds[["general"]], wants_vectors, by_lapack)
  if (!is.null(found[[1L]])) {
    parts <- base::matrix(host_vector(found[[1L]]), ncol = 2L)
    vectors <- if (wants_vectors) with_attributes(found[[2L]], dim = dim(x))
    list(re = parts[, 1L], im = parts[, 2L], vectors = vectors)
  }
}

# The same from cuSOLVER, and also NULL if the residual is large.
guarded_general <- function(x, largest) {
  # Not further down than is needed: balancing may yet make use of the smallest values.
  scale <- unit_scale(largest, x)
  if (scale < 1) {
    scale <- min(1, scale * 2^(if (is_float(x)) 30 else 400))
  }
  x <- x * scale
  found <- packed_eigen(x, TRUE, FALSE)
  if (is.null(found)) {
    return(NULL)
  }
  probes <- probes_for(x)
  plain <- host_vector(probes)
  stretched <- found$re * plain + found$im * plain[seq_len(nrow(x)) + sign(found$im), ]
  gap <- x %*% (found$vectors %*% probes) - found$vectors %*% in_precision_of(gpu(stretched), x)
  if (isTRUE(frobenius_norm(gap) <= 2 * probe_tolerance(x) * frobenius_norm(x))) {
    list(re = found$re / scale, im = found$im / scale, vectors = found$vectors)
  }
}

# list(values, vectors) in base R's order and type, for the matrix `like`.
unpack_eigen <- function(found, wants_vectors, like) {
  im <- found$im
  # Base R drops imaginary parts that are all of the size of rounding errors.
  is_complex <- any(abs(im) > 10 * .Machine$double.eps * abs(found$re))
  values <- if (is_complex) base::complex(real = found$re, imaginary = im) else found$re
  ranking <- base::order(Mod(values), decreasing = TRUE)
  extents <- dim(like)
  rows <- if (wants_vectors) along_side(one_based(extents[1L]), extents, 1L)
  columns <- function(places) {
    starts <- along_side((places[ranking] - 1) * extents[1L], extents, 2L)
    with_attributes(gather_values(found$vectors, rows + starts), dim = extents)
  }
  vectors <- if (wants_vectors && is_complex) {
    first <- seq_along(im) - (im < 0)
    re <- without_float(columns(first))
    # Adding zero gives a real vector's imaginary parts one sign.
    from_parts(re, widened(columns(first + (im != 0))) * by_column(sign(im)[ranking], re) + 0)
  } else if (wants_vectors) {
    in_precision_of(columns(seq_along(im)), like)
  }
  list(values = in_precision_of(gpu(values[ranking]), like), vectors = vectors)
}

# NULL if base R must answer.
eigen_on_device <- function(x, symmetric, wants_vectors) {
  order <- nrow(x)
  largest <- largest_finite(x)
  if (symmetric %||% is_symmetric(x, check.attributes = FALSE)) {
    # Above 32,000 only base R's routine has a work area that LAPACK can count.
    kind <- if (order <= small_orders[["symmetric"]] || order > 32000L) "as_base" else "symmetric"
    # Any matrix that is small enough passes for symmetric.
    return(symmetric_eigen(
      x,
      wants_vectors,
      kind,
      if (is.null(symmetric) && largest > 1e-9) largest
    ))
  }
  found <- if (order <= small_orders[["general"]] || is_on_cpu()) {
    packed_eigen(x, wants_vectors, TRUE)
  } else {
    guarded_general(x, largest) %||% if (is_float(x)) guarded_general(without_float(x), largest)
  }
  if (!is.null(found)) unpack_eigen(found, wants_vectors, x)
}

device_eigen <- function(x, symmetric, only.values = FALSE, EISPACK = FALSE) {
  given <- if (!missing(symmetric)) list(symmetric = symmetric)
  if (is_operand(x) && length(x) > 0L && is_flag(only.values) && all(vapply(given, is_flag, NA))) {
    if (NROW(x) != NCOL(x) || !is.matrix(x) && length(x) > 1L) {
      stop_in_base_words("shape", "non-square matrix in 'eigen'")
    }
    square <- with_attributes(x, dim = rep(unname(NROW(x)), 2L))
    found <- eigen_on_device(square, given$symmetric, !only.values)
    if (!is.null(found)) {
      return(if (only.values) found else structure(found, class = "eigen"))
    }
  }
  list_on_host("eigen", c(list(x), given, list(only.values = only.values)))
}
