# usage, from the top folder: Rscript bench/statistics.R [--no-base] [PATTERN]
# Times the statistical functions on resident data beside stats, on shapes that suit them and on
# shapes that do not. Each case runs in its own process, so that its peak memory is its own.

source("bench/protocol.R")
arguments <- commandArgs(trailingOnly = TRUE)

# c(rows, columns) of `x`, and the call. `y` is 0 or 1, and `holed` is `x` with 5% of NA.
cases <- list(
  list(c(2000, 2000), quote(cor(x))),
  list(c(2e6, 10), quote(cor(x))),
  list(c(2000, 500), quote(cor(holed, use = "pairwise"))),
  list(c(1e6, 10), quote(cor(holed, use = "pairwise"))),
  list(c(1e4, 200), quote(cor(x, method = "spearman"))),
  list(c(200, 100), quote(cor(x, method = "kendall"))),
  list(c(1e6, 10), quote(cor(holed, use = "complete"))),
  list(c(1000, 60), quote(cor(holed, use = "pairwise", method = "spearman"))),
  list(c(2000, 10), quote(cor(x, method = "kendall"))),
  list(c(4000, 100), quote(dist(x))),
  list(c(6000, 4), quote(dist(x))),
  list(c(3000, 100), quote(dist(x, "manhattan"))),
  list(c(3000, 100), quote(dist(holed))),
  list(c(2000, 100), quote(dist(x, "canberra"))),
  list(c(1000, 100), quote(dist(x, "minkowski", p = 1.5))),
  list(c(3, 3e6), quote(dist(x))),
  list(c(4000, 100), quote(as.matrix(dist(x)))),
  list(c(5e4, 64), quote(kmeans(x, start, algorithm = "Lloyd"))),
  list(c(2e4, 64), quote(kmeans(x, start))),
  list(c(1e6, 2), quote(kmeans(x, start[1:10, ], algorithm = "Lloyd"))),
  list(c(1e6, 2), quote(kmeans(x, start[1:10, ]))),
  list(c(1e5, 200), quote(prcomp(x, rank. = 10))),
  list(c(1000, 1000), quote(prcomp(x))),
  list(c(2e5, 100), quote(lm.fit(x, y))),
  list(c(2e6, 5), quote(lm.fit(x, y))),
  list(c(2e5, 100), quote(glm.fit(x, y, family = binomial()))),
  list(c(2e6, 5), quote(glm.fit(x, y, family = binomial())))
)

time_case <- function(extents, call) {
  library(kiln)
  set.seed(1L)
  x <- matrix(stats::runif(prod(extents)), extents[1L])
  plain <- list(x = x, y = round(stats::runif(nrow(x))), holed = replace(x, x < 0.05, NA))
  plain <- plain[names(plain) %in% all.names(call)]
  start <- utils::head(x, 256L)
  held <- gpu_sync(lapply(plain, gpu))
  run <- function(data, home) suppressWarnings(eval(call, c(data, list(start = start)), home))
  in_use <- function() {
    gc()
    .Call(kiln:::ffi_current_device)$in_use / 1e6
  }
  input <- in_use()
  kept <- new.env()
  .Call(kiln:::ffi_take_peak)
  extra <- peak_extra_mb(function() kept$result <- gpu_sync(run(held, globalenv())))
  peak <- .Call(kiln:::ffi_take_peak) / 1e6
  # The process also holds R's own garbage and BLAS's buffers.
  memory <- c(input, in_use() - input, peak, if (gpu_backend() == "cpu") input + extra else NA)
  kept$result <- NULL
  time_of <- function(data, home) {
    gc() # Or the last result's memory could not be used again.
    elapsed_ms(function() gpu_sync(run(data, home)))
  }
  ours <- stats::median(later_calls(function() time_of(held, globalenv())))
  theirs <- NA
  if (!"--no-base" %in% arguments) {
    theirs <- min(replicate(2L, time_of(plain, asNamespace("stats"))))
  }
  shape <- paste(format(extents, big.mark = ",", scientific = FALSE, trim = TRUE), collapse = " x ")
  layout <- "| `%s` | %s | %.0f | %.0f | %.1f | %.0f | %.0f | %.0f | %.0f |\n"
  cat(do.call(sprintf, c(list(layout, deparse1(call), shape, ours, theirs, theirs / ours), memory)))
}

chosen <- sub("--case=", "", grep("^--case=", arguments, value = TRUE), fixed = TRUE)
if (length(chosen) > 0L) {
  do.call(time_case, cases[[as.integer(chosen)]], quote = TRUE)
} else {
  cat("| Call | Shape | kiln, ms | stats, ms | Ratio | Input, MB | Output | Peak | Process |\n")
  calls <- vapply(cases, function(case) deparse1(case[[2L]]), "")
  for (case in grep(c(setdiff(arguments, "--no-base"), "")[1L], calls)) {
    options <- c(paste0("--case=", case), intersect(arguments, "--no-base"))
    stopifnot(system2(file.path(R.home("bin"), "Rscript"), c("bench/statistics.R", options)) == 0L)
  }
}
