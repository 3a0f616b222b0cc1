# The steps that the k-means algorithms share. Points are the rows of a bare double gpuarray, and
# centres those of a plain matrix. A `cluster` gives each point's centre.

# Each row's value of a matrix of centres, lazily.
centre_rows <- function(centres, cluster) gpu(centres)[cluster, , drop = FALSE]

# The sum of the rows in each of `count` clusters, as a plain matrix.
cluster_sums <- function(x, cluster, count) {
  sums <- total_groups(x, "sum", new_groups(cluster, count))$values
  base::matrix(host_vector(sums), count)
}

cluster_sizes <- function(cluster, count) as.integer(host_vector(count_values(cluster, count)))

# Joins the vectors f(rows, skipped) for blocks of rows, whose scores stay in the CPU's cache or
# take a small share of a GPU.
by_row_blocks <- function(x, count, f) {
  cells <- if (is_on_cpu()) 2^19 else values_per_block(length(x))
  runs <- even_runs(nrow(x), cells / max(count, ncol(x)))
  join_and_discard(lapply(runs, function(run) {
    block <- row_range(x, run)
    on.exit(discard(block))
    f(block, run[1L])
  }))
}

# The squared distance from each row to each centre, from their differences.
direct_scores <- function(x, centres) {
  pairs <- crossed_pairs(x, c(0, nrow(x)), gpu(centres), c(0, nrow(centres)))
  reduce_pairs(pairs, squared_difference)
}

# A function of a block of rows, which gives list(scores, error): its squared distances to the
# centres, and a bound on each row's errors, which is a plain 0 where there are none.
product_scorer <- function(centres) {
  if (ncol(centres) <= 2L) {
    return(function(x) list(scores = direct_scores(x, centres), error = 0))
  }
  origin <- base::colMeans(centres)
  shifted <- t(centres) - origin
  squares <- base::colSums(shifted^2)
  held <- lapply(list(origin = origin, doubled = -2 * shifted, squares = squares), gpu)
  function(x) {
    x <- x - along_side(held$origin, dim(x), 2L)
    products <- matrix_product("%*%", x, held$doubled)
    lengths <- squared_norms(x)
    discard(x)
    error <- product_error(ncol(centres)) * (lengths + max(squares))
    centre_squares <- along_side(held$squares, dim(products), 2L)
    scores <- consume_op("+", consume_op("+", with_attributes(products), centre_squares), lengths)
    list(scores = scores, error = error)
  }
}

# Each point's nearest centre, or the first of those that tie. `adjust(scores, points)` may scale
# the squared distances of the points at these positions down, or set them to Inf. It consumes them.
nearest_centres <- function(x, centres, adjust = function(scores, points) scores) {
  count <- nrow(centres)
  score <- product_scorer(centres)
  by_row_blocks(x, count, function(block, skipped) {
    rows <- nrow(block)
    found <- score(block)
    points <- zero_based(rows) + (skipped + 1)
    scores <- adjust(found$scores, points)
    on.exit(discard(scores))
    if (!is_gpu(found$error)) {
      return(as.integer(reduce_lanes(scores, "which.min", rows, by_row = TRUE)))
    }
    reach <- reduce_lanes(scores, "min", rows, by_row = TRUE) + 2 * found$error
    chosen <- sole_marked_column(scores <= reach, c(rows, count))
    open <- which_values(chosen > count)
    if (length(open) > 0L) {
      exact <- adjust(direct_scores(block[open, , drop = FALSE], centres), points[open])
      winners <- reduce_lanes(exact, "which.min", length(open), by_row = TRUE)
      chosen <- assign_values(chosen, open, winners, may_repeat = FALSE)
    }
    as.integer(chosen)
  })
}
