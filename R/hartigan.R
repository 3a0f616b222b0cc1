# Moves points until no single one can change its cluster and lower the sum of squares, which is
# where Hartigan and Wong's algorithm ends. A `partition` is list(cluster, centres, sizes, squares).
# It owns its `cluster`, which a step that gives a new partition discards.
#
# A point at squared distance d from the centre of n others adds d * n / (n + 1) to their sum. So it
# should move where that is less than the d * n / (n - 1) that it adds to its own cluster of n.

# An iteration of stats' allows 50 sweeps of quick transfers.
passes_in_iteration <- 50

hartigan_kmeans <- function(points, centres, most, report) {
  found <- partition_of(points, nearest_centres(points, centres)$cluster, centres)
  if (any(found$sizes == 0L)) {
    stop_in_stats_words("argument", empty_cluster_text)
  }
  # Centres that were reached in steps, or from far off, have lost digits.
  is_fresh <- FALSE
  for (pass in seq_len(most * passes_in_iteration)) {
    moved <- hartigan_pass(points, found)$partition
    if (is.null(moved) && is_fresh) {
      return(c(
        found,
        list(iterations = as.integer(ceiling(pass / passes_in_iteration)), fault = 0L)
      ))
    }
    is_fresh <- is.null(moved)
    found <- moved %||% partition_of(points, found$cluster, found$centres)
    report(pass / passes_in_iteration)
  }
  found <- partition_of(points, found$cluster, found$centres)
  c(found, list(iterations = as.integer(most) + 1L, fault = 2L))
}

# The partition with these clusters, from centres that are `near` its own. If the
# points are only some of all, the `others` hold the rest of each sum, about centres of their own.
partition_of <- function(points, cluster, near) {
  others <- points$others %||% list(centres = near, sizes = 0L, sums = 0)
  gaps <- cluster_gaps(points, cluster, others$centres)
  sizes <- gaps$sizes + others$sizes
  shifts <- (gaps$sums + others$sums) / sizes
  list(
    cluster = cluster,
    centres = others$centres + shifts,
    sizes = sizes,
    squares = sum(gaps$squares) - sum(sizes * shifts^2)
  )
}

# Each point's best other cluster, and an integer that is -1 if it should go there, and otherwise
# rises with what that would cost. The last point of a cluster stays.
move_margins <- function(points, partition) {
  sizes <- partition$sizes
  factors <- c(sizes / (sizes + 1), base::ifelse(sizes > 1L, sizes / (sizes - 1), 0))
  found <- seek_centres(
    points,
    partition$ahead %||% partition$centres,
    0,
    partition$cluster,
    factors
  )
  list(rivals = found[[1L]], margins = found[[2L]])
}

# With more centres a pass costs more, beside a sweep that tries only one rival for each point.
border_share <- function(count) min(max(sqrt(count) / 24, 1 / 16), 1 / 4)

# The most values that the host works through at a time. A GPU leaves it little to do.
values_in_turn <- function() if (is_on_cpu()) 2^22 else 2^16

# A copy of the border speeds passes up only while they cost more than their launches.
repays_copy <- function(points) is.null(points$others) || length(points$x) > 2^9 * values_in_turn()

# One pass over the points: how many `movers` there were, and the new `partition` unless the true
# centres leave nothing to gain. Once few move, most are far from a border. So those nearest to one
# are then settled among themselves.
hartigan_pass <- function(points, partition) {
  moves <- move_margins(points, partition)
  on.exit(discard(moves$rivals, moves$margins))
  movers <- count_movers(moves)
  border <- nrow(points$x) * border_share(length(partition$sizes))
  for_host <- min(border, max(values_in_turn() / (ncol(points$x) + 8), 64))
  is_crowded <- movers > max(for_host / 4, 32)
  takes_copy <- for_host < border && movers <= border / 8 && repays_copy(points)
  moved <- if (is_crowded && !takes_copy) move_at_once(points, partition, moves)
  if (is.null(moved) && !is.null(partition$ahead)) {
    moved <- replace(partition, "ahead", NULL)
  } else if (is.null(moved) && movers > 0L) {
    moved <- if (takes_copy) settle_points(points, partition, moves, border)
    moved <- moved %||% move_in_turn(points, partition, moves, for_host)
  }
  list(movers = movers, partition = moved)
}

count_movers <- function(moves) {
  wants_move <- moves$margins < 0L
  on.exit(discard(wants_move))
  sum(wants_move)
}

# The positions of about the `wanted` number of points that are nearest to a border, and among them
# all that should move.
border_points <- function(margins, wanted) {
  count <- min(length(margins), ceiling(64 * length(margins) / wanted))
  some <- view_values(margins, count, length(margins) %/% count)
  rank <- ceiling(count * wanted / length(margins))
  is_near <- margins < max(base::sort.int(host_vector(some), partial = rank)[rank], 0L)
  on.exit(discard(some, is_near))
  which_values(is_near)
}

momentum <- 0.8

# These three give the new partition, or NULL if they lower nothing.

# Like a step of Lloyd's, but the moves can spoil each other. Centres drift one way for many steps,
# so the next moves are judged by centres that are `ahead` of the true ones.
move_at_once <- function(points, partition, moves) {
  wants_move <- moves$margins < 0L
  cluster <- stored(select_values(wants_move, moves$rivals, partition$cluster))
  discard(wants_move)
  found <- partition_of(points, cluster, partition$centres)
  is_better <- all(found$sizes > 0L) && found$squares < partition$squares
  discard(if (is_better) partition$cluster else cluster)
  found$ahead <- found$centres + momentum * (found$centres - partition$centres)
  if (is_better) found
}

# On the host, where each point of a border may go to its rival, and back.
move_in_turn <- function(points, partition, moves, wanted) {
  positions <- border_points(moves$margins, wanted)
  on.exit(discard(positions))
  x <- points$x
  has_moved <- FALSE
  most <- min(max(length(x) / 3, 2^16), 2^23) / (ncol(x) + 4)
  for (run in even_runs(length(positions), most)) {
    some <- view_values(positions, run[2L], 1, run[1L])
    given <- list(
      rows_across(x, some),
      gather_values(partition$cluster, some),
      gather_values(moves$rivals, some)
    )
    sizes <- as.double(partition$sizes)
    found <- .Call(
      ffi_move_in_turn,
      given[[1L]],
      given[[2L]],
      given[[3L]],
      t(partition$centres),
      sizes
    )
    do.call(discard, given)
    if (found$gain > 0) {
      has_moved <- TRUE
      found$centres <- t(found$centres)
      found$cluster <- gpu(found$cluster)
      partition <- with_moves(partition, some, found, found$gain)
      discard(found$cluster)
    }
    discard(some)
  }
  if (has_moved) partition
}

# On the device, by passes over a copy of a border, until the moves die down.
settle_points <- function(points, partition, moves, wanted) {
  positions <- border_points(moves$margins, wanted)
  x <- points$x
  points$x <- stored(with_attributes(
    x[positions, , drop = FALSE],
    dim = c(length(positions), ncol(x))
  ))
  found <- replace(partition, "cluster", list(stored(gather_values(partition$cluster, positions))))
  on.exit(discard(positions, points$x, found$cluster))
  gaps <- cluster_gaps(points, found$cluster, found$centres)
  points$others <- list(
    centres = found$centres,
    sizes = found$sizes - gaps$sizes,
    sums = -gaps$sums
  )
  found$squares <- before <- sum(gaps$squares)
  most <- 0L
  for (pass in seq_len(32L)) {
    step <- hartigan_pass(points, found)
    found <- step$partition %||% found
    most <- max(most, step$movers)
    if (is.null(step$partition) || step$movers <= most / 4) {
      break
    }
  }
  if (pass > 1L) with_moves(partition, positions, found, before - found$squares)
}

# The partition of all points, after those at these positions have `found` new clusters.
with_moves <- function(partition, positions, found, gain) {
  cluster <- stored(assign_values(partition$cluster, positions, found$cluster, may_repeat = FALSE))
  discard(partition$cluster)
  list(
    cluster = cluster,
    centres = found$centres,
    sizes = as.integer(found$sizes),
    squares = partition$squares - gain
  )
}

# Lazily, the rows at these positions, one after the other.
rows_across <- function(x, positions) {
  extents <- c(ncol(x), length(positions))
  rows <- along_side(positions, extents, 2L)
  places <- rows + along_side(zero_based(ncol(x)), extents, 1L) * nrow(x)
  on.exit(discard(rows, places))
  gather_values(x, places)
}
