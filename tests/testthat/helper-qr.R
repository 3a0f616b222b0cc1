# Comparisons of QR decompositions with base R's.

# Attributes, types and missing values must be the same, and numbers the same but for rounding.
near_difference <- function(got, want, tolerance = 1e-11) {
  if (is.list(want) && identical(attributes(got), attributes(want))) {
    return(unlist(Map(near_difference, unclass(got), unclass(want), tolerance))[1L])
  }
  if (is.double(want) && is.double(got) && length(got) == length(want)) {
    bound <- tolerance * max(abs(want[is.finite(want)]), 1)
    is_near <- base::which(abs(as.vector(got) - as.vector(want)) <= bound)
    got[is_near] <- want[is_near]
  }
  difference(got, want, either_missing = TRUE)
}

# Of values, or of errors with their messages.
expect_same_outcome <- function(got, want, label, tolerance = 1e-11) {
  got <- outcome(got)$value
  want <- outcome(want)$value
  said <- function(x) if (inherits(x, "failed")) conditionMessage(x[[1L]])
  problem <- if (!identical(said(got), said(want))) {
    sprintf("said {%s}, not {%s}", toString(said(got)), toString(said(want)))
  } else if (!inherits(got, "failed")) {
    near_difference(got, want, tolerance)
  } else if (!inherits(got[[1L]], "kiln_error")) {
    "the error has no class"
  }
  testthat::expect(is.null(problem), sprintf("%s: %s", label, toString(problem)))
}

# Each way to factor a finite matrix, whatever its size. NULL is a refusal.
qr_routes <- function(x) {
  routes <- list(direct = factor_once, pivot_later = factor_then_pivot)
  if (nrow(x) > 4L * ncol(x)) c(routes, cholesky = factor_by_cholesky) else routes
}

# The worst column's residual, and the loss of orthogonality.
factor_errors <- function(x, q, r) {
  scales <- base::apply(abs(x), 2L, max)
  scales[scales == 0] <- 1
  x <- x / rep(scales, each = nrow(x))
  left <- x - q %*% (r / rep(scales, each = nrow(r)))
  c(
    residual = sqrt(max(base::colSums(left^2) / base::pmax(base::colSums(x^2), 1))),
    orthogonality = size_of(base::crossprod(q) - base::diag(ncol(q))) / sqrt(ncol(q))
  )
}

# With every reflector, also those past the rank.
qr_errors <- function(x, qr, q_of = base::qr.Q) {
  qr$rank <- min(dim(x))
  factor_errors(x[, qr$pivot, drop = FALSE], host(q_of(qr)), base::qr.R(host(qr)))
}

expect_small_errors <- function(got, x, label, eps = .Machine$double.eps) {
  reference <- qr_errors(x, base::qr(x, LAPACK = TRUE)) * eps / .Machine$double.eps
  for (kind in names(got)) {
    name <- sprintf("qr %s %s %dx%d", kind, label, nrow(x), ncol(x))
    expect_backward_error(got[[kind]], reference[[kind]], name, eps)
  }
}

# An intercept, and every level of two factors and of their interaction.
dummy_design <- function(rows, levels) {
  first <- sample.int(levels, rows, replace = TRUE)
  second <- sample.int(3L, rows, replace = TRUE)
  marks <- function(codes, count) base::outer(codes, seq_len(count), `==`)
  cbind(1, marks(first, levels), marks(second, 3L), marks(3L * first + second - 3L, 3L * levels))
}

aliased_matrices <- function(rows, columns) {
  x <- random_matrix(rows, columns)
  nearly <- x[, sample.int(columns, replace = TRUE)] +
    random_matrix(rows, columns) * rep(10^-sample(c(2, 5, 9), columns, TRUE), each = rows)
  list(
    zeros = x * rep(stats::runif(columns) < 0.7, each = rows),
    repeats = x[, sample.int(columns, replace = TRUE)],
    nearly = nearly,
    scaled = nearly * rep(wild_scales(columns)^2, each = rows),
    deficient = deficient_matrix(rows, columns, min(rows, columns) %/% 2L),
    dummies = dummy_design(rows, max(2L, columns %/% 4L))
  )
}
