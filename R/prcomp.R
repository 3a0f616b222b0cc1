# prcomp(), and the methods in which its result differs from that of stats.

# A rotation of up to so many values is a plain matrix, and so prints as it does for stats.
plain_rotation_size <- 4096

prcomp.gpuarray <- function(
  x,
  retx = TRUE,
  center = TRUE,
  scale. = FALSE,
  tol = NULL,
  rank. = NULL,
  ...
) {
  tol <- host_vector(tol)
  rank. <- host_vector(rank.)
  if (!is_operand(x) || length(x) == 0L || !are_pca_options(retx, center, scale., tol, rank.)) {
    options <- list(retx = retx, center = center, scale. = scale., tol = tol, rank. = rank., ...)
    return(fit_on_host("prcomp", c(list(x), options)))
  }
  chkDots(...)
  x <- as.matrix(x)
  if (isFALSE(scale.)) {
    check_scaling(NULL, attr(x, "scaled:scale", exact = TRUE))
  }
  used <- column_scaling(x, center, scale.)
  found <- principal_axes(x, used, as.integer(min(dim(x), rank.)))
  fit <- new_prcomp(x, found, used, center, scale., tol)
  if (retx) {
    fit$x <- dense_scores(x, used, fit$rotation)
  }
  fit
}

prcomp.gpusparse <- function(
  x,
  retx = TRUE,
  center = TRUE,
  scale. = FALSE,
  tol = NULL,
  rank. = NULL,
  ...
) {
  tol <- host_vector(tol)
  rank. <- host_vector(rank.)
  if (is.null(rank.)) {
    stop_dense("Without `rank.`, the number of components to find, prcomp()")
  }
  if (!are_pca_options(retx, center, scale., tol, rank.)) {
    text <- paste(
      "`rank.` must be a number of at least 1, `tol` a number or NULL, `retx` TRUE or FALSE, and",
      "`center` and `scale.` TRUE, FALSE or numeric vectors."
    )
    stop_kiln("argument", text)
  }
  chkDots(...)
  working <- sparse_in_double(svds_input(x))
  found <- scaled_triplets(working, center, scale., as.integer(min(dim(x), rank.)), 1e-10, 2000L)
  if (!found$converged) {
    text <- "The components did not converge in %d steps: the largest residual is %.2g."
    warn_unconverged(sprintf(text, found$iterations, max(found$residuals)))
  }
  fit <- new_prcomp(x, found, found, center, scale., tol)
  if (retx) {
    count <- ncol(fit$rotation)
    scores <- column_range(found$u, 0, count) * down_rows(found$d[seq_len(count)], nrow(x))
    fit$x <- labelled_scores(scores, x, fit$rotation)
  }
  fit$totalvar <- sum((column_spreads(working, found$center) / (found$scale %||% 1))^2)
  fit
}

are_pca_options <- function(retx, center, scale, tol, rank) {
  is_rank <- is.null(rank) || is_one_number(rank) && rank >= 1 && rank <= .Machine$integer.max
  is_rank &&
    is_flag(retx) &&
    is_scaling(center) &&
    is_scaling(scale) &&
    (is.null(tol) || is_one_number(tol))
}

sparse_in_double <- function(x) with_values(x, widened(sparse_parts(x)$x), NULL)

# `found` has the singular values `d` and the vectors `v`; `used` is from column_scaling().
new_prcomp <- function(x, found, used, center, scale, tol) {
  sdev <- found$d / sqrt(max(nrow(x) - 1, 1))
  count <- min(ncol(found$v), if (!is.null(tol)) sum(sdev > tol * sdev[1L], na.rm = TRUE))
  if (count == 0L) {
    stop_kiln("argument", "No component has a standard deviation above `tol` times the first.")
  }
  labels <- list(colnames(x), paste0("PC", seq_len(count)))
  rotation <- column_range(found$v, 0, count)
  rotation <- stored(with_attributes(rotation, dim = dim(rotation), dimnames = labels))
  # Like the attributes that scale() gives, these download only if they are read.
  reported <- function(given, values, name) {
    if (isFALSE(given)) {
      # stats reports what an earlier scale() did, and so predict() takes unscaled data.
      return(attr(x, name, exact = TRUE) %||% FALSE)
    }
    without_class(if (isTRUE(given)) with_attributes(values, names = colnames(x)) else given)
  }
  fit <- list(
    sdev = sdev,
    rotation = if (length(rotation) <= plain_rotation_size) host_vector(rotation) else rotation,
    center = reported(center, used$center, "scaled:center"),
    scale = reported(scale, used$scale, "scaled:scale")
  )
  structure(fit, class = c("gpu_prcomp", "prcomp"))
}

# A run of the rows of a dense `x`, centred and scaled, lazily and with no attributes.
standardised_rows <- function(x, used, run) {
  values <- with_attributes(row_range(without_float(x), run))
  if (!is.null(used$center)) {
    values <- values - down_rows(used$center, run[2L])
  }
  if (is.null(used$scale)) values + 0 else values / down_rows(used$scale, run[2L])
}

# list(d, v): all the singular values, as a plain vector, and the first `count` right vectors.
principal_axes <- function(x, used, count) {
  extents <- unname(dim(x))
  rows_at <- function(run) standardised_rows(x, used, run)
  z <- if (extents[1L] >= 8 * extents[2L]) {
    triangle_by_panels(rows_at, extents)
  } else {
    stored(with_attributes(rows_at(c(0, extents[1L])), dim = extents))
  }
  on.exit(discard(z))
  sizes <- host_vector(reduce_lanes(abs(z), "max", extents[2L]))
  if (!all(is.finite(sizes))) {
    stop_not_finite_input()
  }
  grading <- max(sizes) / min(sizes[sizes > 0], Inf)
  # Small columns keep their digits if they come after the large ones.
  ranking <- if (grading > 16) base::order(sizes, decreasing = TRUE)
  if (!is.null(ranking)) {
    sorted <- stored(z[, ranking, drop = FALSE] + 0)
    discard(z)
    z <- sorted
  }
  # Eigenvectors need no left vectors, but lose those digits again where the grading is steep.
  is_for_lapack <- grading > 1e5 || length(z) <= small_orders[["svd"]]^2
  found <- if (is_for_lapack) svd_by_lapack(z, 0L, count) else svd_by_eigen(z, 0L, count)
  found <- found %||% svd_by_lapack(z, 0L, count)
  v <- if (is.null(ranking)) found$v else found$v[base::order(ranking), , drop = FALSE]
  list(d = host_vector(found$d), v = v)
}

dense_scores <- function(x, used, rotation) {
  weights <- with_attributes(gpu(rotation), dim = dim(rotation))
  count <- ncol(rotation)
  runs <- aligned_runs(nrow(x), values_per_block(4 * length(x)) / ncol(x))
  scores_at <- function(run) {
    panel <- with_attributes(standardised_rows(x, used, run), dim = c(run[2L], ncol(x)))
    on.exit(discard(panel))
    matrix_product("%*%", panel, weights)
  }
  if (length(runs) == 1L) {
    return(labelled_scores(scores_at(runs[[1L]]), x, rotation))
  }
  scores <- stored(recycle_values(0, as.double(nrow(x)) * count))
  each_with_progress(runs, function(run) {
    piece <- scores_at(run)
    overwrite(scores, as_layout(c(run[2L], count), c(1, nrow(x)), run[1L]), piece)
    discard(piece)
  })
  labelled_scores(scores, x, rotation)
}

labelled_scores <- function(scores, x, rotation) {
  labels <- dense_labels(c(dimnames(x)[1L] %||% list(NULL), side_labels(rotation, 2L)))
  stored(with_attributes(scores, dim = c(nrow(x), ncol(rotation)), dimnames = labels))
}

predict.gpu_prcomp <- function(object, newdata, ...) {
  if (missing(newdata)) {
    return(NextMethod())
  }
  if (!is_sparse(newdata) && !(is_gpu(newdata) && is_full_matrix(newdata))) {
    object$rotation <- host_vector(object$rotation)
    return(NextMethod())
  }
  chkDots(...)
  x <- fitted_columns(newdata, object$rotation)
  if (!is_sparse(x)) {
    return(dense_scores(x, column_scaling(x, object$center, object$scale), object$rotation))
  }
  operator <- scaled_operator(sparse_in_double(x), object$center, object$scale)
  on.exit(operator$release())
  weights <- with_attributes(gpu(object$rotation), dim = dim(object$rotation))
  labelled_scores(operator$times(weights), x, object$rotation)
}

# The columns of `newdata` that the rows of `rotation` stand for.
fitted_columns <- function(newdata, rotation) {
  wanted <- rownames(rotation)
  if (is.null(wanted)) {
    if (ncol(newdata) != nrow(rotation)) {
      stop_in_stats_words("shape", "'newdata' does not have the correct number of columns")
    }
    return(newdata)
  }
  places <- base::match(wanted, colnames(newdata))
  if (anyNA(places)) {
    text <- "'newdata' does not have named columns matching one or more of the original columns"
    stop_in_stats_words("shape", text)
  }
  if (identical(places, seq_len(ncol(newdata)))) newdata else newdata[, places, drop = FALSE]
}

# For a sparse matrix `sdev` has only the leading values, whose squares are not the whole variance.
summary.gpu_prcomp <- function(object, ...) {
  result <- NextMethod()
  if (!is.null(object$totalvar)) {
    shares <- object$sdev^2 / object$totalvar
    result$importance[2:3, ] <- round(rbind(shares, cumsum(shares)), 5L)
  }
  result
}
