# Errors and warnings, and the user's call that each one names.

error_classes <- function(kind) c(paste0("kiln_error_", kind), "kiln_error")

as_kiln_error <- function(condition, kind) {
  class(condition) <- c(error_classes(kind), class(condition))
  condition
}

stop_kiln <- function(kind, message) {
  stop(errorCondition(message, class = error_classes(kind), call = entry_call()))
}

# Raises one of base R's own messages, in the user's language.
base_message <- function(text) gettext(text, domain = "R")

# The same for a message of base R's R code.
stop_in_base_words <- function(kind, text) stop_kiln(kind, gettext(text, domain = "R-base"))

# For a message of the stats package, from its R code or from its C code.
stats_message <- function(text) gettext(gettext(text, domain = "R-stats"), domain = "stats")

stop_in_stats_words <- function(kind, text) stop_kiln(kind, stats_message(text))

warn_in_stats_words <- function(text) warning(simpleWarning(stats_message(text), entry_call()))

stop_shape <- function(text, x, y) {
  stop_kiln(
    "shape",
    sprintf(
      "%s\nThe shapes are %s and %s.",
      base_message(text),
      describe_shape(x),
      describe_shape(y)
    )
  )
}

describe_shape <- function(x) {
  extents <- format(dim(x) %||% length(x), scientific = FALSE, trim = TRUE)
  sprintf("[%s]", paste(extents, collapse = " x "))
}

warn_as_base <- function(text, call = entry_call()) {
  warning(simpleWarning(base_message(text), call))
}

resignal <- function(condition, call) {
  condition$call <- call
  if (inherits(condition, "error")) {
    stop(condition)
  }
  warning(condition)
  invokeRestart("muffleWarning")
}

# Runs base R for the user's call, which its conditions then name. Its errors are of this `kind`.
as_own_conditions <- function(expr, kind = "argument") {
  here <- sys.nframe()
  withCallingHandlers(
    expr,
    warning = function(condition) resignal(condition, entry_call(here)),
    error = function(condition) resignal(as_kiln_error(condition, kind), entry_call(here))
  )
}

is_kiln_frame <- function(frame) identical(topenv(frame), topenv())

# The frame by which the user's code entered kiln. NULL when R itself is reading an array.
# A condition handler, which R calls, must say from which frame to look.
entry_frame <- function(from = NULL) {
  parents <- sys.parents()
  frames <- sys.frames()
  for (frame in rev(seq_len(from %||% length(frames)))) {
    if (is_kiln_frame(frames[[frame]]) && !is_called_by_kiln(frame, parents, frames)) {
      return(frame)
    }
  }
  NULL
}

entry_call <- function(from = NULL) {
  frame <- entry_frame(from)
  if (!is.null(frame)) frame_call(frame)
}

# Looks through base R's frames, such as lapply()'s. A function that C calls is its own parent.
is_called_by_kiln <- function(frame, parents, frames) {
  if (parents[frame] >= frame) {
    return(TRUE)
  }
  while (parents[frame] > 0L && parents[frame] < frame) {
    frame <- parents[frame]
    if (!identical(topenv(frames[[frame]]), .BaseNamespaceEnv)) {
      return(is_kiln_frame(frames[[frame]]))
    }
  }
  FALSE
}

frame_call <- function(frame) {
  # R calls a method of cbind() or rbind() with the arguments of its own inner call.
  if (frame > 1L && identical(sys.call(frame)[-1L], quote(bind(deparse.level, ...))[-1L])) {
    frame <- frame - 1L
  }
  as_written(sys.call(frame), get0(".Generic", sys.frame(frame), inherits = FALSE))
}

# Undoes what dispatch does to a call: it renames the function after the method, and may put
# values in place of arguments, which would be downloaded to be shown.
as_written <- function(call, generic) {
  if (is.name(call[[1L]]) && is.character(generic)) {
    prefixes <- paste0(c(generic, "Math", "Summary", "matrixOps"), ".")
    if (any(startsWith(as.character(call[[1L]]), prefixes))) call[[1L]] <- as.name(generic)
  }
  abridge(call)
}

abridge <- function(part) {
  if (is.call(part)) {
    as.call(lapply(as.list(part), abridge))
  } else if (typeof(part) == "promise") {
    quote(`<value>`) # How a replacement function gets its value.
  } else if (is_gpu(part) || is_sparse(part)) {
    quote(`<gpuarray>`)
  } else {
    part
  }
}

# C code calls the rest.

stop_from_c <- function(failure) stop_kiln(failure[1L], failure[2L])

warn_from_c <- function(details) {
  warn_as_base(details[[1L]], abridge(details[[2L]]))
}

warn_recycling <- function(unused) {
  warn_as_base("longer object length is not a multiple of shorter object length")
}

open_frames <- function() sys.frames()

# The frame below is the operator's method, unless that has called for help.
operator_call <- function(name) {
  call <- sys.call(-1L)
  if (identical(call[[1L]], quote(unusual_operator))) {
    return(entry_call())
  }
  call[[1L]] <- as.name(name)
  call
}

suppresses_warnings <- function(frame) {
  identical(sys.function(frame), suppressWarnings) &&
    any(sys.frame(frame)$classes %among% c("simpleWarning", "warning", "condition"))
}

collect_garbage <- function(full) gc(verbose = FALSE, full = full)
