# print() and str(). Both fetch only what they show.

# As many as fit on a screen. Anything smaller is shown whole.
shown_values <- 200
shown_rows <- 10
shown_columns <- 8

# The device that holds `x`, or NULL if only the host does.
residence <- function(x) {
  .Call(ffi_residence, if (is.complex(x)) .Call(ffi_resident_parts, x)$re else x)
}

describe_residence <- function(device) {
  if (device$backend == "cpu") "the CPU" else sprintf("GPU %d, %s", device$ordinal, device$name)
}

# The top left of a resident array, taken as a matrix of `all_rows` rows.
corner <- function(x, all_rows, rows, columns = 1) {
  if (is.complex(x)) {
    parts <- lapply(.Call(ffi_resident_parts, x), corner, all_rows, rows, columns)
    return(base::complex(real = parts$re, imaginary = parts$im))
  }
  host_vector(.Call(ffi_corner, x, as.double(c(all_rows, rows, columns))))
}

print.gpuarray <- function(x, ...) {
  # A subclass's method has had its turn.
  shown <- x
  class(shown) <- class(x)[!is_subclass_name(x)]
  print_values(shown, ...)
  invisible(x)
}

print_values <- function(x, ...) {
  device <- residence(x)
  if (is.null(device)) {
    # The class is only a hint: the values are on the host.
    return(print(host_vector(x), ...))
  }
  cat(sprintf(
    "<gpuarray: %s %s on %s>\n",
    typeof(x),
    describe_shape(x),
    describe_residence(device)
  ))
  if (length(x) <= shown_values) {
    print(host_vector(x), ...)
  } else {
    part <- preview(x)
    print(part, ...)
    cat(sprintf("... and %.0f more values; host() fetches them all\n", length(x) - length(part)))
  }
}

preview <- function(x) {
  if (is_whole_dist(x)) {
    return(dist_preview(x))
  }
  extents <- dim(x)
  if (length(extents) < 2L) {
    count <- shown_rows * shown_columns
    return(structure(corner(x, length(x), count), names = names(x)[seq_len(count)]))
  }
  shown <- c(
    min(extents[1L], shown_rows),
    min(extents[2L], shown_columns),
    rep(1, length(extents) - 2L)
  )
  labels <- dimnames(x)
  for (side in seq_along(labels)) {
    labels[side] <- list(labels[[side]][seq_len(shown[side])])
  }
  base::array(corner(x, extents[1L], shown[1L], shown[2L]), shown, labels)
}

str.gpuarray <- function(
  object,
  ...,
  vec.len = getOption("str")$vec.len,
  give.attr = TRUE,
  indent.str = " "
) {
  device <- residence(object)
  if (is.null(device)) {
    return(str(
      host_vector(object),
      ...,
      vec.len = vec.len,
      give.attr = give.attr,
      indent.str = indent.str
    ))
  }
  extents <- dim(object) %||% length(object)
  count <- min(length(object), round(1.25 * vec.len))
  cat(
    sprintf(" gpuarray on %s:", describe_residence(device)),
    c(logical = "logi", integer = "int", double = "num", complex = "cplx")[[typeof(object)]],
    sprintf(
      "[%s]",
      paste(sprintf("%s%.0f", base::ifelse(extents > 0, "1:", ""), extents), collapse = ", ")
    ),
    vapply(corner(object, length(object), count), format, "", digits = getOption("str")$digits.d),
    if (count < length(object)) "..."
  )
  cat("\n")
  others <- attributes(object)
  for (name in if (give.attr) setdiff(names(others), c("dim", "class"))) {
    cat(indent.str, "- attr(*, \"", name, "\")=", sep = "")
    str(others[[name]], vec.len = vec.len, indent.str = paste(indent.str, ".."))
  }
  invisible()
}
