# tabulate(), table() and cut().

# How many of a logical or integer array equal each of `bins` numbers from `lowest` up. The counts
# are double if there is more than one `piece`.
count_values <- function(x, bins, lowest = 1L, piece = .Machine$integer.max) {
  count <- length(x)
  if (count <= piece) {
    return(.Call(ffi_histogram, x, 0, count, lowest, bins))
  }
  firsts <- seq(0, count - 1, by = piece)
  counts <- lapply(firsts, function(first) {
    as.double(.Call(ffi_histogram, x, first, min(piece, count - first), lowest, bins))
  })
  Reduce(`+`, counts)
}

# A gpuarray, or a factor whose codes are on a device.
is_countable <- function(x) is_gpu(x) || is.factor(x) && .Call(ffi_is_resident, x)

tabulate <- mask(
  "tabulate",
  "base",
  quote(is_countable(bin)),
  quote(device_tabulate()),
  optional = "nbins"
)

device_tabulate <- function(bin, nbins) {
  given <- if (!missing(nbins)) list(host_vector(nbins))
  if (!is.factor(bin) && !is_operand(bin)) {
    return(on_host("tabulate", c(list(bin), given)))
  }
  is_usual <- is.null(given) ||
    is_one_number(given[[1L]]) && given[[1L]] >= 0 && given[[1L]] <= .Machine$integer.max
  if (is.logical(bin) || !is_usual) {
    # Base R raises the error, or else says how many bins that means.
    given <- list(length(as_own_conditions(do.call(
      base::tabulate,
      c(list(vector(typeof(bin))), given)
    ))))
  }
  codes <- coerce_to(with_attributes(bin), "integer", if (is.double(bin)) entry_call())
  count_values(codes, given[[1L]] %||% max(1, extremes(codes)[2L]))
}

# A coding of an argument of table() is list(codes, lowest, bins, values_of): integers that run
# from `lowest` through `bins` bins or are NA, and a function that gives the plain values of bins.
coding_of <- function(x) {
  if (is.factor(x)) {
    values_of <- function(bins) structure(bins, levels = levels(x), class = "factor")
    return(list(codes = with_attributes(x), lowest = 1L, bins = nlevels(x), values_of = values_of))
  }
  x <- if (is_operand(x)) with_attributes(x) else as.vector(x)
  (if (is_gpu(x)) coding_by_range(x)) %||% coding_by_match(x)
}

# Whole numbers that lie close together are their own codes.
coding_by_range <- function(x) {
  seen <- extremes(x)
  bins <- seen[2L] - seen[1L] + 1
  is_close <- bins >= 1 &&
    bins <= max(length(x), 1024) &&
    max(bins, abs(seen[1:2])) <= .Machine$integer.max
  if (isTRUE(is_close) && seen[4L] == 0 && (!is.double(x) || all(x == trunc(x), na.rm = TRUE))) {
    list(
      codes = if (is.double(x)) as.integer(x) else x,
      lowest = seen[1L],
      bins = bins,
      values_of = function(bins) as.vector(bins + (seen[1L] - 1), typeof(x))
    )
  }
}

# The values stay in their order of appearance, by which base R orders NA and NaN.
coding_by_match <- function(x) {
  distinct <- unique(x)
  list(
    codes = with_attributes(match(x, distinct)),
    lowest = 1L,
    bins = length(distinct),
    values_of = function(bins) host_vector(distinct)[bins]
  )
}

# The bins that are in use, with NA for missing codes; their counts; and their cells among the
# labels that base R gives one value of each. Doubles that print alike share a cell.
tally <- function(coding, options) {
  counts <- count_values(coding$codes, coding$bins, coding$lowest)
  bins <- which_values(counts > 0L)
  counts <- host(gather_values(counts, bins))
  bins <- host(bins)
  absent <- length(coding$codes) - sum(counts)
  if (absent > 0) {
    bins <- c(bins, NA)
    counts <- c(counts, absent)
  }
  values <- coding$values_of(bins)
  example <- as_own_conditions(do.call(base::table, c(list(values), options)))
  labels <- dimnames(example)[[1L]]
  cells <- base::match(as.character(values), labels)
  cells[as.vector(example)[cells] == 0L] <- NA # NA can have a cell and yet be excluded.
  list(bins = bins, counts = counts, cells = cells, labels = labels)
}

cell_counts <- function(tallied) {
  ordering <- base::order(tallied$cells, na.last = NA)
  running <- integer(length(tallied$labels))
  running[tallied$cells[ordering]] <- cumsum(tallied$counts[ordering])
  diff(c(0L, cummax(running)))
}

# The cell of each value, from 0, or NA if it is left out.
cells_of <- function(coding, tallied) {
  spare <- coding$bins + 1
  cells <- rep(NA_integer_, spare)
  cells[replace(tallied$bins, is.na(tallied$bins), spare)] <- tallied$cells - 1L
  bins <- coding$codes - (coding$lowest - 1)
  gather_values(cells, apply_op("ifelse", is.na(bins), spare, bins, like = bins))
}

joint_counts <- function(codings, tallies, extents) {
  if (prod(extents) > .Machine$integer.max) {
    stop_in_base_words("size", "attempt to make a table with >= 2^31 elements")
  }
  if (prod(extents) == 0) {
    return(integer())
  }
  strides <- as.integer(cumprod(c(1, extents)))[seq_along(extents)]
  cells <- Reduce(`+`, Map(`*`, Map(cells_of, codings, tallies), strides))
  host(count_values(cells, prod(extents), 0L))
}

any_countable <- function(...) {
  for (argument in list(...)) {
    if (is_countable(argument)) {
      return(TRUE)
    }
  }
  FALSE
}

# It occurs in the default for `dnn`, which only base R's own table() evaluates.
utils::globalVariables("list.names")

table <- mask(
  "table",
  "base",
  quote(any_countable(...)),
  quote(device_table()),
  optional = c("exclude", "useNA", "dnn")
)

device_table <- function(..., exclude, useNA, dnn, deparse.level) {
  arguments <- list(...)
  options <- host(c(
    list(),
    if (!missing(exclude)) list(exclude = exclude),
    if (!missing(useNA)) list(useNA = useNA)
  ))
  dnn <- if (missing(dnn)) argument_names(substitute(list(...)), deparse.level) else dnn
  if (!all(vapply(arguments, has_coding, NA))) {
    return(on_host("table", c(arguments, options, list(dnn = dnn)), stays = FALSE))
  }
  if (length(unique(vapply(arguments, length, 0))) > 1L) {
    stop_in_base_words("shape", "all arguments must have the same length")
  }
  codings <- lapply(unname(arguments), coding_of)
  tallies <- lapply(codings, tally, options)
  labels <- lapply(tallies, `[[`, "labels")
  as_own_conditions(names(labels) <- dnn)
  extents <- lengths(labels, use.names = FALSE)
  counts <- if (length(labels) == 1L) {
    cell_counts(tallies[[1L]])
  } else {
    joint_counts(codings, tallies, extents)
  }
  structure(counts, dim = extents, dimnames = labels, class = "table")
}

# A level that is NA may be counted apart from a missing code.
has_coding <- function(x) {
  if (is.factor(x)) !anyNA(levels(x)) else is_operand(x) || is.character(x) && !is.object(x)
}

argument_names <- function(call, deparse.level) {
  as_own_conditions(base::table(0, deparse.level = deparse.level))
  expressions <- as.list(call)[-1L]
  labels <- names(expressions) %||% character(length(expressions))
  for (i in seq_along(labels)[!nzchar(labels)]) {
    if (deparse.level >= 2) {
      labels[i] <- deparse(expressions[[i]], nlines = 1L)
    } else if (deparse.level >= 1 && is.name(expressions[[i]])) {
      labels[i] <- as.character(expressions[[i]])
    }
  }
  labels
}

cut.gpuarray <- function(
  x,
  breaks,
  labels = NULL,
  include.lowest = FALSE,
  right = TRUE,
  dig.lab = 3L,
  ordered_result = FALSE,
  ...
) {
  breaks <- host_vector(breaks)
  labels <- host_vector(labels)
  arguments <- list(breaks, labels, include.lowest, right, dig.lab, ordered_result, ...)
  is_usual <- is_operand(x) && is_operand(breaks) && is_flag(include.lowest) && is_flag(right)
  if (!is_usual || length(breaks) != 1L && sum(!is.na(breaks)) < 2L) {
    return(on_host("cut", c(list(x), arguments)))
  }
  # The range is all that base R needs to check the arguments and to make the levels.
  ends <- if (length(breaks) == 1L) stand_in(x, "range", FALSE) else vector(typeof(x))
  example <- as_own_conditions(do.call(cut, c(list(ends), arguments), quote = TRUE))
  breaks <- if (length(breaks) == 1L) even_breaks(ends, breaks) else sort(as.double(breaks))
  intervals <- findInterval(with_attributes(x), breaks, include.lowest, left.open = right)
  codes <- if (is.null(labels) || isFALSE(labels)) {
    seq_along(breaks[-1L])
  } else {
    base::match(as.character(labels), levels(example)) # Equal labels share a level.
  }
  codes <- gather_values(codes, intervals)
  if (!is.factor(example)) {
    return(codes)
  }
  codes <- .Call(ffi_set_classed, codes, FALSE)
  attributes(codes) <- attributes(example)
  codes
}

# Equal intervals, whose outer ends lie a thousandth of the range beyond the values.
even_breaks <- function(values, intervals) {
  ends <- as.double(range(values, na.rm = TRUE))
  count <- as.integer(intervals + 1)
  if (ends[1L] == ends[2L]) {
    margin <- (if (ends[1L] == 0) 1 else abs(ends[1L])) / 1000
    return(seq.int(ends[1L] - margin, ends[2L] + margin, length.out = count))
  }
  inner <- seq.int(ends[1L], ends[2L], length.out = count)[-c(1L, count)]
  margin <- diff(ends) / 1000
  c(ends[1L] - margin, inner, ends[2L] + margin)
}
