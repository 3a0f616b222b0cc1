# A function of two arrays that are spread over one shape: outer(), kronecker(), sweep() and
# proportions(). The spreading is a view, so it fuses with the function.

# A mask stands between base R and the caller, in whose frame the name of a function is looked up.
mask_with_function <- function(name, data, on_device, takes_sparse = FALSE) {
  is_for_device <- bquote({
    # "*" stays a name, since to outer() it means a product of doubles.
    if (!is.function(FUN) && !identical(FUN, "*")) {
      FUN <- match.fun(FUN)
    }
    .(do.call(gpu_among, as.list(data))) || .(if (takes_sparse) quote(is_sparse(x)) else FALSE)
  })
  mask(name, "base", is_for_device, on_device)
}

as_function <- function(f) if (is.function(f)) f else as_own_conditions(match.fun(f))

outer <- mask_with_function("outer", c("X", "Y"), quote(device_outer()))
`%o%` <- mask("%o%", "base", gpu_among("X", "Y"), quote(device_outer()))

are_filled_operands <- function(x, y) {
  is_operand(x) && is_operand(y) && length(x) > 0L && length(y) > 0L
}

device_outer <- function(X, Y, FUN = "*", ...) {
  if (!are_filled_operands(X, Y)) {
    return(on_host("outer", list(X, Y, FUN, ...)))
  }
  extents <- c(dim(X) %||% length(X), dim(Y) %||% length(Y))
  check_extents(extents)
  if (identical(FUN, "*")) {
    if (...length() > 0L) {
      as_own_conditions(base::outer(1, 1, "*", ...))
    }
    FUN <- outer_product
  }
  FUN <- as_function(FUN)
  labels <- outer_labels(X, Y)
  # Repeating names costs as much as a matrix on the host, and only the user's code can read them.
  reads_names <- !is.primitive(FUN) && !identical(environment(FUN), topenv())
  float <- sole_precision(list(X, Y))
  sizes <- c(length(X), length(Y))
  X <- spread_over_pairs(X, sizes, 1L, reads_names, float)
  Y <- spread_over_pairs(Y, sizes, 2L, reads_names, float)
  result <- FUN(X, Y, ...)
  if (can_store(result)) {
    result <- gpu(result)
  }
  result <- replace_attribute(`dim<-`, result, extents)
  if (is.null(labels)) result else replace_attribute(`dimnames<-`, result, labels)
}

spread_over_pairs <- function(x, sizes, side, keeps_names, float) {
  values <- along_side(in_precision_of(x, float), sizes, side)
  if (keeps_names && !is.null(names(x))) {
    names(values) <- rep_len(rep(names(x), each = c(1, sizes)[side]), length(values))
  }
  values
}

# Base R's is a matrix product, whose sums start at zero: so it has no negative zero.
outer_product <- function(x, y) (if (is.double(x) || is.double(y)) x else as.double(x)) * y + 0

outer_labels <- function(x, y) {
  labels <- lapply(list(x, y), function(z) {
    if (is.array(z)) {
      dimnames(z)
    } else if (!is.null(names(z))) {
      list(names(z))
    }
  })
  if (any(lengths(labels) > 0L)) {
    blank <- function(z) vector("list", max(length(dim(z)), 1L))
    c(labels[[1L]] %||% blank(x), labels[[2L]] %||% blank(y))
  }
}

`%x%` <- mask("%x%", "base", gpu_among("X", "Y"), quote(device_kronecker()))

device_kronecker <- function(X, Y, FUN = "*", make.dimnames = FALSE, ...) {
  if (!are_filled_operands(X, Y) || !is_flag(make.dimnames)) {
    return(on_host("kronecker", list(X, Y, FUN, make.dimnames, ...)))
  }
  rank <- max(length(dim(X)), length(dim(Y)), 1L)
  padded <- function(z) c(dim(z) %||% length(z), rep(1, rank))[seq_len(rank)]
  extents <- padded(X) * padded(Y)
  check_extents(extents)
  float <- sole_precision(list(X, Y))
  as_full_rank <- function(z) in_precision_of(with_attributes(z, dim = padded(z)), float)
  pairs <- device_outer(as_full_rank(X), as_full_rank(Y), FUN, ...)
  # Along each side, the index into `Y` runs fastest.
  result <- aperm(pairs, rep(seq_len(rank), each = 2L) + c(rank, 0L))
  dim(result) <- extents
  if (make.dimnames) {
    dimnames(result) <- kronecker_labels(X, Y, padded(X), padded(Y))
  }
  result
}

kronecker_labels <- function(x, y, x_extents, y_extents) {
  of_side <- function(z, extents, side) {
    c(dimnames(z) %||% list(names(z)), vector("list", side))[[side]] %||% character(extents[side])
  }
  if (!is.null(outer_labels(x, y))) {
    lapply(seq_along(x_extents), function(side) {
      slow <- rep(of_side(x, x_extents, side), each = y_extents[side])
      paste(slow, of_side(y, y_extents, side), sep = ":")
    })
  }
}

sweep <- mask_with_function("sweep", c("x", "STATS"), quote(device_sweep()), takes_sparse = TRUE)

device_sweep <- function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- as_function(FUN)
  if (is_sparse(x)) {
    return(sparse_sweep(x, MARGIN, STATS, FUN, ...))
  }
  sides <- chosen_sides(x, MARGIN)
  if (is.null(sides) && is_operand(STATS)) {
    # Only a mistake is wanted from this, and not a call of the user's function.
    trial <- list(hollow(x), host_vector(MARGIN), hollow(STATS), function(...) NULL, FALSE)
    if (is_operand(x)) as_own_conditions(do.call(base::sweep, trial, quote = TRUE))
  }
  if (!are_filled_operands(x, STATS) || is.null(sides) || !is_flag(check.margin)) {
    return(on_host("sweep", list(x, MARGIN, STATS, FUN, check.margin, ...)))
  }
  extents <- dim(x)
  if (check.margin && !identical(dim(STATS) %||% length(STATS), extents[sides])) {
    # With a further side that is empty, base R warns as it would and has nothing to do.
    empty <- base::array(0, c(extents, 0L))
    as_own_conditions(base::sweep(empty, sides, hollow(STATS), function(...) NULL))
  }
  STATS <- in_precision_of(STATS, sole_precision(list(x, STATS)))
  FUN(x, spread_over_margin(STATS, extents, sides), ...)
}

# An array of these extents, through which `values` runs along `sides` first.
spread_over_margin <- function(values, extents, sides) {
  order <- c(sides, seq_along(extents)[-sides])
  places <- base::match(seq_along(extents), order)
  spread <- permute_values(recycle_values(values, prod(extents)), extents[order], places)
  with_attributes(spread, dim = extents)
}

proportions <- mask("proportions", "base", gpu_among("x"), quote(device_proportions()))
prop.table <- mask("prop.table", "base", gpu_among("x"), quote(device_proportions()))

device_proportions <- function(x, margin = NULL) {
  sides <- chosen_sides(x, margin)
  if (!is_operand(x) || length(x) == 0L || length(margin) > 0L && is.null(sides)) {
    return(check_then_host("proportions", list(x, margin)))
  }
  if (is.null(sides)) {
    return(x / sum(x))
  }
  extents <- dim(x)
  # The order of the sides changes no sum; in their own order they are read most directly.
  is_kept <- seq_along(extents) %among% sides
  sides <- base::which(is_kept)
  shape <- c(prod(extents[is_kept]), prod(extents[!is_kept]))
  check_extents(shape)
  sums <- if (is_kept[1L]) {
    values <- permute_values(x, extents, c(sides, base::which(!is_kept)))
    rowSums(with_attributes(values, dim = shape))
  } else {
    values <- permute_values(x, extents, c(base::which(!is_kept), sides))
    colSums(with_attributes(values, dim = rev(shape)))
  }
  x / spread_over_margin(in_precision_of(sums, x), extents, sides)
}
