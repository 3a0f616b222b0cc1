# Hard spectra, and the backward errors of eigen() and svd().

with_spectrum <- function(rows, columns, values) {
  count <- min(rows, columns)
  right <- rep_len(values, count) * t(orthonormal_columns(columns, count))
  orthonormal_columns(rows, count) %*% right
}

spectral_matrices <- function(rows, columns = rows, scales = c(1e-300, 1e-150, 1e150, 1e300)) {
  count <- min(rows, columns)
  random <- random_matrix(rows, columns)
  scaled <- lapply(scales, `*`, random)
  c(
    hard_matrices(rows, columns),
    structure(scaled, names = sprintf("times_%g", scales)),
    list(
      zero = 0 * random,
      constant = 0 * random + 0.1,
      rank_one = random[, 1L] %o% random[1L, ],
      identity = base::diag(1, rows, columns),
      diagonal = base::diag(stats::rnorm(count), rows, columns),
      duplicated = random[, ceiling(seq_len(columns) / 2), drop = FALSE],
      off_centre = random + 100,
      clustered = with_spectrum(rows, columns, c(1, 1 + 1e-14, 1e-3)),
      # Just inside the bounds at which svd() changes its method.
      first_bound = with_spectrum(rows, columns, c(1, 0.51)),
      second_bound = with_spectrum(rows, columns, c(1, rep(0.26, count))),
      third_bound = with_spectrum(rows, columns, c(1, rep(c(0.24, 0.015), count)))
    )
  )
}

mirrored <- function(x) {
  x[base::upper.tri(x)] <- t(x)[base::upper.tri(x)]
  x
}

relative_size <- function(residual, x) size_of(residual) / max(size_of(x), .Machine$double.xmin)

loss_of_orthogonality <- function(q) {
  size_of(base::crossprod(q) - base::diag(ncol(q))) / sqrt(ncol(q))
}

svd_errors <- function(x, found) {
  some <- seq_along(found$d)
  rebuilt <- found$u[, some, drop = FALSE] %*% (found$d * t(found$v[, some, drop = FALSE]))
  c(
    residual = relative_size(x - rebuilt, x),
    left = loss_of_orthogonality(found$u),
    right = loss_of_orthogonality(found$v)
  )
}

eigen_errors <- function(x, found) {
  vectors <- found$vectors
  c(
    residual = relative_size(x %*% vectors - vectors * rep(found$values, each = nrow(x)), x),
    vectors = if (identical(x, t(x))) {
      loss_of_orthogonality(vectors)
    } else {
      max(abs(base::colSums(Mod(vectors)^2) - 1))
    }
  )
}

# `f` is judged by `errors` against base R, whose errors in float32 would be as many roundings.
expect_stable <- function(f, errors, x, name, type = "double", ...) {
  on_device <- gpu(x, type)
  x <- host(on_device)
  eps <- if (type == "double") .Machine$double.eps else float_eps
  got <- errors(x, host(get(f)(on_device, ...)))
  want <- errors(x, get(f, baseenv())(x, ...)) * (eps / .Machine$double.eps)
  labels <- sprintf("%s %s %s %dx%d %s", f, names(got), name, nrow(x), ncol(x), type)
  for (i in seq_along(got)) {
    expect_backward_error(got[[i]], want[[i]], labels[i], eps)
  }
}

# Those of spectral_matrices() that float32 can hold.
float_matrices <- function(rows, columns = rows) {
  cases <- spectral_matrices(rows, columns, c(1e-30, 1e30))
  cases[names(cases) != "scaled"]
}
