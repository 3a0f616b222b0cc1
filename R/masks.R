# Exports for the functions of base and stats that are not generic.
#
# A mask has its original's arguments. If `is_for_device` holds for them, they are added to the
# call `on_device`. Otherwise it behaves as if kiln were not attached. The `optional` arguments are
# passed on only if they were given, for an original that asks whether they are missing. If the
# original `records_call` in its result, `call_setter` puts the user's there, not the mask's.
mask <- function(
  name,
  package,
  is_for_device,
  on_device,
  optional = character(),
  records_call = FALSE,
  call_setter = quote(`attr<-`)
) {
  original <- call("::", as.name(package), as.name(name))
  # A primitive takes its arguments by position, whatever their names.
  parameters <- formals(if (is.primitive(eval(original))) function(...) NULL else eval(original))
  has_dots <- "..." %among% names(parameters)
  # Another package's version may take arguments that the original does not.
  if (!has_dots) {
    parameters <- c(parameters, formals(function(...) NULL))
  }
  arguments <- lapply(names(parameters), as.name)
  names(arguments) <- base::ifelse(names(parameters) == "...", "", names(parameters))
  forward <- with_given(arguments, optional, function(given) {
    bquote(withCallingHandlers(.(as.call(c(original, given))), condition = blame_mask))
  })
  known_arguments <- if (has_dots) arguments else arguments[-length(arguments)]
  device_call <- with_given(known_arguments, optional, function(given) {
    as.call(c(as.list(on_device), given))
  })
  dispatch <- quote(UseMethod(.masked_name, masked_object))
  if (records_call) {
    dispatch <- bquote({
      on.exit(if (!is.null(returnValue())) return(with_call_of(.(name), returnValue())))
      .(dispatch)
    })
    forward <- bquote(.(call_setter)(.(forward), "call", match.call()))
    device_call <- bquote(.(call_setter)(.(device_call), "call", match.call()))
  }
  if (!has_dots) {
    is_for_device <- bquote(...length() == 0L && .(is_for_device))
  }

  body <- bquote({
    if (.(is_for_device)) {
      return(.(device_call))
    }
    # Dispatch hands over the very promises and the caller's frame, as no ordinary call can.
    if (
      .Call(ffi_hides_another, quote(.(as.name(name))), .(original), session$attached) &&
        prepare_dispatch(.(name), parent.frame())
    ) {
      # With a literal name, R's tools would take cov() for a generic and cov.wt() for its method.
      .masked_name <- .(name)
      .(dispatch)
    }
    .(forward)
  })
  as.function(c(parameters, body), envir = topenv())
}

# Code that runs `make(arguments)`, less those of the `optional` arguments that are missing.
with_given <- function(arguments, optional, make) {
  if (length(optional) == 0L) {
    return(make(arguments))
  }
  call(
    "if",
    call("missing", as.name(optional[1L])),
    with_given(arguments[names(arguments) != optional[1L]], optional[-1L], make),
    with_given(arguments, optional[-1L], make)
  )
}

masked_object <- structure(list(), class = "masked_by_kiln")

# Dispatch renames the call that another package's version records in its `result`.
with_call_of <- function(name, result) {
  is_renamed <- function(call) {
    is.call(call) && identical(call[[1L]], as.name(paste0(name, ".", class(masked_object))))
  }
  if (is_renamed(attr(result, "call", exact = TRUE))) {
    attr(result, "call")[[1L]] <- as.name(name)
  }
  if (is.list(result) && is_renamed(.subset2(result, "call"))) {
    result[["call"]][[1L]] <- as.name(name)
  }
  result
}

# Gives a condition from a mask's original the call that the user made. A handler written inside the
# mask would keep its frame alive, and R would then copy an argument when that is next changed.
blame_mask <- function(condition) {
  forwarded <- conditionCall(condition)
  if (!is.call(forwarded) || !is.call(forwarded[[1L]])) {
    return()
  }
  forwarding <- call("withCallingHandlers", forwarded, condition = quote(blame_mask))
  frame <- Position(
    function(call) identical(as.list(call), as.list(forwarding)),
    sys.calls(),
    right = TRUE
  )
  if (!is.na(frame)) resignal(condition, frame_call(sys.parents()[frame]))
}

# Makes the version that kiln hides on the search path the method for `masked_object`. False if
# the caller is a package, which sees its imports and not that path.
prepare_dispatch <- function(name, caller) {
  if (isNamespace(topenv(caller))) {
    return(FALSE)
  }
  hidden <- get(name, parent.env(session$attached), mode = "function")
  registerS3method(name, class(masked_object), hidden, envir = topenv())
  TRUE
}

# The test that one of the named arguments is a gpuarray.
gpu_among <- function(...) {
  tests <- lapply(c(...), function(name) call(".Call", quote(ffi_is_gpu), as.name(name)))
  Reduce(function(left, right) call("||", left, right), tests)
}

any_gpu <- function(...) {
  # Not list(...), which would have R copy an argument when that is next changed.
  for (i in seq_len(...length())) {
    if (.Call(ffi_is_gpu, ...elt(i))) {
      return(TRUE)
    }
  }
  FALSE
}
