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
  cells <- as.double(ncol(x)) * ncol(y %||% x)
  check_length(cells)
  mutual_information(x, y, bins, order, values_per_block(cells + length(x) + length(y)))
}

mutual_information <- function(x, y, bins, order, budget) {
  is_symmetric <- is.null(y)
  left <- binned_columns(x, bins, order)
  right <- if (is_symmetric) left else binned_columns(y, bins, order)
  extents <- c(ncol(x), ncol(y %||% x))
  down <- even_runs(extents[1L], sqrt(budget) / bins)
  across <- even_runs(extents[2L], sqrt(budget) / bins)
  panels <- even_runs(nrow(x), budget / bins / max(down[[1L]][2L], across[[1L]][2L]))
  tiles <- if (is_symmetric) choose(length(down) + 1, 2) else prod(length(down), length(across))
  bar <- progress_bar(tiles * length(panels))
  on.exit(bar$close())
  tidy <- garbage_watch(16 * budget)
  done <- 0
  after_panel <- function() {
    tidy()
    bar$reach(done <<- done + 1)
  }
  strips <- lapply(seq_along(across), function(j) {
    pieces <- lapply(if (is_symmetric) j:length(down) else seq_along(down), function(i) {
      other <- if (!is_symmetric || i != j) right
      counts <- joint_weights(left, down[[i]], other, across[[j]], panels, after_panel)
      on.exit(discard(counts))
      tile_information(counts, bins, nrow(x))
    })
    join_and_discard(pieces, across[[j]][2L])
  })
  packed <- join_and_discard(strips)
  on.exit(discard(packed), add = TRUE)
  values <- if (is_symmetric) unpacked_strips(packed, across) else packed
  factors <- along_side(left$factors, extents, 1L) * along_side(right$factors, extents, 2L)
  labels <- dense_labels(list(colnames(x), colnames(y %||% x)))
  # Rounding can take the information of independent columns below zero.
  result <- select_values(is.na(factors), NA_real_, pmax(values, 0) * factors)
  stored(with_attributes(result, dim = extents, dimnames = labels))
}

# list(weights, factors). `weights(rows, columns)` takes two runs, and gives a matrix with those
# rows, whose columns are those columns for each bin in turn. A column's factor is NA if it is not
# finite, 0 if it is constant, and otherwise 1.
binned_columns <- function(x, bins, order) {
  values <- widened(x)
  limits <- base::matrix(host_vector(reduce_lanes(values, "range", ncol(x))), 2L)
  is_finite <- is.finite(limits[1L, ]) & is.finite(limits[2L, ])
  varies <- is_finite & limits[1L, ] < limits[2L, ]
  # Powers of two change no digit, and keep the widest range from overflowing.
  scales <- column_scales(base::pmax(abs(limits[1L, ]), abs(limits[2L, ])))
  lowest <- gpu(limits[1L, ] * scales)
  widths <- gpu(base::ifelse(varies, limits[2L, ] * scales - limits[1L, ] * scales, NA_real_))
  scales <- gpu(scales)
  spans <- bins - order + 1
  weights <- function(rows, columns) {
    shape <- c(rows[2L], columns[2L])
    own <- function(statistic) view_values(statistic, shape, c(0, 1), columns[1L])
    block <- view_values(values, shape, c(1, nrow(x)), rows[1L] + columns[1L] * nrow(x))
    # Dividing last puts a whole number that is on a bin's edge exactly there.
    places <- (block * own(scales) - own(lowest)) * spans / own(widths)
    places <- select_values(is.na(places), 0, pmin(places, spans))
    with_attributes(spline_weights(places, bins, order), dim = c(rows[2L], columns[2L] * bins))
  }
  list(weights = weights, factors = gpu(base::ifelse(is_finite, as.double(varies), NA_real_)))
}

# All B-splines, one after another, at `places` from 0 to bins - order + 1. The knots are the whole
# numbers, and repeat at both ends. De Boor's recurrence gives the `order` that are not zero.
spline_weights <- function(places, bins, order) {
  places <- stored(places)
  count <- as.double(length(places))
  spans <- bins - order + 1
  span <- pmin(floor(places), spans - 1)
  fraction <- places - span
  before <- lapply(seq_len(order - 1L), function(step) fraction + pmin(span, step - 1))
  after <- lapply(seq_len(order - 1L), function(step) pmin(spans - span, step) - fraction)
  splines <- list(recycle_values(1, count))
  for (degree in seq_len(order - 1L)) {
    carried <- 0
    for (k in seq_len(degree)) {
      share <- splines[[k]] / (after[[k]] + before[[degree + 1L - k]])
      splines[[k]] <- carried + after[[k]] * share
      carried <- before[[degree + 1L - k]] * share
    }
    splines[[degree + 1L]] <- carried
  }
  splines <- join_values(splines)
  cells <- zero_based(count * order) + (span * count + 1)
  on.exit(discard(places, splines, cells))
  assign_values(recycle_values(0, count * bins), cells, splines, may_repeat = FALSE)
}

# The joint histograms of two runs of columns. With no `right`, of the first run with itself.
joint_weights <- function(left, down, right, across, panels, after_panel) {
  product_at <- function(rows) {
    first <- left$weights(rows, down)
    second <- if (!is.null(right)) right$weights(rows, across)
    product <- matrix_product("crossprod", first, second)
    discard(first, second)
    after_panel()
    list(product)
  }
  sum_over(panels, product_at, report = invisible)[[1L]]
}

# The entropy of each of the `lanes` rows of `counts`, which add up to `total`.
row_entropies <- function(counts, lanes, total) {
  shares <- counts / total
  terms <- shares * log(pmax(shares, .Machine$double.xmin))
  reduce_lanes(terms, "sum", lanes, by_row = TRUE) / -log(2)
}

tile_information <- function(counts, bins, total) {
  shape <- dim(counts) / bins
  height <- as.double(nrow(counts))
  strides <- c(1, height, shape[1L], height * shape[2L])
  joint <- row_entropies(view_values(counts, c(shape, bins, bins), strides), prod(shape), total)
  # A value's weights add up to 1, so any one partner gives a column's own histogram.
  own <- function(side) {
    digits <- c(side, side + 2L, 5L - side)
    cells <- view_values(counts, c(shape[side], bins, bins), strides[digits])
    histograms <- reduce_lanes(cells, "sum", shape[side] * bins, by_row = TRUE)
    along_side(row_entropies(histograms, shape[side], total), shape, side)
  }
  own(1L) + own(2L) - joint
}

# The symmetric matrix whose `runs` of columns are in `packed`, each from its diagonal tile down.
unpacked_strips <- function(packed, runs) {
  widths <- vapply(runs, `[`, 0, 2L)
  extents <- rep(sum(widths), 2L)
  heights <- rep(extents[1L] - vapply(runs, `[`, 0, 1L), widths)
  starts <- gpu(cumsum(heights) - extents[1L] + 1)
  indices <- zero_based(extents[1L])
  cells <- function(side) {
    along_side(starts, extents, side) + along_side(indices, extents, 3L - side)
  }
  gather_values(packed, select_values(compare_indices(extents, `>=`), cells(2L), cells(1L)))
}
