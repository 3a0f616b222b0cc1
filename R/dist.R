# dist(), and the methods of its result: a gpuarray whose own class is "dist".

dist <- mask("dist", "stats", gpu_among("x"), quote(device_dist()), records_call = TRUE)

device_dist <- function(x, method, diag, upper, p) {
  options <- host(list(method = method, diag = diag, upper = upper, p = p))
  if (is_operand(x) || is_dist(x)) {
    x <- as.matrix(x)
  }
  if (!is_full_matrix(x) || nrow(x) < 2L) {
    return(on_host("dist", c(list(x), options), from = asNamespace("stats")))
  }
  # Stats judges the other arguments, and makes its attributes of them.
  example <- as_own_conditions(do.call(stats::dist, c(list(0:1), options), quote = TRUE))
  described <- attributes(example)
  described$Size <- NULL
  described <- c(list(Size = nrow(x), Labels = dimnames(x)[[1L]]), described)
  check_dist_size(nrow(x))
  x <- stored(with_attributes(x, dim = dim(x)))
  if (described$method == "binary" && has_infinite_pair(x)) {
    warn_in_stats_words("treating non-finite values as NA")
  }
  power <- as.double(described[["p"]] %||% 2)[1L]
  as_gpu_dist(triangle_distances(x, described$method, power), described)
}

# In the order of kiln_metric.
dist_methods <- c("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")

# The distances between the rows of `x`, in the order of a dist object. `most` is the number of the
# triangle's columns that are filled at a time.
triangle_distances <- function(x, method, power, most = NULL) {
  size <- as.double(nrow(x))
  term_cost <- switch(method, canberra = 8, minkowski = if (power %among% 1:2) 1 else 32, 1)
  progress <- progress_bar(size^2)
  on.exit(progress$close())
  code <- base::match(method, dist_methods) - 1L
  triangle <- NULL
  left <- size
  while (left > 1) {
    count <- min(left - 1, most %||% rows_between_interrupts(left * ncol(x) * term_cost))
    triangle <- .Call(ffi_fill_triangle, triangle, x, c(size - left, count), code, power)
    left <- left - count
    progress$reach(size^2 - left^2)
  }
  triangle
}

# How many rows, of so many `terms` each, take a fraction of a second and yet fill whole tiles.
rows_between_interrupts <- function(terms) {
  if (is_on_cpu()) 16 * ceiling(2^29 / terms) else 128 * min(ceiling(2^32 / terms), 2^13)
}

check_dist_size <- function(size) {
  bytes <- 4 * size * (size - 1)
  device <- .Call(ffi_current_device)
  if (bytes > device$memory) {
    text <- paste(
      "The distances between %d rows would take %.4g GB, but the device has %.4g GB.",
      "For each row's nearest neighbours, use gpu_knn().",
      sep = "\n"
    )
    stop_kiln("memory", sprintf(text, size, bytes / 1e9, device$memory / 1e9))
  }
}

# Whether an infinite value meets one that is not missing.
has_infinite_pair <- function(x) {
  !is_all_finite(x) && any(colSums(is.infinite(x)) > 0 & colSums(!is.na(x)) > 1)
}

as_gpu_dist <- function(values, described) {
  described$class <- NULL
  result <- .Call(ffi_with_attributes, values, described)
  oldClass(result) <- "dist"
  .Call(ffi_like, values, result)
}

# A subclass may have methods of its own, so it does not count.
is_dist <- function(x) {
  inherits(x, "dist") && is.atomic(x) && identical(oldClass(without_class(x)), "dist")
}

# The functions for which base R has no method for a dist, and that keep all its attributes or none.
blind_to_dist <- c(
  binary_operators,
  math_functions,
  c("!", "log", "round", "signif", "trunc", "is.na", "is.nan", "is.finite", "is.infinite", "anyNA"),
  c("min", "max", "range", "sum", "prod", "any", "all", "which.min", "which.max"),
  c("mean", "median", "quantile", "summary", "var", "sd", "sort", "order", "rank"),
  c("[", "[[", "[<-", "[[<-", "c", "as.vector", "as.double", "as.integer", "as.logical")
)

# on_host() asks here first. NULL where base R must answer.
dist_on_device <- function(name, arguments) {
  if (name == "as.matrix" && is_whole_dist(arguments[[1L]])) {
    return(dist_matrix(arguments[[1L]]))
  }
  are_dists <- if (name %among% blind_to_dist) vapply(arguments, is_dist, NA)
  if (!any(are_dists) || any(lengths(arguments[are_dists]) == 0L)) {
    return(NULL)
  }
  arguments[are_dists] <- lapply(arguments[are_dists], without_dist_class)
  # A vector needs no quoting, which would show in a warning's call.
  are_quoted <- !vapply(arguments, is.atomic, NA)
  arguments[are_quoted] <- lapply(arguments[are_quoted], as_argument)
  result <- do.call(name, arguments)
  # `x[]` keeps every attribute but the class.
  is_described <- name != "[" && !is.null(attr(result, "Size", exact = TRUE))
  if (is_described) as_gpu_dist(result, attributes(result)) else result
}

without_dist_class <- function(x) {
  described <- attributes(x)
  described$class <- NULL
  .Call(ffi_with_attributes, x, described)
}

# Whether `x` is a dist of real numbers, and has as many as its size calls for.
is_whole_dist <- function(x) {
  size <- attr(x, "Size", exact = TRUE)
  is_dist(x) &&
    can_store(x) &&
    !is.complex(x) &&
    is_one_number(size) &&
    size > 1 &&
    length(x) == size * (size - 1) / 2
}

# Where a dist of `size` points holds the distance of `later` from `earlier`, both from 0.
dist_positions <- function(earlier, later, size) earlier * (size - 1.5 - earlier * 0.5) + later

# Lazy, so neither a block of it nor its row sums need the room for all.
dist_matrix <- function(x) {
  size <- attr(x, "Size")
  extents <- c(size, size)
  i <- along_side(zero_based(size), extents, 1L)
  j <- along_side(zero_based(size), extents, 2L)
  positions <- dist_positions(apply_op("pmin", i, j), apply_op("pmax", i, j), size)
  values <- apply_op("ifelse", i == j, 0, gather_values(x, positions))
  labels <- attr(x, "Labels") %||% seq_len(size)
  with_attributes(values, dim = extents, dimnames = list(labels, labels))
}

# What print() shows of a large one: the plain distances between its first points.
dist_preview <- function(x) {
  shown <- base::lower.tri(base::diag(shown_columns))
  positions <- dist_positions(
    base::col(shown)[shown] - 1,
    base::row(shown)[shown] - 1,
    attr(x, "Size")
  )
  described <- attributes(without_class(x))
  described$Size <- shown_columns
  described$Labels <- described$Labels[seq_len(shown_columns)]
  described$names <- NULL
  `attributes<-`(host_vector(gather_values(x, positions)), described)
}

as.dist.gpuarray <- function(m, diag = FALSE, upper = FALSE) {
  if (inherits(m, "dist")) {
    return(NextMethod())
  }
  call <- match.call()
  call[[1L]] <- quote(as.dist.default)
  if (!is_full_matrix(m) || !is_square(m) || nrow(m) < 2L || is.logical(m)) {
    result <- on_host("as.dist", list(m, diag, upper), from = asNamespace("stats"))
    return(`attr<-`(result, "call", call))
  }
  described <- list(
    Labels = rownames(m) %||% colnames(m),
    Size = nrow(m),
    call = call,
    Diag = diag,
    Upper = upper
  )
  as_gpu_dist(stored(gather_values(m, below_diagonal_positions(as.double(nrow(m))))), described)
}

# Lazy: the positions of the values below the diagonal of a square matrix.
below_diagonal_positions <- function(size) {
  at <- zero_based(size * (size - 1) / 2)
  # Column k starts at k * size - k * (k + 1) / 2. The root is exact where that matters, as it is
  # then of a square.
  middle <- size - 0.5
  column <- floor(middle - apply_op("sqrt", middle^2 - 2 * at))
  at + (column * (column + 3) * 0.5 + 2)
}
