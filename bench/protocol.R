# How a call is timed. peers.py follows the same protocol.

elapsed_ms <- function(f) {
  start <- Sys.time()
  f()
  end <- Sys.time()
  1e3 * (as.double(end) - as.double(start))
}
invisible(replicate(3L, elapsed_ms(function() NULL))) # R compiles a function on its second call.

# Gives the times of the calls after the first. `call()` makes one call and gives its time.
# The warm-up lets clocks rise, pools fill and background compilers finish; two calls do that
# for a slow workload. Then come 3 to 30 calls, as many as fit in a second.
later_calls <- function(call, warm_up_s = 1.5, budget_ms = 1000) {
  warm <- Sys.time() + warm_up_s
  call()
  repeat if (call() > 100 || Sys.time() > warm) break
  times <- numeric()
  while (length(times) < 3L || (length(times) < 30L && sum(times) < budget_ms)) {
    times <- c(times, call())
  }
  times
}

# Calls f(), and gives the most memory that the process held beyond what it held before, in MB.
# Only Linux tells; elsewhere the answer is NA.
peak_extra_mb <- function(f) {
  peak <- function() {
    line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
    as.double(gsub("\\D", "", line)) * 1024 / 1e6
  }
  if (file.access("/proc/self/clear_refs", 2L) != 0L) {
    f()
    return(NA_real_)
  }
  gc() # Garbage that was freed during the call would hide as much of its peak.
  cat("5", file = "/proc/self/clear_refs") # Resets the peak to the present size.
  before <- peak()
  f()
  peak() - before
}
