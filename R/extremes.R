# Where the least or the greatest value is.

which.min <- mask("which.min", "base", gpu_among("x"), quote(which_extreme("which.min")))
which.max <- mask("which.max", "base", gpu_among("x"), quote(which_extreme("which.max")))

which_extreme <- function(name, x) {
  if (!is_operand(x) || length(x) == 0L) {
    return(on_host(name, list(x), stays = FALSE))
  }
  position <- .Call(ffi_statistic, x, name, TRUE)
  if (is.na(position)) {
    return(integer())
  }
  if (position <= .Machine$integer.max) {
    position <- as.integer(position)
  }
  names(position) <- names(x)[position]
  position
}

max.col <- mask("max.col", "base", gpu_among("m"), quote(device_max_col()))

device_max_col <- function(m, ties.method) {
  method <- chosen_from(ties.method, c("random", "first", "last"))
  if (!is_operand(m) || length(m) == 0L || is.null(method)) {
    return(on_host("max.col", list(m, ties.method)))
  }
  extents <- dim(if (is.matrix(m)) m else as.matrix(m))
  rows <- extents[1L]
  first_greatest <- function(values) reduce_lanes(values, "which.max", rows, by_row = TRUE)
  as.integer(switch(
    method,
    first = first_greatest(m),
    last = {
      reversed <- view_values(m, extents, c(1, -rows), offset = length(m) - rows)
      extents[2L] + 1 - first_greatest(reversed)
    },
    random = any_greatest(with_attributes(m), extents)
  ))
}

# The column of each row's mark, or more than the number of columns for a row that has several. Each
# mark adds its column and that number, so one sum tells both. The marks are consumed.
sole_marked_column <- function(marks, extents) {
  columns <- extents[2L]
  weights <- along_side(zero_based(columns) + (columns + 1), extents, 2L)
  terms <- consume_op("*", marks, weights)
  on.exit(discard(terms))
  reduce_lanes(terms, "sum", extents[1L], by_row = TRUE) - columns
}

# A value ties with its row's greatest if it is within 1e-5 of the row's largest finite magnitude.
# R's generator is used only if some row has a tie.
any_greatest <- function(values, extents) {
  rows <- extents[1L]
  columns <- extents[2L]
  limits <- reduce_lanes(values, "range", rows, by_row = TRUE)
  greatest <- view_values(limits, rows, 2, offset = 1)
  magnitude <- apply_op("pmax", -view_values(limits, rows, 2), greatest)
  if (any(is.infinite(magnitude))) {
    finite <- apply_op("ifelse", is.finite(values), abs(values), 0)
    magnitude <- reduce_lanes(finite, "max", rows, by_row = TRUE)
  }
  least_tied <- greatest - 1e-5 * magnitude
  chosen <- sole_marked_column(values >= least_tied, extents)
  open <- which_values(chosen > columns)
  count <- length(open)
  if (count == 0L) {
    return(chosen)
  }
  cells <- along_side(zero_based(columns) * rows, c(count, columns), 2L) + open
  is_tied <- gather_values(values, cells) >= gather_values(least_tied, open)
  lots <- apply_op("ifelse", is_tied, gpu_runif(length(cells)), -1)
  winners <- reduce_lanes(lots, "which.max", count, by_row = TRUE)
  assign_values(chosen, open, winners, may_repeat = FALSE)
}
