# gpu_granger(): F tests of Granger causality for all ordered pairs of columns.
#
# Each series gets an orthonormal basis of its centred lags, and a unit residual on that basis. A
# pair's test then needs only the cosines between those, which large products give for all pairs.
# A series' own persistence costs no digits that way. Pairs whose bases are nearly dependent, or
# that fit nearly exactly, do lose them, and are redone by Gram-Schmidt.

gpu_granger <- function(x, lag = 1L) {
  x <- observation_matrix(x, "x")
  lag <- whole_argument(lag, "lag", 1, .Machine$integer.max)
  if (ncol(x) < 2L) {
    stop_kiln("shape", "`x` must have a column for each of at least 2 series.")
  }
  if (nrow(x) < 3 * lag + 2) {
    text <- "With `lag = %d`, `x` must have at least %.0f rows, not %d."
    stop_kiln("shape", sprintf(text, lag, 3 * lag + 2, nrow(x)))
  }
  check_length(max(ncol(x)^2, length(x) * (lag + 1)))
  granger_tests(x, lag, values_per_block(4 * length(x)))
}

# As in core/granger_tasks.h.
granger_ops <- c(fit = 0L, test = 1L, redo = 2L)

granger_tests <- function(x, lag, budget) {
  series <- lagged_series(x, lag, budget)
  count <- as.double(ncol(x))
  filled <- function(value, length = count^2) stored(recycle_values(value, length))
  results <- list(
    statistic = filled(NA_real_),
    df1 = filled(NA_integer_),
    df2 = filled(NA_integer_)
  )
  changed <- c(list(filled(0, count * (lag + 1))), results)
  step <- function(op, given = NULL, runs = numeric(4L)) {
    .Call(
      ffi_granger,
      granger_ops[[op]],
      c(series$arrays, list(given), changed),
      series$layout,
      runs
    )
  }
  rows <- series$layout[["rows"]]
  test_all_pairs(step, even_runs(count, min(sqrt(budget), budget / rows) / (lag + 1)), rows)
  each_doubt(results$statistic, budget, budget / rows / (lag + 1), function(cells) {
    step("redo", cells)
  })
  labels <- list(cause = colnames(x), effect = colnames(x))
  results <- lapply(results, with_attributes, dim = rep(ncol(x), 2L), dimnames = labels)
  p_value <- pf(results$statistic, results$df1, results$df2, lower.tail = FALSE)
  c(results[1L], list(p.value = stored(p_value)), results[-1L])
}

# Only two of the `runs` of series have their bases at a time. They are made anew when needed.
test_all_pairs <- function(step, runs, rows) {
  bases_of <- function(run) {
    bases <- step("fit", NULL, c(run, run))
    with_attributes(bases, dim = c(rows, length(bases) / rows))
  }
  bar <- progress_bar(choose(length(runs) + 1, 2))
  on.exit(bar$close())
  for (j in seq_along(runs)) {
    right <- bases_of(runs[[j]])
    for (i in seq_len(j)) {
      left <- if (i < j) bases_of(runs[[i]]) else right
      cosines <- matrix_product("crossprod", left, if (i < j) right)
      step("test", cosines, c(runs[[i]], runs[[j]]))
      discard(left, cosines)
      bar$reach(choose(j, 2) + i)
    }
  }
}

# list(arrays, layout), as kiln_series has them. Long series are replaced by the triangle of all
# their lags, which has the same inner products.
lagged_series <- function(x, lag, budget) {
  count <- ncol(x)
  extents <- c(nrow(x) - lag, count * (lag + 1))
  values <- widened(x)
  scales <- gpu(rep(series_scales(values, count), lag + 1))
  # All series at lag 0, then all at lag 1, and so on.
  scaled <- function(run) {
    view_values(values, c(run[2L], count, lag + 1), c(1, nrow(x), -1), run[1L] + lag) *
      down_rows(scales, run[2L])
  }
  whole <- c(0, extents[1L])
  means <- reduce_lanes(scaled(whole), "mean", extents[2L])
  # Far from the origin, the rounding of a mean is large beside the spread.
  rests <- reduce_lanes(scaled(whole) - down_rows(means, extents[1L]), "mean", extents[2L])
  sizes <- c(cases = extents[1L], count = count, lag = lag)
  if (extents[1L] < 16 * extents[2L] || prod(extents) <= budget / 8) {
    layout <- c(lag, nrow(x), -1, rows = extents[1L], sizes)
    return(list(arrays = list(values, scales, means, rests), layout = layout))
  }
  centred <- function(run) scaled(run) - down_rows(means, run[2L]) - down_rows(rests, run[2L])
  list(
    arrays = list(triangle_by_panels(centred, extents, budget), NULL, means, NULL),
    layout = c(0, extents[2L], extents[2L] * count, rows = extents[2L], sizes)
  )
}

# Powers of two under which no square of a series overflows or underflows.
series_scales <- function(values, count) {
  largest <- host_vector(reduce_lanes(abs(values), "max", count))
  if (!all(is.finite(largest))) {
    text <- "`x` must have no missing or infinite values, but column %d has."
    stop_kiln("argument", sprintf(text, base::which(!is.finite(largest))[1L]))
  }
  column_scales(largest)
}
