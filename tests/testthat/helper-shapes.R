# For the tests of functions that move values.

# Small operands with no class of their own.
moved_values <- function() {
  square <- matrix(c(1L, NA, 3:9), 3L, dimnames = list(from = letters[1:3], to = letters[1:3]))
  cube <- array(1:24 / 2, 2:4, list(a = c("x", "y"), b = NULL, c = letters[1:4]))
  others <- list(
    square,
    cube,
    c(-0, NaN, NA, Inf, 2),
    array(3L, 1L, list(key = "only")),
    array(c(TRUE, FALSE, NA)),
    structure(1:6, dim = c(rows = 2L, columns = 3L)),
    structure(integer(), names = character())
  )
  c(shaped_values()[1:16], others)
}

# A seeded sample of every way to take one argument from each list. KILN_TEST_SCALE sets its size.
some_cases <- function(count, ...) {
  count <- count * as.double(variable("KILN_TEST_SCALE", if (is_quick()) "0.08" else "0.8"))
  choices <- list(...)
  picks <- base::as.matrix(expand.grid(lapply(choices, seq_along)))
  set.seed(1L)
  rows <- sample(nrow(picks), min(ceiling(count), nrow(picks)))
  lapply(rows, function(row) {
    Filter(function(value) !identical(value, left_out), Map(`[[`, choices, picks[row, ]))
  })
}

# A choice for some_cases() that omits the argument.
left_out <- "left out"

# Each call gives base R's value, as a gpuarray, with no download but of a reduction's result.
expect_device_calls <- function(calls, values, ...) {
  arrays <- lapply(values, gpu)
  for (call in calls) {
    events <- events_of(c("download", "host"), got <- gpu_sync(eval(call, arrays)))
    label <- deparse1(call)
    stays <- is_gpu(got) && all(events$event == "download" & events$bytes <= 64)
    testthat::expect(stays, paste(label, "left the device"))
    expect_base(got, eval(call, values), label = label, ...)
  }
}

with_little_memory <- function(bytes, code) {
  gc()
  device <- current_device()
  with_setting("memory", device$in_use + bytes, device$memory, code)
}

# The most bytes that the device held while `code` was computed, beyond what it held before. That
# counts the result, and garbage until it is collected.
peak_bytes <- function(code) {
  gc()
  before <- current_device()$in_use
  .Call(ffi_take_peak)
  gpu_sync(code)
  .Call(ffi_take_peak) - before
}
