# Runs a test on every executor. KILN_BACKEND=cuda makes the GPU required.

has_gpu <- local({
  found <- NULL
  function() {
    if (is.null(found)) {
      found <<- nrow(gpu_info()$gpus) > 0L
    }
    found
  }
})

is_quick <- function() identical(Sys.getenv("KILN_TEST_QUICK"), "true")

skip_without_gpu <- function() {
  if (Sys.getenv("KILN_BACKEND") != "cuda") testthat::skip_if_not(has_gpu(), "no GPU")
}

with_executor <- function(executor, code) {
  if (executor != "cpu") {
    skip_without_gpu()
  }
  previous <- suppressMessages(gpu_backend())
  on.exit({
    gpu_backend(previous)
    use_executor("auto")
  })
  gpu_backend(if (executor == "cpu") "cpu" else "cuda")
  use_executor(if (executor == "cpu") "auto" else executor)
  code
}

test_executors <- function(description, code, executors = c("cpu", "interpreter", "compiled")) {
  code <- substitute(code)
  for (executor in executors) {
    eval(
      bquote(testthat::test_that(.(sprintf("%s [%s]", description, executor)), {
        with_executor(.(executor), .(code))
      })),
      parent.frame()
    )
  }
}

# For what does not depend on the GPU's tier. Each new program costs the other tier a compile.
test_backends <- function(description, code) {
  call <- substitute(test_executors(description, code, c("cpu", "interpreter")))
  eval(call, parent.frame())
}

with_setting <- function(setting, value, usual, code) {
  force(usual)
  on.exit(tune(setting, usual))
  tune(setting, value)
  code
}

current_device <- function() .Call(ffi_current_device)

# The events of one kind that `expr` causes.
events_of <- function(kind, expr) {
  profile <- gpu_profile(expr)
  as.data.frame(profile)[profile$event %in% kind, ]
}

expect_on_device <- function(expr) {
  testthat::expect_identical(events_of(c("download", "host"), expr)$call, character())
}

# Runs code in a new R process, and returns its output with its exit status.
run_r <- function(code, variables = character()) {
  script <- tempfile(fileext = ".R")
  on.exit(unlink(script))
  writeLines(deparse(substitute(code)), script)
  settings <- c(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "", variables)
  before <- Sys.getenv(names(settings), unset = NA, names = TRUE)
  on.exit(add = TRUE, {
    Sys.unsetenv(names(before))
    if (!all(is.na(before))) do.call(Sys.setenv, as.list(before[!is.na(before)]))
  })
  do.call(Sys.setenv, as.list(settings))
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- suppressWarnings(
    system2(rscript, c("--vanilla", shQuote(script)), stdout = TRUE, stderr = TRUE, timeout = 120)
  )
  list(output = as.vector(output), status = attr(output, "status") %||% 0L)
}

# The code checks itself with stopifnot(), and must print nothing.
expect_silent_process <- function(code, variables = character()) {
  result <- eval(substitute(
    run_r(code, variables),
    list(code = substitute(code), variables = variables)
  ))
  testthat::expect_identical(result, list(output = character(), status = 0L))
}
