# gpu_mutual_info(): the B-spline estimate of Daub, Steuer, Selbig and Kloska (2004).
#
# Each value spreads a weight of 1 over neighbouring bins, so the joint histograms of all pairs of
# columns are one cross-product of the weights. It is made and reduced a tile at a time.

gpu_mutual_info <- function(x, bins = 10L, order = 3L, y = NULL) {
  x <- observation_matrix(x, "x")
  if (!is.null(y)) {
    y <- observation_matrix(y, "y")
    if (nrow(y) != nrow(x)) {
      text <- "`x` and `y` must have the same number of rows, not %d and %d."
      stop_kiln("shape", sprintf(text, nrow(x), nrow(y)))
    }
  }
  bins <- whole_argument(bins, "bins", 2, 1024)
  order <- whole_argument(order, "order", 1, bins)
  check_length(prod(pair_extents(x, y)))
  mutual_information(x, y, bins, order, values_per_block(3 * length(x) + 3 * length(y)))
}

mutual_information <- function(x, y, bins, order, budget) {
  left <- binned_columns(x, bins, order)
  right <- if (!is.null(y)) binned_columns(y, bins, order)
  extents <- pair_extents(x, y)
  down <- even_runs(extents[1L], sqrt(budget) / bins)
  across <- even_runs(extents[2L], sqrt(budget) / bins)
  panels <- aligned_runs(nrow(x), budget / bins / max(down[[1L]][2L], across[[1L]][2L]))
  tiles <- if (is.null(y)) choose(length(down) + 1, 2) else prod(length(down), length(across))
  bar <- progress_bar(tiles * length(panels))
  on.exit(bar$close())
  done <- 0
  report <- function(panel) bar$reach(done + panel)
  result <- stored(recycle_values(0, prod(extents)))
  # A column's own entropy comes from the first tile that has it.
  own <- list(vector("list", length(down)), vector("list", length(across)))
  for (j in seq_along(across)) {
    for (i in seq_len(if (is.null(y)) j else length(down))) {
      other <- if (!is.null(y)) {
        right
      } else if (i < j) {
        left
      }
      shares <- joint_shares(left, down[[i]], other, across[[j]], panels, bins, report)
      own[[1L]][[i]] <- own[[1L]][[i]] %||% own_entropies(shares, bins, 1L)
      own[[2L]][[j]] <- own[[2L]][[j]] %||% own_entropies(shares, bins, 2L)
      corner <- down[[i]][1L] + across[[j]][1L] * extents[1L]
      found <- tile_information(shares, bins, own[[1L]][[i]], own[[2L]][[j]])
      overwrite(result, as_layout(dim(shares) / bins, c(1, extents[1L]), corner), found)
      discard(shares, found)
      report(length(panels))
      done <- done + length(panels)
    }
  }
  result <- finish_products(result, left, right, nrow(x), FALSE, FALSE, divisor = 1)
  labels <- dense_labels(list(colnames(x), colnames(y %||% x)))
  with_attributes(result, dim = extents, dimnames = labels)
}

# A side for finish_products(), under which a column that is not finite gives NA, and a constant one
# 0. Its `weights(rows, columns)` takes two runs, and gives a matrix with those rows, whose columns
# are those columns for each bin in turn.
binned_columns <- function(x, bins, order) {
  values <- widened(x)
  limits <- base::matrix(host_vector(reduce_lanes(values, "range", ncol(x))), 2L)
  is_finite <- is.finite(limits[1L, ]) & is.finite(limits[2L, ])
  varies <- is_finite & limits[1L, ] < limits[2L, ]
  # Powers of two change no digit, and keep the widest range from overflowing.
  scales <- column_scales(base::pmax(abs(limits[1L, ]), abs(limits[2L, ])))
  lowest <- limits[1L, ] * scales
  widths <- base::ifelse(varies, limits[2L, ] * scales - lowest, NA_real_)
  arrays <- list(values, gpu(base::rbind(scales, lowest, widths)))
  weights <- function(rows, columns) {
    found <- .Call(ffi_spline_weights, arrays, as.integer(c(nrow(x), rows, columns, bins, order)))
    with_attributes(found, dim = c(rows[2L], columns[2L] * bins))
  }
  flaws <- list(missing = !is_finite, infinite = FALSE, constant = FALSE)
  list(count = ncol(x), weights = weights, factors = as.double(varies), flaws = flaws)
}

# The joint histograms of two runs of columns, each of which adds up to 1. With no `right`, of the
# first run with itself.
joint_shares <- function(left, down, right, across, panels, bins, report) {
  counts <- sum_of_products(panels, report = report, function(rows) {
    without_null(left$weights(rows, down), if (!is.null(right)) right$weights(rows, across))
  })
  side <- function(run) list(count = run[2L] * bins)
  rows <- sum(panels[[length(panels)]])
  other <- if (!is.null(right)) side(across)
  shares <- finish_products(counts, side(down), other, rows, FALSE, FALSE, divisor = rows)
  with_attributes(shares, dim = c(down[2L], across[2L]) * bins)
}

# The entropy of each of the `lanes` rows of `shares`, which it gives up.
row_entropies <- function(shares, lanes) {
  logs <- consume_op("log", apply_op("pmax", shares, .Machine$double.xmin))
  terms <- consume_op("*", shares, logs)
  on.exit(discard(terms))
  reduce_lanes(terms, "sum", lanes, by_row = TRUE) / -log(2)
}

# From one column to the next and from one bin to the next, down and across a tile.
tile_strides <- function(shares, bins) {
  height <- as.double(nrow(shares))
  c(1, height, height / bins, height * ncol(shares) / bins)
}

# A value's weights add up to 1, so any one partner gives a column's own histogram.
own_entropies <- function(shares, bins, side) {
  count <- dim(shares)[side] / bins
  strides <- tile_strides(shares, bins)[c(side, side + 2L, 5L - side)]
  cells <- view_values(shares, c(count, bins, bins), strides)
  on.exit(discard(cells))
  stored(row_entropies(reduce_lanes(cells, "sum", count * bins, by_row = TRUE), count))
}

tile_information <- function(shares, bins, left, right) {
  shape <- dim(shares) / bins
  cells <- view_values(shares, c(shape, bins, bins), tile_strides(shares, bins))
  information <- for_each_pair(left, right, `+`) - row_entropies(cells, prod(shape))
  # Rounding can take the information of independent columns below zero.
  apply_op("pmax", information, 0)
}
