# sort(), order(), rank() and their kin.

# Positions in a lane or a table are integers.
is_sortable <- function(x) is_operand(x) && length(x) <= .Machine$integer.max

# TRUE, FALSE or NA.
is_na_rule <- function(na.last) is.logical(na.last) && length(na.last) == 1L && !is.object(na.last)

# The *_lanes() functions take `x` as `lanes` runs of equal length, and return a bare vector.

sort_lanes <- function(x, lanes, decreasing = FALSE, na.last = TRUE) {
  check_lanes(x, lanes)
  with_attributes(.Call(ffi_sort, x, lanes, decreasing, !na.last, FALSE))
}

# Positions within the lane.
order_lanes <- function(x, lanes, decreasing = FALSE, na.last = TRUE) {
  check_lanes(x, lanes)
  with_attributes(.Call(ffi_sort, x, lanes, decreasing, !na.last, TRUE))
}

# `ties.method` is spelled out, and `na.last` is TRUE, FALSE or "keep".
rank_lanes <- function(x, lanes, ties.method = "average", na.last = TRUE) {
  x <- with_attributes(x)
  keys <- if (ties.method == "random") list(x, tie_breakers(x)) else list(x)
  positions <- order_by_keys(keys, lanes, FALSE, !isFALSE(na.last))
  ranks_in_order(x, positions, lanes, ties.method, na.last)
}

ranks_in_order <- function(x, positions, lanes, ties.method, na.last) {
  ties <- c(average = 0L, first = 1L, random = 1L, last = 2L, max = 3L, min = 4L)[[ties.method]]
  with_attributes(.Call(ffi_rank, x, positions, lanes, ties, identical(na.last, "keep")))
}

check_lanes <- function(x, lanes) {
  if (length(x) > 0L && length(x) / lanes > .Machine$integer.max) {
    stop_kiln("size", sprintf("Cannot sort %.0f values at once.", length(x) / lanes))
  }
}

# Base R's own draws: one for each value that is not missing.
tie_breakers <- function(x) {
  present <- which_values(!is.na(x))
  draws <- stats::runif(length(present))
  if (length(present) == length(x)) {
    return(with_attributes(draws))
  }
  assign_values(recycle_values(0, length(x)), present, draws, may_repeat = FALSE)
}

# The sort is stable, so sorting by each key in turn, from the last, sorts by all.
order_by_keys <- function(keys, lanes, decreasing, na.last) {
  last <- length(keys)
  decreasing <- rep_len(decreasing, last)
  positions <- order_lanes(keys[[last]], lanes, decreasing[last], na.last)
  for (i in rev(seq_len(last - 1L))) {
    key <- gather_in_lanes(keys[[i]], positions, lanes)
    step <- order_lanes(key, lanes, decreasing[i], na.last)
    positions <- gather_in_lanes(positions, step, lanes)
  }
  positions
}

gather_in_lanes <- function(x, positions, lanes) {
  if (lanes > 1 && length(x) > 0L) {
    span <- length(x) / lanes
    positions <- positions + along_side(zero_based(lanes), c(span, lanes), 2L) * span
  }
  gather_values(x, positions)
}

sort.gpuarray <- function(x, decreasing = FALSE, na.last = NA, ...) {
  is_usual <- is_sortable(x) && is_flag(decreasing) && is_na_rule(na.last)
  if (!is_usual || (...length() > 0L && !asks_for_usual_sort(list(...), x))) {
    return(on_host("sort", list(x, decreasing = decreasing, na.last = na.last, ...)))
  }
  values <- with_attributes(x)
  labels <- names(x)
  if (is.null(labels)) {
    sorted <- sort_lanes(values, 1, decreasing, !isFALSE(na.last))
    # Missing values come last, so one look shows whether there are any.
    if (is.na(na.last) && length(x) > 0L && anyNA(view_values(sorted, 1, 1, length(x) - 1))) {
      sorted <- view_values(sorted, sum(!is.na(sorted)), 1)
    }
  } else {
    positions <- order_keys(list(values), na.last, decreasing)
    sorted <- gather_values(values, positions)
    labels <- labels[host_vector(positions)]
  }
  if (length(sorted) > 1L && keeps_one_dimension(x, decreasing)) {
    sides <- if (!is.null(labels)) stats::setNames(list(labels), names(dimnames(x)))
    sorted <- with_attributes(sorted, dim = length(sorted), dimnames = sides)
  } else if (!is.null(labels)) {
    sorted <- with_attributes(sorted, names = labels)
  }
  in_precision_of(sorted, x)
}

# Base R's shortcut for integers that already rise returns a vector.
keeps_one_dimension <- function(x, decreasing) {
  length(dim(x)) == 1L && !(is.integer(x) && !decreasing && isFALSE(is.unsorted(x)))
}

# Only names can show how a method orders ties.
asks_for_usual_sort <- function(options, x) {
  methods <- c("auto", "radix", if (is.null(names(x))) c("shell", "quick"))
  identical(names(options), "method") && !is.null(chosen_from(options$method, methods))
}

order <- mask("order", "base", quote(any_gpu(...)), quote(device_order()))

device_order <- function(..., na.last, decreasing, method) {
  given <- list(...)
  chosen <- chosen_from(method, c("auto", "shell", "radix"))
  keys <- if (!is.null(chosen)) lapply(given, as_sort_key, is_bytewise = chosen == "radix")
  if (
    is.null(keys) ||
      any(vapply(keys, is.null, NA)) ||
      !is_na_rule(na.last) ||
      !(is_flag(decreasing) || is_direction_for_each(decreasing, given, chosen))
  ) {
    options <- list(na.last = na.last, decreasing = decreasing, method = method)
    return(on_host("order", c(given, options)))
  }
  if (any(lengths(keys) != length(keys[[1L]]))) {
    stop_kiln("shape", base_message("argument lengths differ"))
  }
  order_keys(keys, na.last, decreasing)
}

# Only the radix method takes a direction for each key.
is_direction_for_each <- function(decreasing, keys, method) {
  suits_radix <- function(key) is_operand(key) || is.factor(key)
  is.logical(decreasing) &&
    length(decreasing) == length(keys) &&
    !anyNA(decreasing) &&
    (method == "radix" || method == "auto" && all(vapply(keys, suits_radix, NA)))
}

# A bare gpuarray that sorts as `key` does, or NULL.
as_sort_key <- function(key, is_bytewise) {
  if (is.character(key) && !is.object(key)) {
    key <- string_ranks(as.vector(key), is_bytewise)
  } else if (inherits(key, c("factor", "Date", "POSIXct", "difftime"))) {
    key <- as.vector(xtfrm(key))
  }
  if (is_sortable(key)) with_attributes(key)
}

string_ranks <- function(strings, is_bytewise) {
  distinct <- unique(strings)
  if (is_bytewise) {
    return(base::match(strings, sort(distinct, method = "radix")))
  }
  base::rank(distinct, na.last = "keep", ties.method = "min")[base::match(strings, distinct)]
}

order_keys <- function(keys, na.last, decreasing) {
  if (!is.na(na.last) || !any(vapply(keys, anyNA, NA))) {
    return(order_by_keys(keys, 1, decreasing, !isFALSE(na.last)))
  }
  complete <- which_values(!Reduce(`|`, lapply(keys, is.na)))
  gather_values(complete, order_by_keys(lapply(keys, gather_values, complete), 1, decreasing, TRUE))
}

rank <- mask("rank", "base", gpu_among("x"), quote(device_rank()))

device_rank <- function(x, na.last, ties.method) {
  ties <- chosen_from(ties.method, c("average", "first", "last", "random", "max", "min"))
  if (!is_sortable(x) || is.null(ties) || !(is_na_rule(na.last) || identical(na.last, "keep"))) {
    return(on_host("rank", list(x, na.last, ties.method)))
  }
  values <- with_attributes(x)
  labels <- names(x)
  if (is.na(na.last) && anyNA(values)) {
    present <- which_values(!is.na(values))
    values <- gather_values(values, present)
    labels <- if (!is.null(labels)) labels[host_vector(present)]
  }
  with_attributes(rank_lanes(values, 1, ties, na.last), names = labels)
}

xtfrm.gpuarray <- function(x) {
  if (is_operand(x) && !is.logical(x)) {
    return(x)
  }
  if (is_sortable(x)) rank_lanes(x, 1, "min", "keep") else on_host("xtfrm", list(x))
}

is.unsorted <- mask("is.unsorted", "base", gpu_among("x"), quote(device_is_unsorted()))

device_is_unsorted <- function(x, na.rm, strictly) {
  if (!is_operand(x) || !is_flag(na.rm) || !is_flag(strictly)) {
    return(on_host("is.unsorted", list(x, na.rm, strictly), stays = FALSE))
  }
  values <- with_attributes(x)
  if (length(values) > 1L && anyNA(values)) {
    if (!na.rm) {
      return(NA)
    }
    values <- gather_values(values, which_values(!is.na(values)))
  }
  pairs <- length(values) - 1
  if (pairs < 1) {
    return(FALSE)
  }
  earlier <- view_values(values, pairs, 1)
  later <- view_values(values, pairs, 1, 1)
  any(if (strictly) earlier >= later else earlier > later)
}
