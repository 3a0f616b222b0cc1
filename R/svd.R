# svd() and La.svd().
#
# Small matrices, and most on the CPU, go to LAPACK. The rest are done with symmetric eigenproblems
# and products, which takes half the time of cuSOLVER's fastest SVD.

svd <- mask("svd", "base", gpu_among("x"), quote(device_svd("svd")), c("nu", "nv", "LINPACK"))
La.svd <- mask("La.svd", "base", gpu_among("x"), quote(device_svd("La.svd")), c("nu", "nv"))

# The originals' defaults name these. A mask never evaluates them.
utils::globalVariables(c("n", "p"))

# list(d, v) of a matrix that is not wide, given `gram`, its crossprod(). `d` is plain.
#
# The eigenvectors of `gram` alone would lose digits. If the largest singular value is `top`, one of
# size `d` is wrong by a rounding of top^2 / d, and so is its share of the residual. So only those
# are kept for which that is a few roundings of the whole matrix. `x` times the other vectors is a
# narrower matrix with a smaller `top`, and is treated in the same way. `top` falls quadratically at
# first: a random tall matrix takes one round, a square one three, and the hardest about six.
right_singular <- function(x, gram) {
  eps <- rounding_unit(x)
  d <- numeric()
  kept <- list()
  basis <- NULL
  rotated <- 0
  repeat {
    found <- symmetric_eigen(gram, TRUE, largest = largest_finite(gram))
    values <- sqrt(base::pmax(as.double(host_vector(found$values)), 0))
    top <- values[1L]
    largest <- c(d, top)[1L]
    # The second bound leaves each value half of its own digits, where the matrix defines them.
    least <- if (top > 0) top * max(top / (4 * largest), eps^0.25) else 0
    count <- if (least < eps * largest) length(values) else sum(values >= least)
    vectors <- if (is.null(basis)) found$vectors else basis %*% found$vectors
    d <- c(d, values[seq_len(count)])
    kept <- c(kept, list(column_range(vectors, 0, count)))
    left <- length(values) - count
    if (left == 0L) {
      break
    }
    rotated <- rotated + left
    basis <- column_range(vectors, count, left)
    x <- x %*% column_range(found$vectors, count, left)
    gram <- crossprod(x)
  }
  v <- with_attributes(join_values(kept), dim = rep(length(d), 2L))
  if (rotated > length(d)) {
    # Each round costs some orthogonality. One Newton step gives it back.
    v <- v - v %*% (crossprod(v) - in_precision_of(diagonal_matrix(1, dim(v)), v)) / 2
  }
  list(d = cummin(d), v = v)
}

# The first `count` left vectors, which may be more than there are values; or NULL if they would
# leave too large a residual.
left_singular <- function(x, d, v, count) {
  extents <- c(nrow(x), count)
  if (d[1L] == 0) {
    return(in_precision_of(diagonal_matrix(1, extents), x))
  }
  v <- column_range(v, 0, min(count, ncol(v)))
  d <- c(d, numeric(count))[seq_len(count)]
  if (d[count] > d[1L] / 2) {
    return(x %*% (v / by_column(d, v)))
  }
  images <- x %*% v
  if (count > ncol(v)) {
    zeros <- in_precision_of(recycle_values(0, prod(extents) - length(images)), x)
    images <- with_attributes(join_values(list(images, zeros)), dim = extents)
  }
  rounding <- rounding_unit(x) * d[1L]
  is_lost <- d < 64 * rounding
  if (any(is_lost)) {
    # These columns may be zero, or lie along others. Noise, less than one rounding in all, gives
    # them directions of their own, and so keeps the QR decomposition on its fast route.
    images <- images +
      fixed_noise(images) * by_column(is_lost * rounding / sqrt(prod(extents)), images)
  }
  # The columns are orthogonal but for errors of the size of those in `x`, which this takes out.
  factors <- cholesky_qr(images) %||% thin_qr(images)
  signs <- base::ifelse(diagonal_of(factors$r, count) < 0, -1, 1)
  residual <- frobenius_norm(factors$r - diagonal_matrix(signs * d, c(count, count)))
  if (isTRUE(residual <= (200 + 2 * sqrt(nrow(x))) * rounding_unit(x) * sqrt(sum(d^2)))) {
    if (all(signs > 0)) factors$q else factors$q * by_column(signs, images)
  }
}

# These two give list(d, u, v), with NULL for a count of 0. The first may give NULL.

svd_by_eigen <- function(x, nu, nv) {
  if (nrow(x) < ncol(x)) {
    found <- svd_by_eigen(t(x), nv, nu)
    return(if (!is.null(found)) list(d = found$d, u = found$v, v = found$u))
  }
  # Converted once, and not by each product.
  working <- if (is_float(x) && !is_on_cpu()) x else gpu(x, "double")
  gram <- crossprod(working)
  # A value that is not finite, or far from 1, shows here at no cost.
  squares <- max(diagonal_of(gram, ncol(x)))
  scale <- 1
  if (!isTRUE(abs(log2(squares)) < if (is_float(working)) 40 else 600)) {
    scale <- unit_scale(largest_finite(working), working)
    working <- working * scale
    gram <- crossprod(working)
  }
  found <- right_singular(working, gram)
  u <- if (nu > 0L) left_singular(working, found$d, found$v, nu)
  if (nu == 0L || !is.null(u)) {
    list(d = gpu(found$d / scale), u = u, v = if (nv > 0L) column_range(found$v, 0, nv))
  }
}

svd_by_lapack <- function(x, nu, nv) {
  largest_finite(x) # For its error.
  count <- min(dim(x))
  is_complete <- max(nu, nv) > count
  kind <- spectral_kinds[[if (is_complete) "complete" else "thin"]]
  found <- .Call(ffi_decompose, x, kind, nu + nv > 0L, TRUE)
  v_rows <- if (is_complete) ncol(x) else count
  list(
    d = with_attributes(found[[1L]]),
    u = if (nu > 0L) {
      with_attributes(view_values(found[[2L]], as.double(nrow(x)) * nu, 1), dim = c(nrow(x), nu))
    },
    v = if (nv > 0L) {
      with_attributes(view_values(found[[3L]], c(ncol(x), nv), c(v_rows, 1)), dim = c(ncol(x), nv))
    }
  )
}

is_svd_for_lapack <- function(extents, most_vectors) {
  short <- min(extents)
  long <- max(extents)
  # LAPACK completes both bases or neither.
  width <- if (most_vectors > short) long else short
  if (as.double(long) * width <= small_orders[["svd"]]^2) {
    return(TRUE)
  }
  # On the CPU, only these shapes repay all the rounds that a hard matrix takes.
  is_slender <- long >= 100 * max(short, most_vectors) && as.double(long) * short >= 2^18
  is_on_cpu() && !is_slender && short <= 20000L # LAPACK counts 4 * short^2 in 32 bits.
}

# For a matrix with no other attribute; or NULL, if its result failed its check.
singular_triplets <- function(x, nu, nv) {
  route <- if (is_svd_for_lapack(dim(x), max(nu, nv))) svd_by_lapack else svd_by_eigen
  found <- route(x, nu, nv)
  if (!is.null(found)) lapply(found[c(TRUE, nu > 0L, nv > 0L)], in_precision_of, x)
}

# Of a matrix that is not empty, falling, as a gpuarray.
singular_values <- function(x) singular_triplets(with_attributes(x, dim = dim(x)), 0L, 0L)$d

device_svd <- function(name, x, nu, nv, LINPACK) {
  given <- mget(c("nu", "nv", "LINPACK")[!c(missing(nu), missing(nv), missing(LINPACK))])
  if (is_operand(x) && length(x) > 0L && missing(LINPACK)) {
    extents <- if (is.matrix(x)) unname(dim(x)) else c(length(x), 1L)
    check_extents(extents)
    counts <- lapply(c(given, nu = min(extents), nv = min(extents))[c("nu", "nv")], vector_count)
    found <- if (all(lengths(counts) == 1L)) {
      counts <- as.integer(base::pmin(unlist(counts), extents))
      singular_triplets(with_attributes(x, dim = extents), counts[1L], counts[2L])
    }
    if (!is.null(found)) {
      if (name == "La.svd" && counts[2L] > 0L) {
        found <- c(found[names(found) != "v"], list(vt = t(found$v)))
      }
      return(found)
    }
  }
  list_on_host(name, c(list(x), given))
}

vector_count <- function(count) if (is_one_number(count) && (count == 0 || count >= 1)) count
