# Operators, maths, scaling and reductions of sparse matrices. An operation runs on the entries,
# once it is known to leave the zeros as they are.

stop_dense <- function(what) {
  text <- "%s would make a sparse matrix dense.\nIf that is wanted, call as.matrix() first."
  stop_kiln("dense", sprintf(text, what))
}

# `zeros` is what the operation makes of 0.
check_stays_sparse <- function(x, zeros, name) {
  is_full <- length(held_parts(x)$x) == length(x)
  if (!is_full && !isTRUE(suppressWarnings(all(zeros == 0)))) {
    stop_dense(sprintf("`%s` does not leave every zero as zero here, so it", name))
  }
}

map_entries <- function(x, name, ...) {
  f <- get(name, baseenv())
  values <- sparse_parts(x)$x
  options <- lapply(list(...), host_vector)
  if (any(lengths(options) != 1L)) {
    stop_kiln(
      "argument",
      sprintf("For a sparse matrix, `%s` takes only single further values.", name)
    )
  }
  zero <- as_own_conditions(suppressWarnings(do.call(f, c(list(0), options))))
  check_stays_sparse(x, zero, name)
  result <- if (length(options) == 0L) apply_op(name, values, call = entry_call())
  with_values(x, result %||% do.call(f, c(list(values), options)))
}

Math.gpusparse <- function(x, ...) {
  if (startsWith(.Generic, "cum")) {
    stop_dense(sprintf("%s()", .Generic))
  }
  map_entries(x, .Generic, ...)
}

is.na.gpusparse <- function(x) map_entries(x, "is.na")
is.nan.gpusparse <- function(x) map_entries(x, "is.nan")
is.infinite.gpusparse <- function(x) map_entries(x, "is.infinite")
is.finite.gpusparse <- function(x) map_entries(x, "is.finite")
`!.gpusparse` <- function(x) map_entries(x, "!")

as_sparse_operand <- function(x) {
  if (is_matrix_sparse(x)) {
    gpu_sparse(x)
  } else if (isS4(x) && inherits(x, "Matrix")) {
    as.matrix(x)
  } else {
    x
  }
}

check_sparse_operand <- function(x, name) {
  if (!is_operand(x)) {
    text <- "`%s` cannot combine a sparse matrix with a value that is %s."
    stop_kiln("type", sprintf(text, name, describe_type(x)))
  }
}

# The operators' methods are those of a gpuarray, as R wants the same one from both operands.
sparse_operator <- function(name, x, y) {
  if (inherits(y, "no_operand")) {
    return(map_entries(x, name))
  }
  x <- as_sparse_operand(x)
  y <- as_sparse_operand(y)
  if (!is.null(dim(x)) && !is.null(dim(y)) && !identical(unname(dim(x)), unname(dim(y)))) {
    stop_shape("non-conformable arrays", x, y)
  }
  f <- get(name, baseenv())
  if (!is_sparse(x)) {
    return(combine_with_dense(y, x, name, function(entries, other) f(other, entries), TRUE))
  }
  if (!is_sparse(y)) {
    return(combine_with_dense(x, y, name, f, FALSE))
  }
  # As in Matrix, NA times a cell that is not stored is zero.
  pair_up <- if (name %among% c("*", "&")) shared_entries else unite_entries
  both <- pair_up(sparse_parts(x), sparse_parts(y))
  result <- new_sparse(both$i, both$p, f(both$left, both$right), dim(x), first_labels(x, y))
  check_stays_sparse(result, f(0, 0), name)
  result
}

has_labels <- function(x) any(lengths(dimnames(x)) > 0L)

first_labels <- function(x, y) dimnames(if (has_labels(x) || !has_labels(y)) x else y)

combine_with_dense <- function(x, other, name, f, is_swapped) {
  check_sparse_operand(other, name)
  count <- length(other)
  if (count == 0L && length(x) > 0L && is.null(dim(other))) {
    return(f(numeric(), other))
  }
  if (count > max(length(x), 1L) && length(x) > 0L) {
    stop_shape("dims do not match the length of object", x, other)
  }
  if (count > 0L && (dim(x)[1L] %% as.double(count) * dim(x)[2L]) %% count != 0) {
    warn_recycling()
  }
  parts <- sparse_parts(x)
  rows <- dim(x)[1L]
  labels <- if (is_swapped) first_labels(other, x) else first_labels(x, other)
  if (count == 1L && !is_gpu(other)) {
    other <- values <- as.vector(other)
  } else {
    other <- with_attributes(other)
    positions <- if (count == rows) {
      parts$i + 1L
    } else if (count > 1L) {
      recycled_cells(parts, rows, count)
    }
    values <- if (is.null(positions)) other else gather_values(other, positions)
  }
  check_stays_sparse(x, f(0, other), name)
  with_values(x, f(parts$x, values), labels)
}

# Where in a recycled vector each entry falls, from 1.
recycled_cells <- function(parts, rows, count) {
  if (rows %% count == 0) {
    return(parts$i %% count + 1)
  }
  check_length(as.double(rows %% count) * length(parts$p))
  (entry_columns(parts$p) * as.double(rows %% count) + parts$i) %% count + 1
}

# f() of each entry and the value of its row or its column. `f` is an operator.
combine_along <- function(x, side, values, f) {
  parts <- sparse_parts(x)
  if (side == 1L) {
    return(with_values(x, f(parts$x, gather_values(values, parts$i + 1L))))
  }
  spread <- spread_values(values, parts$p)
  on.exit(discard(spread))
  with_values(x, f(parts$x, spread))
}

scale_side <- function(x, side, values, f, name) {
  values <- in_precision_of(with_attributes(values), sole_precision(list(stored_values(x), values)))
  check_stays_sparse(x, f(0, values), name)
  combine_along(x, side, values, f)
}

sparse_sweep <- function(x, MARGIN, STATS, FUN, ...) {
  side <- chosen_sides(x, MARGIN)
  name <- Find(function(name) identical(FUN, get(name, baseenv())), binary_operators)
  if (length(side) != 1L || is.null(name) || ...length() > 0L) {
    stop_dense("sweep() with anything but one margin and an operator")
  }
  check_sparse_operand(STATS, "sweep")
  if (
    length(STATS) != dim(x)[side] && (length(STATS) == 0L || dim(x)[side] %% length(STATS) != 0)
  ) {
    stop_in_base_words("shape", "STATS does not recycle exactly across MARGIN")
  }
  if (length(STATS) == 1L) {
    return(FUN(x, as.vector(STATS)))
  }
  scale_side(x, side, recycle_values(STATS, dim(x)[side]), FUN, name)
}

scale.gpusparse <- function(x, center = TRUE, scale = TRUE) {
  if (!isFALSE(center)) {
    stop_dense("Centring, which `center = FALSE` turns off,")
  }
  if (isFALSE(scale)) {
    return(x)
  }
  parts <- sparse_parts(x)
  if (isTRUE(scale)) {
    present <- dim(x)[1L] - sum_runs(is.na(parts$x), parts$p)
    scale <- sqrt(sum_runs(widened(parts$x)^2, parts$p, TRUE) / pmax(present - 1, 1))
    scale <- with_attributes(scale, names = dimnames(x)[[2L]])
  }
  check_sparse_operand(scale, "scale")
  divisors <- in_precision_of(down_columns(scale, c(1L, dim(x)[2L]), "scale"), parts$x)
  `attr<-`(scale_side(x, 2L, divisors, `/`, "/"), "scaled:scale", without_class(scale))
}

sparse_margin <- function(name, x, na.rm, dims, ...) {
  others <- list(...)
  if (
    !is_flag(na.rm) ||
      !isTRUE(dims == 1) ||
      length(others) > 0L && !identical(others, list(sparseResult = FALSE))
  ) {
    stop_kiln("argument", "For a sparse matrix, only `na.rm` may be set, to TRUE or FALSE.")
  }
  parts <- held_parts(x)
  side <- if (startsWith(name, "row")) 1L else 2L
  add_up <- function(values) {
    if (side == 2L) {
      return(sum_runs(values, parts$p, na.rm))
    }
    parts$x <- values
    on_columns("sum_rows", parts, dim(x)[1L], height = dim(x)[1L], na.rm = na.rm)
  }
  result <- add_up(parts$x)
  if (endsWith(name, "Means")) {
    missing <- if (na.rm && anyNA(parts$x)) add_up(is.na(parts$x)) else 0
    result <- result / (dim(x)[3L - side] - missing)
  } else if (is.logical(parts$x)) {
    result <- as.integer(result)
  }
  with_attributes(in_precision_of(result, parts$x), names = dimnames(x)[[side]])
}

Summary.gpusparse <- function(..., na.rm = FALSE) {
  # One zero stands for all.
  arguments <- lapply(list(...), function(x) {
    if (!is_sparse(x)) {
      return(list(x))
    }
    values <- held_parts(x)$x
    list(values, vector(typeof(values), min(length(x) - length(values), 1)))
  })
  do.call(.Generic, c(unlist(arguments, recursive = FALSE), list(na.rm = na.rm)))
}

anyNA.gpusparse <- function(x, recursive = FALSE) anyNA(held_parts(x)$x)

mean.gpusparse <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!isTRUE(trim == 0)) {
    stop_dense("A trimmed mean")
  }
  values <- sparse_parts(x)$x
  present <- length(values) - if (isTRUE(na.rm)) sum(is.na(values)) else 0
  cells <- length(x) - length(values) + present
  total <- sum(values, na.rm = na.rm)
  # The sum may overflow where the mean does not.
  if (is.infinite(total)) mean(values, na.rm = na.rm) * (present / cells) else total / cells
}
