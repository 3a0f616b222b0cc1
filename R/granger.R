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
  granger_tests(x, lag, values_per_block(length(x) + 3 * ncol(x)^2))
}

granger_tests <- function(x, lag, budget) {
  extents <- rep(ncol(x), 2L)
  found <- all_pairs(lagged_series(x, lag, budget), budget)
  on.exit(discard(found$gain, found$added))
  labels <- list(cause = colnames(x), effect = colnames(x))
  labelled <- function(is_defined, values) {
    values <- select_values(is_defined, values, NA)
    stored(with_attributes(values, dim = extents, dimnames = labels))
  }
  is_pair <- compare_indices(extents, `!=`)
  df1 <- labelled(is_pair, found$added)
  df2 <- labelled(is_pair, nrow(x) - lag - 1L - along_side(found$ranks, extents, 2L) - df1)
  has_test <- is_pair & df1 > 0L
  statistic <- labelled(has_test, found$gain * df2 / df1)
  p_value <- labelled(has_test, pf(statistic, df1, df2, lower.tail = FALSE))
  list(statistic = statistic, p.value = p_value, df1 = df1, df2 = df2)
}

# list(gain, added, ranks). For each pair, `gain` is the sum of squares that the cause explains over
# that which it leaves, and `added` how many of its lags count. `ranks` counts each series' own.
all_pairs <- function(series, budget) {
  lag <- series$lag
  runs <- even_runs(series$count, min(sqrt(budget) / (lag + 1), budget / series$rows))
  bar <- progress_bar(length(runs)^2)
  on.exit(bar$close())
  tidy <- garbage_watch(16 * budget)
  done <- 0
  report <- function(share) {
    tidy()
    bar$reach(done + share)
  }
  tile <- function(causes, effects, cosines) {
    found <- quick_pairs(causes, effects, cosines)
    found <- redo_doubtful(found, series, causes, effects, budget, report)
    report(1)
    done <<- done + 1
    found
  }
  fits <- list()
  tiles <- base::matrix(list(), length(runs), length(runs))
  for (j in seq_along(runs)) {
    fits[[j]] <- own_fits(series, runs[[j]], function() report(0))
    for (i in seq_len(j)) {
      cosines <- matrix_product("crossprod", fits[[i]]$bases, if (i < j) fits[[j]]$bases)
      tiles[[i, j]] <- tile(fits[[i]], fits[[j]], cosines)
      if (i < j) {
        tiles[[j, i]] <- tile(fits[[j]], fits[[i]], t(cosines))
      }
    }
  }
  lapply(fits, function(fit) discard(fit$bases, fit$residuals))
  joined <- function(name) {
    join_and_discard(lapply(seq_along(runs), function(j) {
      join_and_discard(lapply(tiles[, j], `[[`, name), runs[[j]][2L])
    }))
  }
  ranks <- join_values(lapply(fits, `[[`, "ranks"))
  list(gain = joined("gain"), added = joined("added"), ranks = ranks)
}

# list(gain, added, doubtful) for two results of own_fits(), whose bases have these `cosines`.
quick_pairs <- function(causes, effects, cosines) {
  shape <- c(length(causes$members), length(effects$members))
  pairs <- prod(shape)
  height <- as.double(nrow(cosines))
  lag <- height / shape[1L]
  batch <- function(kind, a, b, columns = lag) {
    run_batch(kind, a, b, as.integer(c(lag, columns, lag, pairs)), NULL)
  }
  slices <- function(steps) view_values(cosines, c(lag, lag, shape), c(steps, lag, height * lag))
  overlap <- batch("multiply", slices(c(1, height)), slices(c(height, 1)))$values
  # The normal equations of the cause's basis, once the effect's is projected out.
  gram <- gpu(as.vector(base::diag(lag))) - overlap
  targets <- with_attributes(matrix_product("crossprod", causes$bases, effects$residuals))
  factored <- batch("cholesky", gram, NULL)
  solved <- batch("solve", gram, targets, 1L)
  by_pair <- function(values) reduce_lanes(values, "sum", pairs)
  pivots <- view_values(factored$values, c(lag, pairs), c(lag + 1, lag^2))^2
  explained <- by_pair(solved$values * targets)
  # A rounding in `gram` reaches `explained` through the squares of the coefficients.
  is_sound <- by_pair(solved$values^2) <= 1e5 * pmin(explained, 1 - explained) &
    by_pair(pivots > causes$least_pivots) == lag &
    !(factored$doubts | solved$doubts)
  is_wanted <- along_side(effects$is_testable, shape, 2L) &
    along_side(causes$members, shape, 1L) != along_side(effects$members, shape, 2L)
  list(
    gain = stored(explained / (1 - explained)),
    added = stored(along_side(causes$ranks, shape, 1L) * is_wanted),
    doubtful = which_values(is_wanted & (is.na(is_sound) | !is_sound))
  )
}

# `found` with its doubtful pairs put right. `report` is told what share of them is done.
redo_doubtful <- function(found, series, causes, effects, budget, report) {
  total <- length(found$doubtful)
  if (total == 0L) {
    return(found)
  }
  height <- length(causes$members)
  redone <- lapply(even_runs(total, budget / series$rows / (series$lag + 1)), function(run) {
    report(run[1L] / total)
    places <- view_values(found$doubtful, run[2L], 1, run[1L]) - 1
    members <- gather_values(causes$members, places %% height + 1)
    stable_pairs(series, members, effects, places %/% height)
  })
  sapply(c("gain", "added"), simplify = FALSE, function(name) {
    values <- join_values(lapply(redone, `[[`, name))
    assign_values(found[[name]], found$doubtful, values, may_repeat = FALSE)
  })
}

# list(gain, added) for pairs: each of these `members` of the series, with the one at its place
# among the `effects`. Both count from 0.
stable_pairs <- function(series, members, effects, places) {
  lags <- seq_len(series$lag)
  columns <- function(x, numbers) stored(with_attributes(columns_at(x, numbers)))
  basis <- lapply(lags, function(k) columns(effects$bases, places * series$lag + (k - 1)))
  on.exit(do.call(discard, basis))
  added <- 0L
  for (k in lags) {
    window <- series$window(members, k)
    part <- orthogonal_part(window$columns, basis, window$floors)
    basis <- c(basis, list(part$unit))
    added <- added + (part$length > 0)
  }
  floors <- gather_values(effects$residual_floors, places + 1)
  part <- orthogonal_part(columns(effects$residuals, places), basis[-lags], floors)
  explained <- Reduce(`+`, lapply(part$inside, `^`, 2))
  list(gain = stored(explained / part$length^2), added = stored(added))
}
