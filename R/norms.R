# norm() and isSymmetric().

# The largest sum of magnitudes in one of so many columns, or rows.
largest_sum <- function(x, lanes, by_row = FALSE) {
  largest_of(reduce_lanes(abs(without_float(x)), "sum", lanes, by_row))
}

frobenius_norm <- function(x) {
  x <- widened(x)
  squares <- total(x^2, "sum", FALSE)
  if (is.na(squares) || squares > 1e-280 && squares < Inf) {
    return(sqrt(squares))
  }
  largest <- largest_of(abs(x))
  if (largest == 0 || largest == Inf) {
    largest
  } else {
    largest * sqrt(total((x / largest)^2, "sum", FALSE))
  }
}

device_norm <- function(x, type, ...) {
  is_named <- is.character(type) && length(type) == 1L
  kind <- if (is_named && ...length() == 0L && is_operand(x) && length(x) > 0L) {
    toupper(type)
  } else {
    ""
  }
  if (identical(kind, "2") && is_all_finite(x)) {
    return(as.double(host_vector(singular_values(as.matrix(x)))[1L]))
  }
  if (!is.matrix(x) || !kind %among% c("O", "1", "I", "F", "E", "M")) {
    return(on_host("norm", list(x, type, ...), stays = FALSE))
  }
  switch(
    EXPR = kind,
    M = largest_of(abs(x)),
    E = ,
    F = frobenius_norm(x),
    I = largest_sum(x, nrow(x), by_row = TRUE),
    largest_sum(x, ncol(x))
  )
}

# Whether all.equal() would pass two arrays of one length. It averages over the values that differ.
is_nearly_equal <- function(target, current, tolerance) {
  differs <- target != current
  count <- total(differs, "sum", FALSE)
  if (is.na(count)) {
    if (any(is.na(target) != is.na(current))) {
      return(FALSE)
    }
    differs <- differs & !is.na(differs)
    count <- total(differs, "sum", FALSE)
  }
  if (count == 0) {
    return(TRUE)
  }
  average <- function(x) total(apply_op("ifelse", differs, abs(x), 0) / count, "sum", FALSE)
  gap <- average(as.double(target) - current)
  size <- average(target)
  isTRUE((if (is.finite(size) && size > tolerance) gap / size else gap) <= tolerance)
}

# For a square matrix that is not empty.
is_symmetric <- function(
  x,
  tol = 100 * .Machine$double.eps,
  tol1 = 8 * tol,
  check.attributes = TRUE
) {
  sides <- list(dimnames(x), names(dim(x)))
  if (check.attributes && !isTRUE(all.equal(sides, lapply(sides, rev)))) {
    return(FALSE)
  }
  order <- nrow(x)
  x <- widened(.Call(ffi_gpu, x))
  transposed <- view_values(x, c(order, order), c(order, 1))
  if (identical(total(x != transposed, "sum", FALSE), 0L)) {
    return(TRUE)
  }
  # Base R first tries the two rows at each end, by a test that a symmetric whole need not pass.
  for (i in if (order > 1L && length(tol1) > 0L) unique(c(0, 1, order - 2, order - 1))) {
    row <- view_values(x, order, order, i)
    if (!is_nearly_equal(row, view_values(x, order, 1, i * order), tol1)) {
      return(FALSE)
    }
  }
  is_nearly_equal(x, transposed, tol)
}

isSymmetric.gpuarray <- function(
  object,
  tol = 100 * .Machine$double.eps,
  tol1 = 8 * tol,
  ...,
  check.attributes = TRUE
) {
  has_path <- is_full_matrix(object) && ...length() == 0L && is_flag(check.attributes)
  if (has_path && is_one_number(tol) && (is.null(tol1) || is_one_number(tol1))) {
    return(is_square(object) && is_symmetric(object, tol, tol1, check.attributes))
  }
  options <- list(tol = tol, tol1 = tol1, ..., check.attributes = check.attributes)
  on_host("isSymmetric", c(list(object), options), stays = FALSE)
}
