# match(), %in% and findInterval().

findInterval <- mask("findInterval", "base", gpu_among("x", "vec"), quote(device_find_interval()))

# From R 4.5, `...` holds two flags that waive checks.
device_find_interval <- function(x, vec, rightmost.closed, all.inside, left.open, ...) {
  flags <- list(rightmost.closed, all.inside, left.open, ...)
  count <- length(vec)
  has_breaks <- is_sortable(vec) && (count > 1L || count == 1L && !anyNA(vec))
  if (!is_operand(x) || !has_breaks || !all(vapply(flags, is_flag, NA))) {
    return(on_host("findInterval", c(list(x, vec), flags)))
  }
  if (!isFALSE(flags[["checkSorted"]]) && !isFALSE(is.unsorted(vec))) {
    text <- "'vec' must be sorted non-decreasingly and not contain NAs"
    stop_in_base_words("argument", text)
  }
  values <- widened(x)
  breaks <- bare_doubles(vec)
  found <- with_attributes(.Call(ffi_count_breaks, values, breaks, left.open))
  if (length(x) == 0L) {
    found
  } else if (all.inside) {
    found + (found == 0L) - (found == count)
  } else if (!rightmost.closed) {
    found
  } else if (left.open) {
    found + (values == view_values(breaks, 1, 1))
  } else {
    found - (values == view_values(breaks, 1, 1, count - 1))
  }
}

device_match <- function(x, table, nomatch, incomparables) {
  is_plain_number <- is_operand(nomatch) &&
    length(nomatch) == 1L &&
    !isTRUE(abs(nomatch) > .Machine$integer.max)
  compares_all <- is.null(incomparables) || isFALSE(incomparables)
  if (!is_operand(x) || !is_sortable(table) || !is_plain_number || !compares_all) {
    return(on_host("match", list(x, table, nomatch, incomparables), stays = is_gpu(x)))
  }
  plain_if_one(
    match_values(as_compared(x, table), as_compared(table, x), as.integer(host_vector(nomatch))),
    x
  )
}

device_in <- function(x, table) {
  if (!is_operand(x) || !is_sortable(table)) {
    return(on_host("%in%", list(x, table), stays = is_gpu(x)))
  }
  plain_if_one(is_in(as_compared(x, table), as_compared(table, x)), x)
}

# As under `==`, an R scalar takes the precision of a float32 array.
as_compared <- function(x, other) {
  if (length(x) == 1L && !is_gpu(x)) in_precision_of(x, other) else x
}

# Looking for one plain value is a reduction of the table.
plain_if_one <- function(result, x) {
  if (length(x) == 1L && !is_gpu(x)) host_vector(result) else result
}

# Comparing with each of a few known values fuses with the work before and after.
is_handful <- function(table) {
  !is_gpu(table) && length(table) >= 1L && length(table) <= 6L && !anyNA(table)
}

is_in <- function(x, table) {
  if (length(x) == 0L || !is_handful(table)) {
    return(with_attributes(match_values(x, table, 0L) > 0L))
  }
  values <- bare_doubles(x)
  Reduce(`|`, lapply(as.vector(table), function(value) values == value)) & !is.na(values)
}

match_values <- function(x, table, nomatch) {
  if (length(x) > 0L && length(table) > max(2^16, 8 * length(x))) {
    # Hashing the short side instead finds the few entries that matter.
    table <- with_attributes(table)
    wanted <- which_values(is_in(table, x))
    among_wanted <- .Call(ffi_match, x, gather_values(table, wanted), 1, NA_integer_, FALSE)
    found <- gather_values(wanted, among_wanted)
    return(apply_op("ifelse", is.na(found), nomatch, found))
  }
  with_attributes(.Call(ffi_match, x, table, 1, nomatch, FALSE))
}

match <- mask("match", "base", gpu_among("x", "table"), quote(device_match()))
`%in%` <- mask("%in%", "base", gpu_among("x", "table"), quote(device_in()))
