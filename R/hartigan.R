# Moves points until no single one can change its cluster and lower the sum of squares, which is
# where Hartigan and Wong's algorithm ends. A `partition` is list(cluster, centres, sizes).
#
# A point at squared distance d from the centre of n others adds d * n / (n + 1) to their sum. So it
# should move where that is less than the d * n / (n - 1) that it adds to its own cluster of n.

joining_factors <- function(sizes) sizes / (sizes + 1)

# The last point of a cluster stays.
leaving_factors <- function(sizes) base::ifelse(sizes > 1L, sizes / (sizes - 1), 0)

# A function that turns the scores of some points into the costs of joining other clusters.
joining_costs <- function(cluster, sizes) {
  factors <- gpu(joining_factors(sizes))
  function(scores, points) {
    extents <- c(length(points), length(sizes))
    is_own <- along_side(zero_based(extents[2L]) + 1, extents, 2L) == gather_values(cluster, points)
    consume_op("ifelse", is_own, Inf, consume_op("*", scores, along_side(factors, extents, 2L)))
  }
}

# For each point, at most what its best move would add to the sum of squares.
move_margins <- function(x, partition) {
  score <- product_scorer(partition$centres)
  adjust <- joining_costs(partition$cluster, partition$sizes)
  leaving <- gpu(leaving_factors(partition$sizes))
  by_row_blocks(x, length(leaving), function(block, skipped) {
    rows <- nrow(block)
    found <- score(block)
    points <- zero_based(rows) + (skipped + 1)
    own <- gather_values(partition$cluster, points)
    gaps <- block - centre_rows(partition$centres, own)
    costs <- adjust(found$scores, points)
    on.exit(discard(gaps, costs))
    savings <- squared_norms(gaps) * gather_values(leaving, own)
    reduce_lanes(costs, "min", rows, by_row = TRUE) - savings - found$error
  })
}

# Each column's share of what a move must gain to be more than rounding: that of the squared `gaps`
# from the points to a centre, and that of the centre. So a far cluster or column holds up no other.
rounding_shares <- function(points, gaps, columns) {
  4 * .Machine$double.eps * abs(gaps) * (columns * abs(gaps) + abs(points))
}

# These two try to move the rows of `x`, whose clusters `partition` gives. They give the new
# partition of those rows, or NULL if none moved.

move_in_turn <- function(x, partition) {
  points <- t(host_vector(x))
  cluster <- before <- host_vector(partition$cluster)
  centres <- t(partition$centres)
  sizes <- partition$sizes
  for (i in seq_along(cluster)) {
    from <- cluster[i]
    gaps <- points[, i] - centres
    scores <- .colSums(gaps * gaps, nrow(gaps), ncol(gaps))
    saving <- scores[from] * leaving_factors(sizes[from])
    costs <- replace(scores * joining_factors(sizes), from, Inf)
    to <- base::which.min(costs)
    gain <- saving - costs[to]
    if (gain > 0 && gain > sum(rounding_shares(points[, i], gaps[, c(from, to)], nrow(gaps)))) {
      cluster[i] <- to
      sizes[c(from, to)] <- sizes[c(from, to)] + c(-1L, 1L)
      centres[, from] <- centres[, from] - gaps[, from] / sizes[from]
      centres[, to] <- centres[, to] + gaps[, to] / sizes[to]
    }
  }
  if (any(cluster != before)) list(cluster = cluster, centres = t(centres), sizes = sizes)
}

most_moves_in_turn <- 128L

# Like a step of Lloyd's. Moves can spoil each other; then only the best are made, in turn.
move_at_once <- function(x, partition) {
  from <- partition$cluster
  centres <- partition$centres
  count <- nrow(centres)
  to <- nearest_centres(x, centres, joining_costs(from, partition$sizes))
  gaps <- lapply(list(from, to), function(cluster) x - centre_rows(centres, cluster))
  scores <- lapply(gaps, squared_norms)
  savings <- scores[[1L]] * gather_values(leaving_factors(partition$sizes), from)
  gains <- savings - scores[[2L]] * gather_values(joining_factors(partition$sizes), to)
  shares <- lapply(gaps, rounding_shares, points = x, columns = ncol(x))
  moves <- gains > reduce_lanes(shares[[1L]] + shares[[2L]], "sum", nrow(x), by_row = TRUE)
  if (!any(moves)) {
    return(NULL)
  }
  leavers <- select_values(moves, from, NA)
  joiners <- select_values(moves, to, NA)
  sizes <- partition$sizes - cluster_sizes(leavers, count) + cluster_sizes(joiners, count)
  shifts <- cluster_sums(gaps[[2L]], joiners, count) - cluster_sums(gaps[[1L]], leavers, count)
  do.call(discard, gaps)
  gain <- sum(shifts^2 / sizes) + sum((scores[[1L]] - scores[[2L]]) * moves)
  if (all(sizes > 0L) && gain > max(gains) / 2) {
    cluster <- select_values(moves, to, from)
    return(list(cluster = cluster, centres = centres + shifts / sizes, sizes = sizes))
  }
  best <- order_lanes(select_values(moves, gains, 0), 1, decreasing = TRUE)
  on_points(x, partition, view_values(best, most_moves_in_turn, 1), move_in_turn)
}

# Applies `step(x, partition)` to the points at these positions, and gives the partition of all; or
# NULL, if it does.
on_points <- function(x, partition, positions, step) {
  cluster <- partition$cluster
  partition$cluster <- gather_values(cluster, positions)
  rows <- x[positions, , drop = FALSE]
  on.exit(discard(rows))
  found <- step(rows, partition)
  if (!is.null(found)) {
    found$cluster <- assign_values(cluster, positions, found$cluster, may_repeat = FALSE)
  }
  found
}

# One pass over the points: the new partition, or NULL if none can move. Once few move, most are far
# from a border. So those that are nearest to one are then settled among themselves.
hartigan_pass <- function(x, partition) {
  margins <- move_margins(x, partition)
  on.exit(discard(margins))
  movers <- which_values(margins < 0)
  count <- length(movers)
  step <- if (count <= most_moves_in_turn) move_in_turn else move_at_once
  partition <- if (count > 0L) on_points(x, partition, movers, step)
  is_costly <- as.double(length(x)) * length(partition$sizes) >= 2^20
  if (!is_costly || count > nrow(x) / 32) {
    return(partition)
  }
  border <- which_values(margins < stats::quantile(margins, 1 / 8, names = FALSE))
  (if (length(border) > 0L) on_points(x, partition, border, settle_points)) %||% partition
}

settle_points <- function(x, partition) {
  settled <- NULL
  for (pass in seq_len(8L)) {
    partition <- hartigan_pass(x, partition)
    if (is.null(partition)) {
      break
    }
    settled <- partition
  }
  settled
}
