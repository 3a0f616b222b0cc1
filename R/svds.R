# gpu_svds(): the leading singular triplets of a centred and scaled matrix.

gpu_svds <- function(
  x,
  k,
  nu = k,
  nv = k,
  center = FALSE,
  scale = FALSE,
  tol = NULL,
  maxit = 2000L
) {
  x <- svds_input(x)
  like <- stored_values(x)
  labels <- dimnames(x)[[2L]]
  k <- whole_argument(k, "k", 1, min(dim(x)))
  nu <- whole_argument(nu, "nu", 0, min(dim(x)))
  nv <- whole_argument(nv, "nv", 0, min(dim(x)))
  maxit <- whole_argument(maxit, "maxit", 1, .Machine$integer.max)
  tol <- host_vector(tol %||% if (is_float(like)) 1e-4 else 1e-8)
  if (!is_one_number(tol) || tol < 0 || tol >= 1) {
    stop_kiln("argument", "`tol` must be one number, at least 0 and below 1.")
  }
  found <- scaled_triplets(in_working_type(x), center, scale, max(k, nu, nv), as.vector(tol), maxit)
  if (!found$converged) {
    text <- paste(
      "The singular vectors did not converge in %d steps: the largest residual is %.2g.",
      "Raise `maxit` or `tol`.",
      sep = "\n"
    )
    warn_unconverged(sprintf(text, found$iterations, max(found$residuals)))
  }
  leading <- function(vectors, count) in_precision_of(column_range(vectors, 0, count), like)
  used <- function(values) if (is.null(values)) FALSE else with_attributes(values, names = labels)
  result <- list(
    d = in_precision_of(gpu(found$d[seq_len(k)]), like),
    u = if (nu > 0) leading(found$u, nu),
    v = if (nv > 0) leading(found$v, nv),
    center = used(found$center),
    scale = used(found$scale),
    iterations = found$iterations,
    residuals = found$residuals[seq_len(k)],
    converged = found$converged
  )
  Filter(Negate(is.null), result)
}

warn_unconverged <- function(text) {
  classes <- c("kiln_warning_convergence", "kiln_warning")
  warning(warningCondition(text, class = classes, call = entry_call()))
}

whole_argument <- function(value, name, least, most) {
  value <- host_vector(value)
  if (!is_one_number(value) || value < least || value > most || value != floor(value)) {
    stop_kiln("argument", sprintf("`%s` must be a whole number from %d to %d.", name, least, most))
  }
  as.integer(value)
}

svds_input <- function(x) {
  if (is_matrix_sparse(x)) {
    x <- gpu(x)
  }
  if (!is_sparse(x)) {
    x <- gpu(if (isS4(x)) as.matrix(x) else x)
    if (is.complex(x)) {
      stop_kiln("type", "`x` must be real.\nFor a complex matrix, use svd().")
    }
    x <- as.matrix(x)
  }
  if (any(dim(x) == 0L)) {
    stop_in_base_words("shape", "a dimension is zero")
  }
  x
}

# Without labels, and converted once, not in every product.
in_working_type <- function(x) {
  values <- stored_values(x)
  if (!is_float(values) || is_on_cpu()) {
    values <- as.double(widened(values))
  }
  if (is_sparse(x)) with_values(x, values, NULL) else with_attributes(values, dim = dim(x))
}

# Normal draws under keys of their own, which leave R's generator alone.
private_draws <- function() {
  key <- 0
  function(rows, columns) {
    key <<- key + 1
    with_attributes(draw("draw_normal", as.double(rows) * columns, key), dim = c(rows, columns))
  }
}

scaled_triplets <- function(x, center, scale, count, tol, maxit) {
  operator <- scaled_operator(x, center, scale)
  on.exit(operator$release())
  is_wide <- dim(x)[1L] <= dim(x)[2L]
  extents <- range(dim(x))
  outward <- if (is_wide) operator$crosses else operator$times
  inward <- if (is_wide) operator$times else operator$crosses
  random <- private_draws()
  # The products take about as long for this many columns as for one.
  width <- min((if (is_on_cpu()) 8 else 16) * ceiling(count / 128), extents[1L])
  # The first product finds what is not finite, and a unit in which squares are safe.
  start <- inward(random(extents[2L], width))
  largest <- max(abs(start))
  if (!is.finite(largest)) {
    stop_not_finite_input()
  }
  unit <- if (largest > 0) 2^min(max(round(log2(largest)), -1020), 1020) else 1
  spare_bytes <- max(length(stored_values(x)), 2^27)
  error <- 2 * operator$eps * extents[2L]^0.25
  problem <- list(
    extents = extents,
    outward = function(u) outward(u) * (1 / unit),
    inward = function(v) inward(v) * (1 / unit),
    random = random,
    rounding = function(d) error * (d[1L] + operator$hidden_size / unit),
    tidy = garbage_watch(2 * spare_bytes),
    spare_bytes = spare_bytes,
    ample_blocks = if (is_on_cpu()) 6 else 12
  )
  found <- leading_triplets(problem, start * (1 / unit), count, tol, maxit)
  found$d <- found$d * unit
  found$residuals <- found$residuals * unit
  if (!is_wide) {
    found[c("u", "v")] <- found[c("v", "u")]
  }
  c(found, operator[c("center", "scale")])
}
