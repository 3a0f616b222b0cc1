# Products, solves and Cholesky factors of the slices x[, , i] of arrays.

gpu_batch_matmul <- function(x, y) {
  count <- count_slices(list(x = x, y = y))
  if (ncol(x) != nrow(y)) {
    stop_shape("non-conformable arguments", x, y)
  }
  extents <- c(nrow(x), ncol(y), ncol(x), count)
  float <- sole_precision(list(x, y))
  check_length(prod(extents[-3L]))
  values <- if (any(extents == 0L)) {
    recycle_values(0, prod(extents[-3L]))
  } else if (is.matrix(x)) {
    matrix_product("%*%", gpu(x), side_by_side(y))
  } else {
    run_batch("multiply", x, y, extents, float)$values
  }
  as_slices(values, extents, float, list(dimnames(x)[1L], dimnames(y)[2L], batch_labels(x, y)))
}

gpu_batch_solve <- function(a, b, tol = .Machine$double.eps) {
  operands <- c(list(a = a), if (!missing(b)) list(b = b))
  count <- count_slices(operands)
  b <- operands$b
  order <- nrow(a)
  if (!is_one_number(tol)) {
    stop_kiln("argument", "`tol` must be one number.")
  }
  # Base R words the error, for slices that are empty or do not fit.
  if (order == 0L || ncol(a) != order || !is.null(b) && (nrow(b) != order || ncol(b) == 0L)) {
    shapes <- lapply(unname(operands), function(x) base::matrix(0, nrow(x), ncol(x)))
    as_own_conditions(do.call(base::solve, shapes), "shape")
  }
  extents <- c(order, ncol(b %||% a), order, count)
  float <- sole_precision(operands)
  check_length(prod(extents[-3L]))
  values <- if (is.matrix(a) && count > 0L) {
    for_slice(1L, base::solve(gpu(a), side_by_side(b), tol = tol))
  } else {
    solve_slice <- function(...) base::solve(..., tol = tol)
    # An estimate may differ from LAPACK's by a small factor, and by rounding.
    factor_slices("solve", solve_slice, operands, extents, float, 4 * max(tol, 0) + 2^-50)
  }
  columns <- if (is.null(b)) dimnames(a)[1L] else dimnames(b)[2L]
  as_slices(values, extents, float, list(dimnames(a)[2L], columns, batch_labels(a, b)))
}

gpu_batch_chol <- function(x) {
  count <- count_slices(list(x = x))
  if (nrow(x) == 0L || ncol(x) != nrow(x)) {
    as_own_conditions(base::chol(base::matrix(0, nrow(x), ncol(x))), "shape")
  }
  extents <- c(rep(nrow(x), 3L), count)
  float <- sole_precision(list(x))
  values <- factor_slices("cholesky", function(a) chol(a), list(x), extents, float)
  with_attributes(in_precision_of(values, float), dim = dim(x), dimnames = dimnames(x))
}

count_slices <- function(operands) {
  counts <- NULL
  for (name in names(operands)) {
    x <- operands[[name]]
    if (!is_operand(x)) {
      stop_kiln(
        "type",
        sprintf("`%s` must be logical, integer or double, not %s.", name, describe_type(x))
      )
    }
    if (!length(dim(x)) %among% 2:3) {
      stop_kiln(
        "shape",
        sprintf("`%s` must have 2 or 3 dimensions. Its shape is %s.", name, describe_shape(x))
      )
    }
    counts <- c(counts, dim(x)[-(1:2)])
  }
  if (length(counts) == 0L) {
    names <- paste0("`", names(operands), "`", collapse = " or ")
    stop_kiln("shape", sprintf("%s must have 3 dimensions.", names))
  }
  if (any(counts != counts[1L])) {
    stop_shape("non-conformable arrays", operands[[1L]], operands[[2L]])
  }
  counts[[1L]]
}

# All the slices as one matrix.
side_by_side <- function(x) {
  extents <- c(nrow(x), length(x) / nrow(x))
  check_extents(extents)
  with_attributes(gpu(x), dim = extents)
}

batch_labels <- function(x, y) {
  has_labels <- function(z) length(dim(z)) == 3L && !is.null(dimnames(z)[[3L]])
  if (has_labels(x)) {
    dimnames(x)[3L]
  } else if (has_labels(y)) {
    dimnames(y)[3L]
  }
}

as_slices <- function(values, extents, float, sides) {
  labels <- do.call(c, lapply(sides, `%||%`, list(NULL)))
  with_attributes(
    in_precision_of(values, float),
    dim = unname(extents[-3L]),
    dimnames = dense_labels(labels)
  )
}

# The kinds are in the order of kiln_batch_kind.
run_batch <- function(kind, a, b, extents, float, least_condition = 0) {
  kind <- base::match(kind, c("multiply", "solve", "cholesky")) - 1L
  found <- .Call(ffi_batch, kind, a, b, extents, least_condition, !is.null(float))
  list(values = with_attributes(found[[1L]]), doubts = found[[2L]])
}

# The batched routines give a slice a small part of a GPU, so a few large ones go one by one.
is_better_one_by_one <- function(kind, order, count) {
  few <- order / if (kind == "solve" || order > 1024L) 64 else 256
  order > 2048L || order >= 256L && count <= few && !is_on_cpu()
}

# `ordinary` is the function of one slice, which has the last word on those in doubt.
factor_slices <- function(kind, ordinary, operands, extents, float, least_condition = 0) {
  count <- extents[4L]
  if (count == 0L) {
    return(recycle_values(0, 0))
  }
  operands <- lapply(unname(operands), gpu)
  if (is_better_one_by_one(kind, extents[1L], count)) {
    return(join_values(each_slice(ordinary, operands, seq_len(count))))
  }
  b <- if (length(operands) > 1L) operands[[2L]]
  found <- run_batch(kind, operands[[1L]], b, extents, float, least_condition)
  doubtful <- host_vector(which_values(found$doubts))
  if (length(doubtful) == 0L) {
    return(found$values)
  }
  redone <- if (extents[1L] >= 256L) {
    join_values(each_slice(ordinary, operands, doubtful))
  } else {
    slices_on_host(kind, ordinary, operands, doubtful)
  }
  area <- prod(extents[1:2])
  starts <- along_side(gpu((doubtful - 1) * area), c(area, length(doubtful)), 2L)
  places <- starts + (zero_based(area) + 1)
  assign_values(in_precision_of(found$values, float), places, in_precision_of(redone, float), FALSE)
}

slices_on_host <- function(kind, ordinary, operands, slices) {
  fetch <- function(x) host_vector(if (is.matrix(x)) x else x[,, slices, drop = FALSE]) # nolint
  operands <- lapply(operands, fetch)
  started <- Sys.time()
  values <- unlist(each_slice(ordinary, operands, seq_along(slices), slices))
  record_host_work(kind, started)
  gpu(values)
}

# Errors name a slice by its `numbers`.
each_slice <- function(f, operands, slices, numbers = slices) {
  at <- 0L
  slice_of <- function(x) if (is.matrix(x)) x else `dim<-`(x[,, slices[at]], dim(x)[1:2]) # nolint
  apply_to <- function(i) {
    at <<- i
    a <- slice_of(operands[[1L]])
    if (length(operands) > 1L) f(a, slice_of(operands[[2L]])) else f(a)
  }
  for_slice(numbers[at], lapply(seq_along(slices), apply_to))
}

# `number` is read only after an error.
for_slice <- function(number, expr) {
  result <- tryCatch(expr, error = identity)
  if (!inherits(result, "error")) {
    return(result)
  }
  if (inherits(result, paste0("kiln_error_", c("memory", "size", "backend", "device")))) {
    stop(result)
  }
  stop(errorCondition(
    sprintf("%s\nThe first such slice is number %d.", conditionMessage(result), number),
    slice = number,
    class = error_classes("singular"),
    call = entry_call()
  ))
}
