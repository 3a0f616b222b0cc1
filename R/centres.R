# The passes that the k-means algorithms share. Centres are the rows of a plain matrix, and a
# `cluster` gives each point's centre.

# The `points` of these functions: the rows of `x`, a bare double gpuarray, with their mean, their
# sum of squares about it, a power of two that brings their spread near 1, and the root of their
# sum of squares about 0, which is missing if any value is.
measured_points <- function(x) {
  marked <- with_missing_infinite(x)
  on.exit(discard(marked))
  moments <- base::matrix(host_vector(reduce_lanes(marked, "scale", ncol(x))), ncol(x))
  variance <- sum(moments[, 1L]^2)
  total <- variance * (nrow(x) - 1)
  list(
    x = x,
    origin = moments[, 2L],
    total = total,
    unit = 2^-round(log2(variance) / 2),
    norm = sqrt(total + nrow(x) * sum(moments[, 2L]^2))
  )
}

# How many rows take about a second at most, between two looks for an interrupt.
rows_per_search <- function(centres) {
  ceiling((if (is_on_cpu()) 2^33 else 2^38) / (length(centres) + 4 * nrow(centres)))
}

seek_centres <- function(points, centres, slack = 0, cluster = NULL, factors = NULL) {
  scales <- c(points$unit, slack, rows_per_search(centres))
  found <- .Call(ffi_seek_centres, points$x, centres, points$origin, scales, cluster, factors)
  lapply(found, with_attributes)
}

# Each point's nearest centre, or the first of those that tie, and whether that `is_close`: whether
# centres that were summed in order, and are up to `slack` / 2 from these, might give another.
nearest_centres <- function(points, centres, slack = 0) {
  found <- seek_centres(points, centres, slack)
  list(cluster = found[[1L]], is_close = slack > 0 && .Call(ffi_element, found[[2L]], 0))
}

# list(cluster, centres, sizes). Sums `in_order` have the roundings of stats, but keep little of a
# GPU busy. An empty cluster's centre is NaN.
cluster_means <- function(points, cluster, count, in_order) {
  table <- .Call(ffi_tally_centres, points$x, cluster, count, NULL, in_order)
  sizes <- table[, 1L]
  list(cluster = cluster, centres = table[, -1L, drop = FALSE] / sizes, sizes = as.integer(sizes))
}

# list(sizes, sums, squares) of the points' differences from their centres.
cluster_gaps <- function(points, cluster, centres) {
  table <- .Call(ffi_tally_centres, points$x, cluster, nrow(centres), centres, FALSE)
  columns <- 1L + seq_len(ncol(centres))
  list(
    sizes = as.integer(table[, 1L]),
    sums = table[, columns, drop = FALSE],
    squares = .rowSums(table[, columns + ncol(centres)], nrow(centres), ncol(centres))
  )
}
