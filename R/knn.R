# gpu_knn(): exact nearest neighbours. Products rule most rows out, and differences decide the rest.
#
# Rows are counted as in row-pairs.R. A set of neighbours is list(index, distance): for each query
# in turn, equally many, nearest first.

gpu_knn <- function(x, k, query = NULL) {
  x <- points_argument(x, "x")
  is_self <- is.null(query)
  if (nrow(x) < 1L + is_self) {
    stop_kiln(
      "shape",
      sprintf("`x` must have at least %s.", c("one row", "two rows")[1L + is_self])
    )
  }
  query <- if (is_self) x else points_argument(query, "query")
  if (ncol(query) != ncol(x)) {
    text <- "`query` must have the %d columns of `x`, not %d.%s"
    hint <- if (ncol(query) == 1L) "\nFor one point, use `rbind(query)`." else ""
    stop_kiln("shape", sprintf(text, ncol(x), ncol(query), hint))
  }
  k <- whole_argument(k, "k", 1, nrow(x) - is_self)
  largest <- largest_coordinate(x, "x")
  if (!is_self) {
    largest <- max(largest, largest_coordinate(query, "query"))
  }
  found <- if (nrow(query) == 0L) {
    list(index = integer(), distance = double())
  } else {
    scaled_neighbours(x, query, k, is_self, squaring_scale(largest, ncol(x)))
  }
  labels <- if (!is.null(rownames(query))) list(rownames(query), NULL)
  lapply(found, with_attributes, dim = c(nrow(query), k), dimnames = labels)
}

points_argument <- function(x, name) {
  if (is.data.frame(x)) {
    x <- data_frame_matrix(x)
  }
  if (!can_store(x) || is.complex(x) || length(dim(x)) > 2L) {
    found <- if (length(dim(x)) > 2L) describe_shape(x) else describe_type(x)
    stop_kiln(
      "type",
      sprintf("`%s` must be a dense real matrix or data frame, not %s.", name, found)
    )
  }
  if (NCOL(x) == 0L) {
    stop_kiln("shape", sprintf("`%s` must have at least one column.", name))
  }
  labels <- if (is.matrix(x)) rownames(x) else names(x)
  stored(with_attributes(x, dim = c(NROW(x), NCOL(x)), dimnames = list(labels, NULL)))
}

largest_coordinate <- function(x, name) {
  if (length(x) == 0L) {
    return(0)
  }
  seen <- extremes(x)
  if (!are_finite_extremes(seen)) {
    text <- "`%s` must be finite, but has %s values.\nRemove or replace them first."
    stop_kiln("argument", sprintf(text, name, if (any(seen[3:4] > 0)) "missing" else "infinite"))
  }
  max(abs(seen[1:2]))
}

# A power of two under which no sum of squares overflows, and as few as can be underflow. It is 1
# for all ordinary data.
squaring_scale <- function(largest, columns) {
  room <- floor(508 - log2(columns) / 2 - log2(largest))
  if (largest == 0 || room >= 0 && largest > 2^-200) 1 else 2^min(room, 1000)
}

scaled_neighbours <- function(x, query, k, is_self, scale) {
  if (scale == 1) {
    return(all_neighbours(x, query, k, is_self))
  }
  x <- stored(x * scale)
  query <- if (is_self) x else stored(query * scale)
  found <- all_neighbours(x, query, k, is_self)
  discard(x, query)
  list(index = found$index, distance = consume_op("/", found$distance, scale))
}

# c(rows of x, queries) of one block. The CPU is fastest on what its caches hold; a GPU needs more
# to repay a block's calls and waits.
neighbour_block <- function(x, query, k) {
  cells <- if (is_on_cpu()) 2^21 else 2^25
  height <- min(nrow(x), max(cells / min(nrow(query), 128), k))
  # A copy of the queries must stay small too.
  c(height, ceiling(min(cells / max(height, k), max(cells / ncol(x), nrow(query) / 4))))
}

# list(index, distance), each laid out as a matrix with a row for each query. With `is_self`, the
# queries are `x`, and none is its own neighbour.
all_neighbours <- function(x, query, k, is_self, block = neighbour_block(x, query, k)) {
  x_runs <- even_runs(nrow(x), block[1L])
  query_runs <- even_runs(nrow(query), block[2L])
  progress <- progress_bar(length(x_runs) * length(query_runs))
  on.exit(progress$close())
  centre <- central_values(x)
  best <- vector("list", length(query_runs))
  done <- 0
  for (rows in x_runs) {
    points <- centred_block(x, rows, centre)
    for (at in seq_along(query_runs)) {
      queries <- centred_block(query, query_runs[[at]], centre)
      found <- block_neighbours(points, queries, min(k + is_self, rows[2L]))
      best[[at]] <- merge_neighbours(best[[at]], found, queries$rows[2L], k + is_self)
      discard(queries$centred, queries$norms)
      done <- done + 1
      progress$reach(done)
    }
    discard(points$centred, points$norms)
  }
  if (is_self) {
    best <- Map(without_self, best, query_runs, k)
  }
  lapply(c(index = "index", distance = "distance"), function(part) {
    stack_by_query(lapply(best, `[[`, part), k)
  })
}

# A run of the rows of `x`, ready for products.
centred_block <- function(x, rows, centre) {
  centred <- centred_rows(x, rows, centre)
  list(x = x, rows = rows, centred = centred, norms = squared_norms(centred))
}

# Each query's `k` neighbours among the `points`.
block_neighbours <- function(points, queries, k) {
  height <- points$rows[2L]
  width <- queries$rows[2L]
  positions <- screen_by_products(points, queries, k)
  # A candidate costs about as much as eight pairs of a whole block.
  if (length(positions) > (2 * k + height / 8) * width) {
    discard(positions)
    positions <- screen_by_differences(points, queries, k)
  }
  cells <- rows_and_columns(positions, height, c(points$rows[1L], queries$rows[1L]))
  distances <- stored(pair_distances(listed_pairs(points$x, cells$row, queries$x, cells$column)))
  # The candidates come by query and then by index, and the sort is stable.
  ranked <- order_by_keys(list(cells$column, distances), 1, FALSE, TRUE)
  starts <- which_values(starts_run(cells$column))
  chosen <- gather_values(ranked, along_side(starts, c(k, width), 2L) + zero_based(k))
  found <- list(
    index = stored(consume_op(
      "known_integer",
      consume_op("+", gather_values(cells$row, chosen), 1)
    )),
    distance = stored(gather_values(distances, chosen))
  )
  discard(positions, cells$row, cells$column, distances, ranked, chosen)
  found
}

# The positions, in the matrix of points by queries, of all that may be among a query's nearest `k`.
screen_by_products <- function(points, queries, k) {
  columns <- ncol(points$x)
  error <- product_error(columns)
  extents <- c(points$rows[2L], queries$rows[2L])
  products <- row_products(points$centred, queries$centred)
  # Half of a square, less the query's norm, lies between two such scores.
  most_halves <- stored(points$norms * ((1 + error) / 2))
  least_halves <- stored(points$norms * ((1 - error) / 2))
  limits <- kth_score_bound(most_halves, products, k) + (queries$norms * error + columns * 2^-1060)
  least_scores <- apply_op("-", least_halves, products)
  is_candidate <- consume_op("<=", least_scores, along_side(stored(limits), extents, 2L))
  positions <- which_values(is_candidate)
  discard(products, is_candidate, most_halves, least_halves)
  positions
}

# For each column of `offsets - products`, a value that at least `k` of its own do not exceed, and
# seldom many more. It is the k-th of the minima of groups of rows, which cost far less to find than
# a selection among all. The groups are interleaved, as data often come sorted.
kth_score_bound <- function(offsets, products, k) {
  height <- length(offsets)
  width <- length(products) / height
  groups <- min(height, max(4 * k, 64))
  extents <- c(groups, width, height %/% groups)
  scores <- consume_op(
    "-",
    view_values(offsets, extents, c(1, 0, groups)),
    view_values(products, extents, c(1, height, groups))
  )
  minima <- reduce_lanes(scores, "min", groups * width, by_row = TRUE)
  bounds <- kth_least(minima, width, k)
  discard(scores, minima)
  bounds
}

kth_least <- function(x, lanes, k) {
  select_quantiles(x, lanes, (k - 0.5) / (length(x) / lanes), 1L, FALSE)$values
}

# The same positions, for where products rule out too few: under 2 k a query, however many tie.
screen_by_differences <- function(points, queries, k) {
  extents <- c(points$rows[2L], queries$rows[2L])
  distances <- stored(pair_distances(crossed_pairs(points$x, points$rows, queries$x, queries$rows)))
  limits <- along_side(kth_least(distances, extents[2L], k), extents, 2L)
  is_tied <- distances == limits
  ties_so_far <- scan_lanes(is_tied, "cumsum", extents[2L])
  is_early_tie <- consume_op("&", is_tied, consume_op("<=", ties_so_far, k))
  is_candidate <- consume_op("|", is_early_tie, consume_op("<", distances, limits))
  positions <- which_values(is_candidate)
  discard(is_candidate)
  positions
}

# The nearest `k` of two sets for `width` queries, which are consumed. `earlier` has the lower
# indices, so it wins ties.
merge_neighbours <- function(earlier, later, width, k) {
  if (is.null(earlier)) {
    return(later)
  }
  both <- Map(function(...) join_values(list(...), width), earlier, later)
  span <- length(both$index) / width
  ranked <- order_lanes(both$distance, width)
  discard(earlier$index, earlier$distance, later$index, later$distance)
  pick_neighbours(both, view_values(ranked, c(min(k, span), width), c(1, span)), width)
}

# Takes the neighbours at `places`, from 1, for each of `width` queries. All are consumed.
pick_neighbours <- function(found, places, width) {
  starts <- zero_based(width) * (length(found$index) / width)
  positions <- consume_op("+", places, along_side(starts, c(length(places) / width, width), 2L))
  picked <- lapply(found, function(values) stored(gather_values(values, positions)))
  discard(found$index, found$distance, positions)
  picked
}

# `k` of k + 1 neighbours: all but the query itself, or the last where duplicates crowd it out.
without_self <- function(found, rows, k) {
  width <- rows[2L]
  own <- along_side(zero_based(width) + (rows[1L] + 1), c(k + 1, width), 2L)
  from_last <- consume_op("*", found$index == own, k - zero_based(k + 1))
  dropped <- k + 1 - reduce_lanes(from_last, "sum", width)
  discard(from_last)
  places <- zero_based(k) + 1
  pick_neighbours(found, places + (places >= along_side(dropped, c(k, width), 2L)), width)
}

# One matrix of `k` columns from parts that have `k` values for each query. They are consumed.
stack_by_query <- function(parts, k) {
  turned <- lapply(parts, function(part) view_values(part, c(length(part) / k, k), c(k, 1)))
  do.call(discard, parts)
  join_and_discard(turned, k)
}
