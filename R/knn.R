# gpu_knn(): exact nearest neighbours, for a run of queries at a time.
#
# A set of neighbours is list(index, distance), each laid out as a matrix with a row for each query.

# KILN_POINT_GROUP and KILN_MOST_NEIGHBOURS of core/distance_tasks.h.
point_group <- 32
most_listed_neighbours <- 1024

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
  x <- stored(as_doubles(x) * scale)
  query <- if (is_self) x else stored(as_doubles(query) * scale)
  found <- all_neighbours(x, query, k, is_self)
  discard(x, query)
  list(index = found$index, distance = consume_op("/", found$distance, scale))
}

# With `is_self`, the queries are `x`, and none is its own neighbour. `most` is the length of a run.
all_neighbours <- function(x, query, k, is_self, most = NULL) {
  # Where the groups with a neighbour are most of the groups, their keys rule out too little.
  is_sorted <- k > min(most_listed_neighbours, nrow(x) / (2 * point_group))
  find <- if (is_sorted) neighbours_by_sorting else neighbours_by_groups
  runs <- even_runs(nrow(query), most %||% queries_per_run(x, is_sorted))
  progress <- progress_bar(nrow(query))
  on.exit(progress$close())
  parts <- lapply(runs, function(run) {
    found <- find(x, query, as.double(run), k, is_self)
    progress$reach(sum(run))
    found
  })
  lapply(c(index = 1L, distance = 2L), function(i) join_and_discard(lapply(parts, `[[`, i), k))
}

# A run takes bounded memory and time. A GPU needs a long one to repay its calls and waits.
queries_per_run <- function(x, is_sorted) {
  bytes <- if (is_on_cpu()) 2^24 else max(2^28, 2 * length(x))
  bytes_each <- nrow(x) * if (is_sorted) 32 else 4 / point_group
  min(bytes / bytes_each, rows_between_interrupts(length(x)))
}

# One pass over all pairs bounds the least distance in each group of points. The `k` groups with the
# least bounds are searched first, and then the few that could still hold a nearer point.
neighbours_by_groups <- function(x, query, run, k, is_self) {
  keys <- .Call(ffi_measure_pairs, x, query, run, TRUE)
  share <- (k + is_self - 0.5) / (length(keys) / run[2L])
  likely_keys <- consume_op(
    "known_integer",
    select_quantiles(keys, run[2L], share, 1L, FALSE)$values
  )
  on.exit(discard(keys, likely_keys))
  .Call(ffi_neighbours, x, query, run, keys, likely_keys, k, is_self)
}

neighbours_by_sorting <- function(x, query, run, k, is_self) {
  distances <- .Call(ffi_measure_pairs, x, query, run, FALSE)
  starts <- zero_based(run[2L]) * nrow(x)
  if (is_self) {
    measured <- distances
    own <- starts + zero_based(run[2L]) + (run[1L] + 1)
    distances <- assign_values(measured, own, Inf, may_repeat = FALSE)
    discard(measured)
  }
  ranked <- order_lanes(distances, run[2L])
  on.exit(discard(distances, ranked))
  index <- stored(view_values(ranked, c(run[2L], k), c(nrow(x), 1)))
  list(index, stored(gather_values(distances, index + starts)))
}
