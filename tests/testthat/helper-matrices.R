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

# How far `a` and `b` must move, column by column of `a`, for `x` to solve the system exactly.
solution_error <- function(a, x, b) {
  x <- base::as.matrix(host(x))
  scales <- base::apply(Mod(a), 2L, max)
  size_of(a %*% x - b) / (size_of(t(t(a) / scales)) * size_of(x * scales) + size_of(b))
}

# Like expect_like_base(), with errors relative to the largest value, and base R's very messages.
expect_close_calls <- function(f, cases, on_device = 1L, tolerance = 1e-12) {
  summarise <- function(f, arguments) {
    found <- outcome(do.call(f, arguments))
    if (inherits(found$value, "failed")) {
      found$value <- conditionMessage(found$value[[1L]])
    }
    found
  }
  for (arguments in cases) {
    label <- paste(f, strtrim(deparse1(arguments), 200L))
    want <- summarise(get(f, baseenv()), arguments)
    moved <- intersect(on_device, seq_along(arguments))
    arguments[moved] <- lapply(arguments[moved], gpu)
    got <- summarise(f, arguments)
    testthat::expect_equal(got, want, tolerance = tolerance, label = label)
    testthat::expect_identical(typeof(got$value), typeof(want$value), label = label)
  }
}

# No more than a few vectors of this length come to the host.
expect_matrix_stays <- function(expr, order) {
  events <- events_of(c("download", "host"), expr)
  is_large <- events$event == "host" | events$bytes > 16 * order
  testthat::expect_identical(events$call[is_large], character())
}

# Small operands, of every shape and type that a function of a square matrix must judge.
odd_matrices <- function() {
  labels <- list(from = c("a", "b"), to = c("x", "y"))
  square <- function(...) base::matrix(c(...), 2L)
  list(
    base::matrix(c(2, 1, 1, 3), 2L, dimnames = labels),
    structure(square(4L, 1L, 2L, 3L), unit = "m"),
    square(TRUE, FALSE, TRUE, TRUE),
    square(0, 1, 1, 0),
    square(1, 1, 1, 1),
    square(0, 0, 0, 0),
    square(1, 0, 0, 1e-20),
    square(1, 0, 2, -1),
    square(NA, 1, 1, 2),
    square(1, NaN, 0, 1),
    square(1, 0, NA, 1),
    square(Inf, 0, 0, 1),
    square(1, 0, Inf, 1),
    square(2, 1, 1, 3) * 1e-320,
    square(2, 1, 1, 3) * 1e-280,
    square(2, 1, 1, 3) * 1e280,
    square(1, 1, -1, 1) * 1e308,
    base::matrix(4),
    base::matrix(c(1:5, 7), 3L),
    base::matrix(c(1:5, 7), 2L),
    base::matrix(0, 0L, 0L),
    base::matrix(0, 2L, 0L),
    c(only = 4),
    1:2,
    array(1:4, c(2L, 2L, 1L))
  )
}
