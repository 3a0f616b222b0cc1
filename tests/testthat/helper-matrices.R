# Hard matrices, and errors that are judged against LAPACK's on the same input.

random_matrix <- function(rows, columns = rows) {
  base::matrix(stats::rnorm(rows * columns), rows, columns)
}

orthonormal_columns <- function(rows, columns = rows) {
  base::qr.Q(base::qr(random_matrix(rows, columns)))
}

# Singular values that fall evenly, on a log scale, from 1 to 1 / condition.
falling_values <- function(count, condition) condition^-seq(0, 1, length.out = count)

conditioned_matrix <- function(rows, columns, condition) {
  count <- min(rows, columns)
  right <- falling_values(count, condition) * t(orthonormal_columns(columns, count))
  orthonormal_columns(rows, count) %*% right
}

positive_definite <- function(order, condition = 100) {
  base::crossprod(sqrt(falling_values(order, condition)) * orthonormal_columns(order))
}

# Whole numbers, so that no rounding hides the loss of rank.
deficient_matrix <- function(rows, columns, rank) {
  round(3 * random_matrix(rows, rank)) %*% round(3 * random_matrix(rank, columns))
}

# From 1e-150 to 1e150, in no order.
wild_scales <- function(count) 10^seq(-150, 150, length.out = count)[sample.int(count)]

hard_matrices <- function(rows, columns = rows) {
  list(
    random = random_matrix(rows, columns),
    condition_1e5 = conditioned_matrix(rows, columns, 1e5),
    condition_1e8 = conditioned_matrix(rows, columns, 1e8),
    condition_1e12 = conditioned_matrix(rows, columns, 1e12),
    condition_1e15 = conditioned_matrix(rows, columns, 1e15),
    deficient = deficient_matrix(rows, columns, max(1L, min(rows, columns) %/% 2L)),
    scaled = random_matrix(rows, columns) * rep(wild_scales(columns), each = rows)
  )
}

# The Frobenius norm, which neither overflows nor underflows here.
size_of <- function(x) base::norm(base::as.matrix(Mod(x)), "F")

# `got` and `reference` are one backward error, of kiln and of base R. An error below one rounding
# is luck, so it counts as one. With KILN_ERROR_LOG, the two are added to that file.
expect_backward_error <- function(got, reference, label, eps = .Machine$double.eps) {
  if (nzchar(Sys.getenv("KILN_ERROR_LOG"))) {
    line <- sprintf("%s,\"%s\",%.3g,%.3g\n", gpu_backend(), label, got / eps, reference / eps)
    cat(line, file = Sys.getenv("KILN_ERROR_LOG"), append = TRUE)
  }
  testthat::expect(
    isTRUE(got <= 10 * max(reference, eps / 2)),
    sprintf("%s: the backward error is %.3g, and base R's %.3g", label, got, reference)
  )
}

float_eps <- 2^-23
