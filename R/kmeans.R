# kmeans().

kmeans <- mask("kmeans", "stats", gpu_among("x"), quote(device_kmeans()))

# A step has a fixed cost of about a millisecond. The CPU gains only by its matrix products.
repays_kmeans <- function(x, count) {
  length(x) * as.double(count) >= 2^22 && (!is_on_cpu() || ncol(x) * as.double(count) >= 2^11)
}

is_count <- function(x) is_one_number(x) && x >= 1 && x <= .Machine$integer.max && x == floor(x)

can_square <- function(values) isTRUE(all(abs(values) < 1e140))

# How many centres there are, or NULL if stats must judge them.
centre_count <- function(centres, x) {
  if (length(centres) == 1L) {
    return(if (is_count(centres)) centres)
  }
  is_fit <- is_full_matrix(centres) && ncol(centres) == ncol(x)
  if (is_fit && can_square(centres) && !anyDuplicated(centres)) nrow(centres)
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
    has_path <- isTRUE(count < nrow(x)) && repays(x, count)
  }
  total <- if (has_path) sum(reduce_lanes(x, "var", ncol(x))) * (nrow(x) - 1)
  # Even a constant column has a rounding in its centres.
  if (!has_path || !are_safe_squares(total, x) || !can_square(row_range(x, c(0, 1)))) {
    fit <- fit_on_host("kmeans", given)
    fit$cluster <- gpu(fit$cluster)
    return(fit)
  }
  run <- if (method == "Hartigan-Wong") hartigan_kmeans else lloyd_kmeans
  best <- best_of_starts(
    as_real_matrix(x),
    centers,
    nstart,
    iter.max,
    if (count > 1L) run else one_mean
  )
  structure(
    list(
      cluster = with_attributes(best$cluster, names = rownames(x)),
      centers = `dimnames<-`(best$centres, list(seq_len(count), colnames(x))),
      totss = total,
      withinss = best$withinss,
      tot.withinss = sum(best$withinss),
      betweenss = total - sum(best$withinss),
      size = best$sizes,
      iter = best$iterations,
      ifault = best$fault
    ),
    class = "kmeans"
  )
}

# A function that gives each start's centres. It draws what stats would.
centre_source <- function(x, centres, starts) {
  if (length(centres) > 1L) {
    return(function() unname(centres) + 0)
  }
  rows_at <- function(positions) host_vector(cases_at(x, positions))
  first <- if (starts == 1L) rows_at(sample.int(nrow(x), centres))
  if (!is.null(first) && !anyDuplicated(first)) {
    return(function() first)
  }
  distinct <- which_values(!duplicated(x))
  if (length(distinct) < centres) {
    stop_in_stats_words("argument", "more cluster centers than distinct data points.")
  }
  function() rows_at(gather_values(distinct, sample.int(length(distinct), centres)))
}

best_of_starts <- function(x, centres, starts, most, run) {
  starts <- if (length(centres) > 1L) 1L else starts
  draw_centres <- centre_source(x, centres, starts)
  bar <- progress_bar(as.double(starts) * most)
  on.exit(bar$close())
  tidy <- garbage_watch(4 * values_per_block(length(x)))
  best <- NULL
  for (start in seq_len(starts)) {
    found <- run(x, draw_centres(), most, function(done) {
      tidy()
      bar$reach((start - 1) * most + done)
    })
    if (identical(found$fault, 2L)) {
      one <- "did not converge in %d iteration"
      warn_without_call(sprintf(ngettext(most, one, paste0(one, "s"), "R-stats"), most))
    }
    squares <- squared_norms(x - centre_rows(found$centres, found$cluster))
    found$withinss <- as.vector(cluster_sums(squares, found$cluster, nrow(found$centres)))
    if (is.null(best) || sum(found$withinss) < sum(best$withinss)) {
      best <- found
    }
    bar$reach(as.double(start) * most)
  }
  best
}

partition_of <- function(x, cluster, count) {
  sizes <- cluster_sizes(cluster, count)
  list(cluster = cluster, centres = cluster_sums(x, cluster, count) / sizes, sizes = sizes)
}

empty_cluster_text <- "empty cluster: try a better set of initial centers"

# These three give a partition with `iterations` and `fault`, and `report` their progress.

one_mean <- function(x, ...) c(partition_of(x, recycle_values(1L, nrow(x)), 1L), iterations = 1L)

lloyd_kmeans <- function(x, centres, most, report) {
  found <- list(centres = centres, sizes = rep(1L, nrow(centres)), cluster = 0L)
  iterations <- 1L
  while (iterations <= most) {
    # An empty cluster has no centre, and stays empty.
    live <- base::which(found$sizes > 0L)
    cluster <- nearest_centres(x, found$centres[live, , drop = FALSE])
    if (length(live) < nrow(centres)) {
      cluster <- gather_values(live, cluster)
    }
    if (all(cluster == found$cluster)) {
      break
    }
    discard(found$cluster)
    found <- partition_of(x, cluster, nrow(centres))
    report(iterations)
    iterations <- iterations + 1L
  }
  if (any(found$sizes == 0L)) {
    warn_without_call(empty_cluster_text)
  }
  c(found, list(iterations = iterations, fault = if (iterations > most) 2L))
}

# An iteration of stats' allows 50 sweeps of quick transfers.
passes_in_iteration <- 50

hartigan_kmeans <- function(x, centres, most, report) {
  count <- nrow(centres)
  found <- partition_of(x, nearest_centres(x, centres), count)
  if (any(found$sizes == 0L)) {
    stop_in_stats_words("argument", empty_cluster_text)
  }
  for (pass in seq_len(most * passes_in_iteration)) {
    moved <- hartigan_pass(x, found)
    if (is.null(moved)) {
      iterations <- as.integer(ceiling(pass / passes_in_iteration))
      return(c(found, list(iterations = iterations, fault = 0L)))
    }
    # Centres that were only shifted would drift.
    found <- partition_of(x, moved$cluster, count)
    report(pass / passes_in_iteration)
  }
  c(found, list(iterations = as.integer(most) + 1L, fault = 2L))
}
