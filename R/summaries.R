# Reductions of a whole array. Each returns a plain value.

Summary.gpuarray <- function(..., na.rm = FALSE) {
  arguments <- list(...)
  is_total <- .Generic == "sum" || .Generic == "prod"
  if (is_total && length(arguments) == 1L && is_flag(na.rm) && is_operand(..1)) {
    return(total(..1, .Generic, na.rm))
  }
  if (!is_flag(na.rm) || !all(vapply(arguments, is_operand, NA))) {
    return(on_host(.Generic, c(arguments, list(na.rm = na.rm)), stays = FALSE))
  }
  name <- .Generic
  base_function <- get(name, baseenv())
  if (is_total) {
    totals <- lapply(arguments, function(x) {
      if (is_gpu(x)) total(x, name, na.rm) else base_function(x, na.rm = na.rm)
    })
    return(do.call(base_function, unname(totals)))
  }
  finite <- name == "range" && isTRUE(as.logical(host_vector(arguments[["finite"]])))
  stand_ins <- lapply(arguments, function(x) if (is_gpu(x)) stand_in(x, name, finite) else x)
  as_own_conditions(do.call(base_function, c(stand_ins, na.rm = na.rm)))
}

total <- function(x, statistic, na.rm) {
  value <- .Call(ffi_total, x, statistic, na.rm)[1L]
  is_whole <- statistic == "sum" && !is.double(x)
  if (is_whole && (is.na(value) || abs(value) <= .Machine$integer.max)) as.integer(value) else value
}

# c(minimum, maximum, how many are NA, how many are NaN). If the start of a long array already
# satisfies `until`, these are its figures, and the rest is not computed.
extremes <- function(x, until = NULL) {
  if (!is.null(until) && length(x) > 2^18) {
    seen <- .Call(ffi_extremes, x, 2048)
    if (until(seen)) {
      return(seen)
    }
  }
  .Call(ffi_extremes, x, length(x))
}

# At most four plain values, for which base R's min, max, range, any and all say what they would
# say for `x`, types and warnings included.
stand_in <- function(x, name, finite) {
  values <- with_attributes(x)
  if (length(x) > 0L && finite) {
    values <- apply_op("ifelse", is.finite(values), values, NA)
  }
  seen <- switch(
    name,
    any = extremes(as.logical(values), until = function(seen) seen[2L] > 0),
    all = extremes(as.logical(values), until = function(seen) seen[1L] < 1),
    extremes(values)
  )
  has_numbers <- seen[1L] <= seen[2L]
  as.vector(c(seen[1:2], NA, NaN)[c(has_numbers, has_numbers, seen[3:4] > 0)], typeof(x))
}

anyNA.gpuarray <- function(x, recursive = FALSE) {
  if (!is_operand(x)) {
    return(on_host("anyNA", list(x, recursive), stays = FALSE))
  }
  has_missing <- function(seen) any(seen[3:4] > 0)
  has_missing(extremes(with_attributes(x), until = has_missing))
}

mean.gpuarray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!is_operand(x) || !is_one_number(trim) || !is_flag(na.rm)) {
    return(on_host("mean", list(x, trim = trim, na.rm = na.rm, ...), stays = FALSE))
  }
  if (trim > 0 && length(x) > 0L) trimmed_mean(x, trim, na.rm) else total(x, "mean", na.rm)
}

sd <- mask("sd", "stats", gpu_among("x"), quote(device_sd()))

device_sd <- function(x, na.rm) {
  if (has_spread(x, na.rm)) {
    return(sqrt(variance(x, na.rm)))
  }
  on_host("sd", list(x, na.rm), stays = FALSE, from = asNamespace("stats"))
}

has_spread <- function(x, na.rm) is_operand(x) && length(x) > 1L && is_flag(na.rm)

variance <- function(x, na.rm) .Call(ffi_statistic, x, "var", na.rm)

weighted.mean.gpuarray <- function(x, w, ..., na.rm = FALSE) {
  if (!is_operand(x) || !is_flag(na.rm) || length(x) == 0L || !(missing(w) || is_operand(w))) {
    arguments <- c(list(x), if (!missing(w)) list(w), list(..., na.rm = na.rm))
    return(on_host("weighted.mean", arguments, stays = FALSE, from = asNamespace("stats")))
  }
  if (!missing(w)) {
    return(mean_by_weight(x, w, na.rm))
  }
  sums <- .Call(ffi_total, x, "sum", na.rm)
  sums[1L] / (length(x) - if (na.rm) sums[2L] else 0)
}

mean_by_weight <- function(x, w, na.rm) {
  if (length(w) != length(x)) {
    stop_in_stats_words("shape", "'x' and 'w' must have the same length")
  }
  if (!na.rm && is.array(x) && is.array(w) && !identical(dim(x), dim(w))) {
    stop_shape("non-conformable arrays", x, w)
  }
  x <- with_attributes(x)
  w <- with_attributes(w)
  if (na.rm) {
    w <- apply_op("ifelse", is.na(x), FALSE, w, like = w)
  }
  # A weight of zero leaves its value out, even a missing or infinite one.
  terms <- apply_op("ifelse", w != 0, x * w, 0)
  total(terms, "sum", FALSE) / total(w, "sum", FALSE)
}
