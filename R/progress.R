# The progress bar of a long computation.

# list(reach, close) for work of `total` steps. The caller puts `close()` in on.exit().
# `reach(done)` waits for the device, so the bar does not run ahead of it, and an interrupt finds no
# queue of work.
progress_bar <- function(total, delay = 2) {
  is_wanted <- isTRUE(getOption("kiln.progress", interactive())) && total > 1
  started <- proc.time()[["elapsed"]]
  bar <- NULL
  list(
    reach = function(done) {
      .Call(ffi_sync, NULL)
      if (is_wanted && is.null(bar) && proc.time()[["elapsed"]] - started >= delay) {
        bar <<- utils::txtProgressBar(max = total, style = 3L, file = stderr())
      }
      if (!is.null(bar)) utils::setTxtProgressBar(bar, done)
    },
    close = function() if (!is.null(bar)) close(bar)
  )
}
