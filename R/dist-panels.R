# The lower triangle of a distance matrix, built from panels of its columns.

# The distances between the rows of `x`, in the order of a dist object. `cells` is a panel's size.
triangle_distances <- function(x, method, power, cells = NULL) {
  size <- as.double(nrow(x))
  metric <- metric_for(x, method, power)
  count <- size * (size - 1) / 2
  cells <- cells %||% panel_cells(count, if (is.null(metric$norms)) ncol(x) else 1)
  progress <- progress_bar(count)
  on.exit(progress$close())
  result <- recycle_values(0, count)
  skipped <- done <- 0
  while (done < count) {
    height <- size - skipped
    width <- min(height, ceiling(cells / height))
    panel <- panel_distances(x, metric, c(skipped, height), c(skipped, width))
    values <- below_diagonal(panel, height, width)
    before <- result
    result <- assign_values(before, as_layout(length(values), 1, done), values)
    done <- done + length(values)
    skipped <- skipped + width
    # The old version holds an undo record as large as the panel.
    discard(before, panel, values)
    progress$reach(done)
  }
  discard(metric$centre, metric$norms)
  result
}

# A panel is small beside the result, yet has enough work to repay its calls, and ends soon enough
# for an interrupt. `cost` is the number of terms in a cell.
panel_cells <- function(count, cost) min(max(count / 16, 2^20 / cost), 2^24, 2^32 / cost)

# What all panels share. It has `norms` if they go through products.
metric_for <- function(x, method, power) {
  if (method == "minkowski" && power %among% 1:2) {
    method <- c("manhattan", "euclidean")[power]
  }
  metric <- list(method = method, power = power, may_be_missing = !is_all_finite(x))
  if (method == "canberra") {
    sizes <- extremes(apply_op("ifelse", x != 0, abs(x), NA))
    metric$has_extremes <- sizes[1L] <= .Machine$double.xmin || sizes[2L] >= 2^1023
    metric$may_be_missing <- metric$has_extremes || any(sizes[3:4] > 0)
  }
  if (ncol(x) > few_columns && method %among% c("euclidean", "binary")) {
    metric$centre <- if (method == "euclidean") central_values(x)
    norms <- squared_norms(product_factor(x, c(0, nrow(x)), metric))
    # A row that is not finite, or could overflow, puts all its pairs in doubt.
    metric$norms <- stored(apply_op("ifelse", norms < 2^1020, norms, NA))
  }
  metric
}

# The distances of each of a run of `rows` from each of its leading `columns`, as a matrix with no
# attributes, which may be lazy. Only those below the diagonal need be right.
panel_distances <- function(x, metric, rows, columns) {
  by_products <- if (!is.null(metric$norms)) product_distances(x, metric, rows, columns)
  by_products %||% direct_distances(crossed_pairs(x, rows, x, columns), metric)
}

direct_distances <- function(pairs, metric) {
  pair_distances(pairs, metric$method, metric$power, metric$may_be_missing, metric$has_extremes)
}

# Rows whose squared distances are the metric's: for "binary", the numbers of bits that differ.
product_factor <- function(x, rows, metric) {
  if (metric$method == "euclidean") {
    return(centred_rows(x, rows, metric$centre))
  }
  values <- as_doubles(row_range(x, rows))
  # The second term makes a value that is not finite missing.
  (values != 0) + 0 * values
}

# |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, with the pairs in doubt redone from differences. NULL where
# those are so many that it is faster to redo all.
product_distances <- function(x, metric, rows, columns) {
  left <- product_factor(x, rows, metric)
  right <- if (identical(rows, columns)) left else product_factor(x, columns, metric)
  products <- row_products(left, right)
  discard(left, right)
  on.exit(discard(products))
  extents <- c(rows[2L], columns[2L])
  norm_sums <- function() {
    view_values(metric$norms, extents, c(1, 0), rows[1L]) +
      view_values(metric$norms, extents, c(0, 1), columns[1L])
  }
  squares <- function() consume_op("-", norm_sums(), 2 * products)

  is_sure <- consume_op(">", squares(), least_sure_square(norm_sums(), metric$method, ncol(x)))
  doubts <- unsure_below_diagonal(is_sure, extents)
  on.exit(discard(doubts), add = TRUE)
  if (length(doubts) > prod(extents) / 4) {
    return(NULL)
  }
  distances <- if (metric$method == "euclidean") {
    consume_op("sqrt", squares())
  } else {
    consume_op("/", squares(), consume_op("pmax", norm_sums() - products, 1))
  }
  if (length(doubts) == 0L) {
    return(distances)
  }
  cells <- rows_and_columns(doubts, rows[2L], c(rows[1L], columns[1L]))
  redone <- direct_distances(listed_pairs(x, cells$row, x, cells$column), metric)
  mended <- assign_values(distances, doubts, redone, may_repeat = FALSE)
  discard(distances, redone, cells$row, cells$column)
  mended
}

# The error of a square is about sqrt(columns) roundings of the norms, and what underflow takes.
# Above this bound, that is below 1e-13 of the distance. Bits are counted exactly.
least_sure_square <- function(norm_sums, method, columns) {
  if (method == "binary") {
    return(-1)
  }
  norm_sums * min(1 / 4, sqrt(columns) / 512) + columns * 2^-1020
}

# The positions at which `is_sure` is FALSE or NA. It is consumed.
unsure_below_diagonal <- function(is_sure, extents) {
  is_unsure <- consume_op("replace_where", is_sure, FALSE, TRUE)
  unsure <- which_values(is_unsure)
  discard(is_unsure)
  if (length(unsure) == 0L) {
    return(unsure)
  }
  offsets <- unsure - 1
  column <- consume_op("floor", offsets / extents[1L])
  is_below <- consume_op(">", offsets, consume_op("*", column, extents[1L] + 1))
  kept <- which_values(is_below)
  positions <- stored(gather_values(unsure, kept))
  discard(unsure, is_below, kept)
  positions
}

# Lazy: the values below the diagonal of the first `width` columns of a matrix of `height` rows.
below_diagonal <- function(x, height, width) {
  gather_values(x, below_diagonal_positions(height, width))
}

below_diagonal_positions <- function(height, width) {
  at <- zero_based(width * height - width * (width + 1) / 2)
  # Column k starts at k * height - k * (k + 1) / 2. The root is exact where that matters, as it is
  # then of a square.
  middle <- height - 0.5
  column <- floor(middle - apply_op("sqrt", middle^2 - 2 * at))
  at + (column * (column + 3) * 0.5 + 2)
}
