# kmeans().

kmeans <- mask("kmeans", "stats", gpu_among("x"), quote(device_kmeans()))

# A step has a fixed cost of a few tenths of a millisecond, and the default takes more of them.
repays_kmeans <- function(x, count, method) {
  length(x) * as.double(count) >= if (method == "Hartigan-Wong") 2^20 else 2^17
}

is_count <- function(x) is_one_number(x) && x >= 1 && x <= .Machine$integer.max && x == floor(x)

can_square <- function(values) isTRUE(all(abs(values) < 1e140))

# The first column nearly always tells, and far sooner.
are_distinct_rows <- function(x) !anyDuplicated(x[, 1L]) || !anyDuplicated(x)

# How many centres there are, or NULL if stats must judge them.
centre_count <- function(centres, x) {
  if (length(centres) == 1L) {
    return(if (is_count(centres)) centres)
  }
  is_fit <- is_full_matrix(centres) && ncol(centres) == ncol(x)
  if (is_fit && can_square(centres) && are_distinct_rows(centres)) nrow(centres)
}

device_kmeans <- function(x, centers, iter.max, nstart, algorithm, trace, repays = repays_kmeans) {
  given <- list(x, centers, iter.max, nstart, algorithm, trace)
  method <- chosen_from(algorithm, c("Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"))
  has_path <- all(
    is_response(x, NROW(x)),
    isTRUE(method != "MacQueen"),
    is_count(iter.max),
    is_count(nstart),
    identical(trace, FALSE)
  )
  if (has_path) {
    x <- as.matrix(as_doubles(x))
    centers <- host_vector(centers)
    if (length(centers) > 1L) {
      centers <- as.matrix(centers)
    }
    count <- centre_count(centers, x)
    has_path <- isTRUE(count < nrow(x)) && repays(x, count, method)
  }
  points <- if (has_path) measured_points(stored(as_real_matrix(x)))
  # Even a constant column has a rounding in its centres.
  if (!has_path || !are_safe_squares(points$total, x) || !can_square(points$norm)) {
    fit <- kmeans_on_host(given)
    fit$cluster <- gpu(fit$cluster)
    return(fit)
  }
  run <- if (method == "Hartigan-Wong") hartigan_kmeans else lloyd_kmeans
  best <- best_of_starts(points, centers, nstart, iter.max, if (count > 1L) run else one_mean)
  structure(
    list(
      cluster = with_attributes(best$cluster, names = rownames(x)),
      centers = `dimnames<-`(best$centres, list(seq_len(count), colnames(x))),
      totss = points$total,
      withinss = best$withinss,
      tot.withinss = sum(best$withinss),
      betweenss = points$total - sum(best$withinss),
      size = best$sizes,
      iter = best$iterations,
      ifault = best$fault
    ),
    class = "kmeans"
  )
}

# stats writes outside its arrays if all of a point's squared distances overflow. So where they
# could, it gets the problem with its constant columns at 0, and shrunk by a power of two.
kmeans_on_host <- function(given) {
  tables <- lapply(given[seq_len(if (length(given[[2L]]) > 1L) 2L else 1L)], finite_table)
  columns <- unique(vapply(tables, function(table) ncol(table) %||% NA_integer_, 0L))
  limit <- 2^508 / sqrt(columns[1L])
  largest <- function() max(abs(unlist(lapply(tables, range))))
  if (length(columns) > 1L || is.na(columns) || largest() <= limit) {
    return(fit_on_host("kmeans", given))
  }
  is_constant <- function(values) all(values == values[1L])
  offsets <- tables[[1L]][1L, ] * base::apply(do.call(rbind, tables), 2L, is_constant)
  tables <- lapply(tables, function(table) t(t(table) - offsets))
  unit <- min(2^floor(log2(limit / largest())), 1)
  if (unit < 1 && any(vapply(tables, function(x) any(x != 0 & abs(x) < 2^-480 / unit), NA))) {
    text <- "The values range too widely to be squared.\nScale the columns first."
    stop_kiln("argument", text)
  }
  given[seq_along(tables)] <- lapply(tables, `*`, unit)
  fit <- fit_on_host("kmeans", given)
  fit$centers <- t(t(fit$centers) / unit + offsets)
  squares <- c("totss", "withinss", "tot.withinss", "betweenss")
  fit[squares] <- lapply(fit[squares], function(values) values / unit / unit)
  fit
}

# A plain matrix of finite numbers, or NULL for any values that stats must judge.
finite_table <- function(values) {
  if (is_sparse(values) || !(is.atomic(values) || is.data.frame(values)) || length(values) == 0L) {
    return(NULL)
  }
  values <- as.matrix(host(values))
  if (
    (is.numeric(values) || is.logical(values)) &&
      length(values) > 0L &&
      all(is.finite(range(values)))
  ) {
    values
  }
}

# A function that gives each start's centres. It draws what stats would.
centre_source <- function(x, centres, starts) {
  if (length(centres) > 1L) {
    return(function() unname(centres) + 0)
  }
  rows_at <- function(positions) host_vector(cases_at(x, positions))
  first <- if (starts == 1L) rows_at(sample.int(nrow(x), centres))
  if (!is.null(first) && are_distinct_rows(first)) {
    return(function() first)
  }
  distinct <- which_values(!duplicated(x))
  if (length(distinct) < centres) {
    stop_in_stats_words("argument", "more cluster centers than distinct data points.")
  }
  function() rows_at(gather_values(distinct, sample.int(length(distinct), centres)))
}

best_of_starts <- function(points, centres, starts, most, run) {
  starts <- if (length(centres) > 1L) 1L else starts
  draw_centres <- centre_source(points$x, centres, starts)
  bar <- progress_bar(as.double(starts) * most)
  on.exit(bar$close())
  best <- NULL
  for (start in seq_len(starts)) {
    found <- run(points, draw_centres(), most, function(done) bar$reach((start - 1) * most + done))
    if (identical(found$fault, 2L)) {
      one <- "did not converge in %d iteration"
      warn_without_call(sprintf(ngettext(most, one, paste0(one, "s"), "R-stats"), most))
    }
    found$withinss <- cluster_gaps(points, found$cluster, found$centres)$squares
    if (is.null(best) || sum(found$withinss) < sum(best$withinss)) {
      discard(best$cluster)
      best <- found
    } else {
      discard(found$cluster)
    }
    bar$reach(as.double(start) * most)
  }
  best
}

empty_cluster_text <- "empty cluster: try a better set of initial centers"

# These two, like hartigan_kmeans(), give list(cluster, centres, sizes, iterations, fault), and
# `report` their progress.

one_mean <- function(points, ...) {
  rows <- nrow(points$x)
  list(
    cluster = recycle_values(1L, rows),
    centres = t(points$origin),
    sizes = rows,
    iterations = 1L
  )
}

# Twice the most that the order of their sums can move the centres of clusters with these sizes. In
# any order, a mean of m points is off by half an epsilon of their lengths' sum at most, and that
# sum is at most sqrt(m) times the norm of all points.
order_slack <- function(points, sizes) {
  2.02 * .Machine$double.eps * (sqrt(max(sizes)) + 1) * points$norm
}

# Centres are summed in any order, and summed again in that of stats if a point is so close to a
# border that this could matter. An empty cluster's centre is NaN, so it stays empty.
lloyd_kmeans <- function(points, centres, most, report) {
  means_of <- function(cluster, in_order) cluster_means(points, cluster, nrow(centres), in_order)
  found <- means_of(nearest_centres(points, centres)$cluster, FALSE)
  in_order <- FALSE
  iterations <- 2L
  while (iterations <= most) {
    report(iterations - 1L)
    nearest <- nearest_centres(points, found$centres, order_slack(points, found$sizes))
    if (nearest$is_close && !in_order) {
      discard(nearest$cluster)
      found <- means_of(found$cluster, TRUE)
      nearest$cluster <- nearest_centres(points, found$centres)$cluster
    }
    in_order <- nearest$is_close
    before <- found
    found <- means_of(nearest$cluster, in_order)
    is_settled <- identical(found$sizes, before$sizes) && are_same(found$cluster, before$cluster)
    discard(before$cluster)
    if (is_settled) {
      break
    }
    iterations <- iterations + 1L
  }
  if (any(found$sizes == 0L)) {
    warn_without_call(empty_cluster_text)
  }
  c(found, list(iterations = iterations, fault = if (iterations > most) 2L))
}

are_same <- function(x, y) {
  is_equal <- x == y
  on.exit(discard(is_equal))
  all(is_equal)
}
