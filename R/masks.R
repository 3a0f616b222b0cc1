# Exports for the functions of base and stats that are not generic.
#
# A mask has its original's arguments. If `is_for_device` holds for them, they are added to the
# call `on_device`. Otherwise it behaves as if
# kiln were not attached.
mask <- function(name, package, is_for_device, on_device) {
  original <- call("::", as.name(package), as.name(name))
  parameters <- formals(args(eval(original)))
  has_dots <- "..." %in% names(parameters)
  # Another package's version may take arguments that the original does not.
  if (!has_dots) {
    parameters <- c(parameters, formals(function(...) NULL))
  }
  arguments <- lapply(names(parameters), as.name)
  names(arguments) <- base::ifelse(names(parameters) == "...", "", names(parameters))
  forward <- as.call(c(original, arguments))
  known_arguments <- if (has_dots) arguments else arguments[-length(arguments)]
  device_call <- as.call(c(as.list(on_device), known_arguments))
  if (!has_dots) {
    is_for_device <- bquote(...length() == 0L && .(is_for_device))
  }

  body <- bquote({
    if (.(is_for_device)) {
      return(.(device_call))
    }
    # Dispatch hands over the very promises and the caller's frame, as no ordinary call can.
    if (masks_another(.(name), .(original), parent.frame())) {
      UseMethod(.(name), masked_object)
    }
    withCallingHandlers(.(forward), condition = function(condition) {
      if (identical(conditionCall(condition), quote(.(forward)))) {
        resignal(condition, own_call(parent.env(environment())))
      }
    })
  })
  as.function(c(parameters, body), envir = topenv())
}

masked_object <- structure(list(), class = "masked_by_kiln")

own_call <- function(frame) {
  frame_call(Position(function(other) identical(other, frame), sys.frames()))
}

# Whether kiln stands in front of some other version than the original on the search path. If so,
# that version becomes the method for `masked_object`. Packages see their imports, not that path.
masks_another <- function(name, original, caller) {
  attached <- session$attached
  if (is.null(attached)) {
    return(FALSE)
  }
  found <- get0(name, parent.env(attached), mode = "function", ifnotfound = original)
  if (identical(found, original) || isNamespace(topenv(caller))) {
    return(FALSE)
  }
  registerS3method(name, class(masked_object), found, envir = topenv())
  TRUE
}

# The test that one of the named arguments is a gpuarray.
gpu_among <- function(...) {
  tests <- lapply(c(...), function(name) call(".Call", quote(ffi_is_gpu), as.name(name)))
  Reduce(function(left, right) call("||", left, right), tests)
}

any_gpu <- function(...) {
  for (argument in list(...)) {
    if (.Call(ffi_is_gpu, argument)) {
      return(TRUE)
    }
  }
  FALSE
}
