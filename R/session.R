# Which device new work runs on, and the package's hooks.

session <- new.env(parent = emptyenv())

executors <- c("auto", "interpreter", "compiled")

tune <- function(setting, value) invisible(.Call(ffi_tune, setting, value))

use_executor <- function(executor) {
  if (!executor %among% executors) {
    stop_kiln(
      "argument",
      sprintf(
        "KILN_EXECUTOR must be one of %s, not \"%s\".",
        toString(dQuote(executors, FALSE)),
        executor
      )
    )
  }
  tune("executor", base::match(executor, executors) - 1L)
}

variable <- function(name, default) {
  value <- Sys.getenv(name)
  if (nzchar(value)) value else default
}

is_under_check <- function() nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))

prepare_cache <- function() {
  default <- if (is_under_check()) tempdir() else tools::R_user_dir("kiln", "cache")
  directory <- path.expand(variable("KILN_CACHE_DIR", file.path(default, "kernels")))
  dir.create(directory, showWarnings = FALSE, recursive = TRUE, mode = "0700")
  tune("cache", normalizePath(directory, mustWork = FALSE))
}

select_gpu <- function(ordinal) {
  .Call(ffi_select_device, ordinal)
  if (is.null(session$gpu)) {
    prepare_cache()
    use_executor(variable("KILN_EXECUTOR", "auto"))
  }
  session$gpu <- ordinal
  session$backend <- "cuda"
}

select_backend <- function(backend, name) {
  if (identical(backend, "cpu")) {
    .Call(ffi_select_device, NULL)
    session$backend <- "cpu"
  } else if (identical(backend, "cuda")) {
    select_gpu(session$gpu %||% 0L)
  } else {
    stop_kiln("argument", sprintf("%s must be \"cuda\" or \"cpu\".", name))
  }
}

# C code calls this when the first array needs a device.
choose_default_device <- function(unused) {
  backend <- variable("KILN_BACKEND", if (!.Call(ffi_built_with_cuda)) "cpu")
  if (!is.null(backend)) {
    return(select_backend(backend, "KILN_BACKEND"))
  }
  tryCatch(select_gpu(0L), kiln_error = function(problem) {
    if (inherits(problem, "kiln_error_argument")) {
      stop(problem)
    }
    select_backend("cpu")
    session$problem <- conditionMessage(problem)
    message("kiln is running on the CPU. ", session$problem)
  })
}

gpu_backend <- function(backend = NULL) {
  if (is.null(backend)) {
    return(.Call(ffi_current_device)$backend)
  }
  # Asking for the previous one must not start a back end that is about to be left.
  previous <- session$backend
  select_backend(backend, "`backend`")
  invisible(previous)
}

is_on_cpu <- function() .Call(ffi_current_device)$backend == "cpu"

gpu_device <- function(device = NULL) {
  if (is.null(device)) {
    current <- .Call(ffi_current_device)
    return(if (current$backend == "cuda") current$ordinal else NA_integer_)
  }
  is_number <- is.numeric(device) && length(device) == 1L && !is.na(device)
  if (!is_number || device != round(device) || abs(device) > .Machine$integer.max) {
    stop_kiln("argument", "`device` must be one whole number.")
  }
  previous <- session$gpu %||% NA_integer_
  select_gpu(as.integer(host_vector(device)))
  invisible(previous)
}

# R wraps a shared vector when one of its attributes changes. These show C code what such a
# wrapper looks like.
wrapper_samples <- function() {
  lapply(list(logical(64), integer(64), double(64)), function(shared) structure(shared, a = 1))
}

.onLoad <- function(libname, pkgname) {
  .Call(ffi_load, topenv(), wrapper_samples())
  register_direct_methods()
  register_sparse_methods()
  extend_base_classes(topenv())
  setHook(packageEvent("Matrix", "onLoad"), extend_for_matrix)
  if (!tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %among% c("", "false")) {
    tune("threads", 2L)
  }
  reg.finalizer(session, function(session) .Call(ffi_quiesce), onexit = TRUE)
}

.onAttach <- function(libname, pkgname) {
  session$attached <- as.environment(paste0("package:", pkgname))
  # The masks leave plain input as it was, so they are no news to the user.
  session$attached$.conflicts.OK <- TRUE
}

.onDetach <- function(libpath) {
  session$attached <- NULL
}

# The shared object stays: arrays and their finalizers need it for as long as they live.
.onUnload <- function(libpath) {
  event <- packageEvent("Matrix", "onLoad")
  others <- Filter(function(hook) !identical(hook, extend_for_matrix), getHook(event))
  setHook(event, others, "replace")
}
