# usage, from bench/: Rscript time.R kiln|base|matrixStats|collapse WORKLOAD...
# The R side of bench/run: prints a line of CSV for each workload.

source("protocol.R")
source("workloads.R")

args <- commandArgs(trailingOnly = TRUE)
who <- args[1L]
is_rival <- !who %in% c("kiln", "base")
set.seed(1L)

# Base R is timed without kiln attached, so that it pays for none of kiln's wrappers.
if (who == "kiln") {
  library(kiln)
  draw_uniform <- gpu_runif
  draw_normal <- gpu_rnorm
  place <- function(x) gpu_sync(gpu(x))
  finish <- function(x) if (is.list(x) || inherits(x, "gpuarray")) gpu_sync(x) else x
  invisible(sum(place(c(1, 2)) + 1)) # Starting the device is no part of any workload.
} else {
  place <- finish <- identity
}

agrees <- function(workload, result, plain) {
  got <- if (who == "kiln") host(result) else result
  if (!is.null(workload$check)) {
    return(workload$check(got))
  }
  pair <- do.call(function(...) workload$sample(got, workload$run, ...), plain)
  isTRUE(all(abs(pair[[1L]] - pair[[2L]]) <= 1e-10 * (abs(pair[[2L]]) + mean(abs(pair[[2L]])))))
}

measure <- function(workload) {
  plain <- workload$inputs()
  inputs <- lapply(plain, if (is.null(workload$prepare)) place else workload$prepare)
  result <- NULL
  call <- function() {
    result <<- NULL
    given <- if (is.null(workload$renew)) inputs else lapply(inputs, workload$renew)
    # Passed by name: do.call() would put the values themselves into the call.
    names(given) <- letters[seq_along(given)]
    run <- if (is_rival) workload$rivals[[who]] else workload$run
    expr <- as.call(c(run, lapply(names(given), as.name)))
    frame <- list2env(given)
    elapsed_ms(function() result <<- finish(eval(expr, frame)))
  }
  first <- NULL
  first_call <- function() first <<- call()
  extra_mb <- NA_real_
  if (on_gpu || !is.null(workload$renew)) first_call() else extra_mb <- peak_extra_mb(first_call)
  times <- later_calls(call)
  ok <- is.null(c(workload$sample, workload$check)) || agrees(workload, result, plain)
  list(
    first = first, median = stats::median(times), mean = mean(times), extra_mb = extra_mb,
    status = if (ok) "ok" else "wrong"
  )
}

# The new expression whose first call costs the most beyond its later ones.
measure_first_run <- function() {
  runs <- lapply(new_expressions, function(run) {
    measure(list(inputs = function() vectors(2L), run = compiler::cmpfun(run)))
  })
  runs[[which.max(vapply(runs, function(run) run$first - run$median, 0))]]
}

for (name in args[-1L]) {
  if (who != "kiln" && (name == "first_run" || isTRUE(workloads[[name]]$kiln_only))) next
  if (is_rival && is.null(workloads[[name]]$rivals[[who]])) next
  line <- tryCatch(
    {
      m <- if (name == "first_run") measure_first_run() else measure(workloads[[name]])
      sprintf("%.4f,%.4f,%.4f,%.0f,%s", m$first, m$median, m$mean, m$extra_mb, m$status)
    },
    error = function(e) {
      message(name, ": ", conditionMessage(e))
      "NA,NA,NA,NA,error"
    }
  )
  cat(who, ",", name, ",", line, "\n", sep = "")
  flush(stdout())
}

if (who == "kiln" && on_gpu) cat("# ", gpu_info()$device, "\n", sep = "")
if (who == "kiln" && !on_gpu) cat("# CPU, ", gpu_info()$threads, " threads\n", sep = "")
