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
  check_extents(c(nrow(x), ncol(x)) * (lag + 1))
  granger_tests(x, lag, values_per_block(length(x) + 3 * ncol(x)^2))
}

granger_tests <- function(x, lag, budget) {
  extents <- rep(ncol(x), 2L)
  series <- lagged_series(x, lag, budget)
  fits <- own_fits(series)
  on.exit(discard(fits$bases, fits$residuals))
  strips <- even_runs(ncol(x), budget / ncol(x) / (lag * (lag + 1) + 2))
  bar <- progress_bar(ncol(x))
  on.exit(bar$close(), add = TRUE)
  tidy <- garbage_watch(32 * budget)
  pieces <- lapply(strips, function(run) {
    found <- quick_pairs(fits, run)
    redo_pairs(found, series, fits, run, budget, function(share) {
      tidy()
      bar$reach(run[1L] + share * run[2L])
    })
  })
  joined <- function(name) join_values(lapply(pieces, `[[`, name))
  df1 <- joined("added")
  df2 <- nrow(x) - lag - 1L - along_side(fits$ranks, extents, 2L) - df1
  statistic <- select_values(df1 > 0L, joined("gain") * df2 / df1, NA_real_)
  labels <- list(cause = colnames(x), effect = colnames(x))
  labelled <- function(values) stored(with_attributes(values, dim = extents, dimnames = labels))
  statistic <- labelled(statistic)
  p_value <- select_values(df1 > 0L, pf(statistic, df1, df2, lower.tail = FALSE), NA_real_)
  is_own <- compare_indices(extents, `==`)
  list(
    statistic = statistic,
    p.value = labelled(p_value),
    df1 = labelled(select_values(is_own, NA, df1)),
    df2 = labelled(select_values(is_own, NA, df2))
  )
}

# list(windows, floors, lag, count). `windows` has the centred series at lag 0, then at lag 1, and
# so on; or fewer rows with the same inner products. What is left of one of its columns counts as
# nothing unless its norm exceeds the floor.
lagged_series <- function(x, lag, budget) {
  count <- ncol(x)
  extents <- c(nrow(x) - lag, count * (lag + 1))
  values <- widened(x)
  largest <- host_vector(reduce_lanes(abs(values), "max", count))
  if (!all(is.finite(largest))) {
    text <- "`x` must have no missing or infinite values, but column %d has."
    stop_kiln("argument", sprintf(text, base::which(!is.finite(largest))[1L]))
  }
  scales <- gpu(rep(column_scales(largest), lag + 1))
  scaled <- function(run) {
    view_values(values, c(run[2L], count, lag + 1), c(1, nrow(x), -1), run[1L] + lag) *
      down_rows(scales, run[2L])
  }
  whole <- c(0, extents[1L])
  means <- reduce_lanes(scaled(whole), "mean", extents[2L])
  # Far from the origin, the rounding of a mean is large beside the spread.
  rests <- reduce_lanes(scaled(whole) - down_rows(means, extents[1L]), "mean", extents[2L])
  centred <- function(run) scaled(run) - down_rows(means, run[2L]) - down_rows(rests, run[2L])
  windows <- if (extents[1L] >= 16 * extents[2L] && prod(extents) > budget / 8) {
    triangle_by_panels(centred, extents, budget)
  } else {
    with_attributes(centred(whole), dim = extents)
  }
  # For the lags this is lm()'s tolerance, but of centred columns. Below the second bound lie only
  # the roundings of the data.
  tolerances <- gpu(rep(c(1e-12, 1e-7), c(count, count * lag)))
  floors <- pmax(
    tolerances * column_lengths(windows, extents[2L]),
    16 * .Machine$double.eps * sqrt(extents[1L]) * abs(means)
  )
  list(windows = windows, floors = floors, lag = lag, count = count)
}

column_lengths <- function(x, count) sqrt(reduce_lanes(x * x, "sum", count))

# Gram-Schmidt for `count` problems at once. Each array holds one column of each problem. Gives
# list(unit, length, inside): the direction and the length of what `columns` have outside `basis`,
# both zero unless that exceeds `floors`; and their coordinate on each array of `basis`.
orthogonal_part <- function(columns, basis, floors) {
  count <- length(floors)
  rows <- length(columns) / count
  inside <- NULL
  # One pass leaves errors of the size of what it took away.
  for (pass in 1:2) {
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

# Each series on its own lags. `bases` has the columns of one series side by side, with zeros for
# a lag that adds nothing, and `least_pivots` a value for each of them.
own_fits <- function(series) {
  count <- series$count
  rows <- nrow(series$windows)
  floors <- function(k) view_values(series$floors, count, 1, k * count)
  window <- function(k) with_attributes(column_range(series$windows, k * count, count))
  basis <- least_pivots <- list()
  ranks <- 0L
  tidy <- garbage_watch(max(16 * rows * count, 2^25))
  for (k in seq_len(series$lag)) {
    part <- orthogonal_part(window(k), basis, floors(k))
    basis[[k]] <- part$unit
    # Above this, a pair's pivot is no rounding error, and its lag is clear of the floor.
    least <- pmax((2 * floors(k) / part$length)^2, 1e-8)
    least_pivots[[k]] <- select_values(part$length > 0, least, 0)
    ranks <- ranks + (part$length > 0)
    tidy()
  }
  part <- orthogonal_part(window(0), basis, floors(0))
  list(
    bases = with_attributes(join_values(basis, count), dim = c(rows, count * series$lag)),
    residuals = with_attributes(part$unit, dim = c(rows, count)),
    residual_floors = floors(0) / part$length,
    is_testable = part$length > 0,
    least_pivots = join_values(least_pivots, count),
    ranks = ranks
  )
}

# list(gain, added, doubtful) for every cause and a `run` of effects. `gain` is the sum of squares
# that the cause explains over that which it leaves, and `added` how many of its lags count.
quick_pairs <- function(fits, run) {
  count <- ncol(fits$residuals)
  lag <- ncol(fits$bases) %/% count
  shape <- c(count, run[2L])
  pairs <- prod(shape)
  batch <- function(kind, a, b, columns = lag) {
    run_batch(kind, a, b, as.integer(c(lag, columns, lag, pairs)), NULL)
  }
  effects <- if (run[2L] < count) column_range(fits$bases, run[1L] * lag, run[2L] * lag)
  cosines <- matrix_product("crossprod", fits$bases, effects)
  targets <- matrix_product("crossprod", fits$bases, column_range(fits$residuals, run[1L], run[2L]))
  height <- as.double(count) * lag
  slices <- function(strides) view_values(cosines, c(lag, lag, shape), c(strides, lag, height * lag))
  overlap <- batch("multiply", slices(c(1, height)), slices(c(height, 1)))$values
  # The cross-products of the cause's basis, once the effect's is projected out.
  gram <- gpu(as.vector(base::diag(lag))) - overlap
  factored <- batch("cholesky", gram, NULL)
  solved <- batch("solve", gram, targets, 1L)
  by_pair <- function(values) reduce_lanes(values, "sum", pairs)
  pivots <- view_values(factored$values, c(lag, pairs), c(lag + 1, lag^2))^2
  explained <- by_pair(solved$values * with_attributes(targets))
  # An error in `gram` reaches `explained` through the squares of the coefficients.
  is_sound <- by_pair(solved$values^2) <= 1e6 * pmin(explained, 1 - explained) &
    by_pair(pivots > fits$least_pivots) == lag &
    !(factored$doubts | solved$doubts)
  of_effect <- function(values) view_values(values, shape, c(0, 1), run[1L])
  is_wanted <- of_effect(fits$is_testable) &
    along_side(zero_based(count), shape, 1L) != of_effect(zero_based(count))
  list(
    gain = stored(explained / (1 - explained)),
    added = stored(along_side(fits$ranks, shape, 1L) * is_wanted),
    doubtful = which_values(is_wanted & (is.na(is_sound) | !is_sound))
  )
}

# `found` with its doubtful pairs put right. `report` is told what share of them is done.
redo_pairs <- function(found, series, fits, run, budget, report) {
  total <- length(found$doubtful)
  if (total > 0L) {
    chunks <- even_runs(total, budget / nrow(fits$bases) / (series$lag + 1))
    redone <- lapply(chunks, function(chunk) {
      report(chunk[1L] / total)
      places <- view_values(found$doubtful, chunk[2L], 1, chunk[1L]) - 1
      stable_pairs(series, fits, places %% series$count, places %/% series$count + run[1L])
    })
    for (name in c("gain", "added")) {
      values <- join_values(lapply(redone, `[[`, name))
      found[[name]] <- assign_values(found[[name]], found$doubtful, values, may_repeat = FALSE)
    }
  }
  report(1)
  found[c("gain", "added")]
}

# list(gain, added) for these `causes` and `effects`, which count from 0.
stable_pairs <- function(series, fits, causes, effects) {
  rows <- nrow(fits$bases)
  lags <- seq_len(series$lag)
  columns <- function(x, places) {
    stored(gather_values(x, down_rows(stored(places * rows + 1), rows) + zero_based(rows)))
  }
  basis <- lapply(lags, function(k) columns(fits$bases, effects * series$lag + (k - 1)))
  added <- 0L
  for (k in lags) {
    places <- causes + k * series$count
    floors <- gather_values(series$floors, places + 1)
    part <- orthogonal_part(columns(series$windows, places), basis, floors)
    basis <- c(basis, list(part$unit))
    added <- added + (part$length > 0)
  }
  floors <- gather_values(fits$residual_floors, effects + 1)
  part <- orthogonal_part(columns(fits$residuals, effects), basis[-lags], floors)
  explained <- Reduce(`+`, lapply(part$inside, `^`, 2))
  list(gain = stored(explained / part$length^2), added = stored(added))
}
