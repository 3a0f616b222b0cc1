# The lagged series of gpu_granger(), and the regression of each on its own past.

# list(window, rows, lag, count). `window(members, k)` gives list(columns, floors) for those series,
# counted from 0: their centred values at lag k, or fewer `rows` with the same inner products. What
# a projection leaves of a column counts as nothing unless its length exceeds the floor.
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
  centred <- function(run) scaled(run) - down_rows(means, run[2L]) - down_rows(rests, run[2L])
  is_tall <- extents[1L] >= 16 * extents[2L] && prod(extents) > budget / 8
  triangle <- if (is_tall) triangle_by_panels(centred, extents, budget)
  rows <- extents[1L + is_tall]
  window <- function(members, k) {
    numbers <- members + k * as.double(count)
    own <- function(statistic) gather_values(statistic, numbers + 1)
    down <- function(statistic) down_rows(stored(own(statistic)), rows)
    columns <- stored(
      if (is_tall) {
        columns_from(triangle, numbers * rows, rows)
      } else {
        starts <- members * nrow(x) + (lag - k)
        columns_from(values, starts, rows) * down(scales) - down(means) - down(rests)
      }
    )
    # For a lag this is lm()'s tolerance, but of the centred column. Below the second bound lie only
    # the roundings of the data.
    floors <- pmax(
      (if (k > 0) 1e-7 else 1e-12) * column_lengths(columns, length(members)),
      16 * .Machine$double.eps * sqrt(extents[1L]) * abs(own(means))
    )
    list(columns = columns, floors = floors)
  }
  list(window = window, rows = rows, lag = lag, count = count)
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

column_lengths <- function(x, count) sqrt(reduce_lanes(x * x, "sum", count))

# Gram-Schmidt for many problems at once: each array holds one column of each. Gives list(unit,
# length, inside): the direction and the length of what `columns` have outside `basis`, both zero
# unless that exceeds `floors`; and their coordinates on each array of `basis`.
orthogonal_part <- function(columns, basis, floors) {
  count <- length(floors)
  rows <- length(columns) / count
  inside <- NULL
  # One pass leaves errors of the size of what it took away.
  for (pass in seq_len(if (length(basis) > 0L) 2L else 0L)) {
    shares <- lapply(basis, function(unit) reduce_lanes(unit * columns, "sum", count))
    inside <- inside %||% shares
    for (k in seq_along(basis)) {
      columns <- columns - basis[[k]] * down_rows(shares[[k]], rows)
    }
    columns <- stored(columns)
  }
  lengths <- column_lengths(columns, count)
  is_kept <- lengths > floors
  list(
    unit = stored(columns * down_rows(select_values(is_kept, 1 / lengths, 0), rows)),
    length = lengths * is_kept,
    inside = inside
  )
}

# A `run` of the series, each on its own lags. `bases` has the columns of one series side by side,
# with zeros for a lag that adds nothing, and `least_pivots` a value for each of those columns.
own_fits <- function(series, run, after_lag) {
  members <- zero_based(run[2L]) + run[1L]
  basis <- least_pivots <- list()
  ranks <- 0L
  for (k in seq_len(series$lag)) {
    window <- series$window(members, k)
    part <- orthogonal_part(window$columns, basis, window$floors)
    basis[[k]] <- part$unit
    # Above this, a pair's pivot is no rounding error, and its lag is clear of the floor.
    least <- pmax((2 * window$floors / part$length)^2, 1e-8)
    least_pivots[[k]] <- select_values(part$length > 0, least, 0)
    ranks <- ranks + (part$length > 0)
    after_lag()
  }
  window <- series$window(members, 0L)
  part <- orthogonal_part(window$columns, basis, window$floors)
  bases <- join_and_discard(basis, run[2L])
  list(
    members = members,
    bases = with_attributes(bases, dim = c(series$rows, run[2L] * series$lag)),
    residuals = with_attributes(part$unit, dim = c(series$rows, run[2L])),
    residual_floors = window$floors / part$length,
    is_testable = part$length > 0,
    least_pivots = join_values(least_pivots, run[2L]),
    ranks = ranks
  )
}
