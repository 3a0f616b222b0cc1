# Work on pairs of columns, in parts that bound its memory.

# The result for all pairs, from compute(left, right) for some of its columns at a time. Those are
# runs of the columns of `x` and of `y`. A NULL `right` asks for all of a symmetric result.
by_panels <- function(x, y, compute) {
  extents <- as.double(pair_extents(x, y))
  panels <- even_runs(extents[2L], values_per_block(prod(extents)) / extents[1L])
  all_rows <- c(0, extents[1L])
  if (!is.null(y)) {
    return(join_over(panels, function(panel) compute(all_rows, panel)))
  }
  if (length(panels) == 1L) {
    return(compute(all_rows, NULL))
  }
  upper <- join_over(panels, function(panel) {
    unneeded <- recycle_values(0, (extents[1L] - sum(panel)) * panel[2L])
    join_values(list(compute(c(0, sum(panel)), panel), unneeded), panel[2L])
  })
  lower <- transposed_values(upper, extents)
  on.exit(discard(upper, lower))
  stored(select_values(compare_indices(extents, `<=`), upper, lower))
}

transposed_values <- function(x, extents) permute_values(x, extents, 2:1)

columns_in <- function(x, run) column_range(x, run[1L], run[2L])

# `result`, with the cells that are `marked` computed by compute(a, b). Column k of `a` and of `b`
# are a pair, and both are NA in a row where either is missing.
redo_pairs <- function(result, marked, x, y, compute) {
  extents <- as.double(pair_extents(x, y))
  cells <- which_values(if (is.null(y)) marked & compare_indices(extents, `<=`) else marked)
  if (length(cells) == 0L) {
    return(result)
  }
  left <- (cells - 1) %% extents[1L]
  right <- (cells - 1) %/% extents[1L]
  batches <- even_runs(length(cells), values_per_block(length(x)) / nrow(x))
  values <- join_over(batches, function(batch) {
    a <- columns_at(x, view_values(left, batch[2L], 1, batch[1L]))
    b <- columns_at(y %||% x, view_values(right, batch[2L], 1, batch[1L]))
    on_common_rows(a, b, compute)
  })
  if (is.null(y)) {
    mirrors <- select_values(left == right, NA, left * extents[1L] + right + 1)
    cells <- join_values(list(cells, mirrors))
  }
  assign_values(result, cells, values, may_repeat = FALSE)
}

on_common_rows <- function(a, b, compute) {
  compute(where_present(a, b), where_present(b, a))
}
