# usage, from the top folder: Rscript bench/algebra.R [--no-base] [PATTERN]
# Looks for cliffs in linear algebra: times every call in algebra/ small and large, in double and
# in float32, on the current back end, beside base R and Matrix. PATTERN chooses calls by name.

suppressMessages(library(Matrix))
library(kiln)
source("bench/protocol.R")
set.seed(1L)
arguments <- commandArgs(trailingOnly = TRUE)
pattern <- c(setdiff(arguments, "--no-base"), "")[1L]
large <- if (Sys.getenv("KILN_TEST_QUICK") == "true") {
  80
} else if (gpu_backend() == "cuda") {
  2000
} else {
  600
}

# Each file gives a named list of calls on these.
make_data <- function(n) {
  normal <- function(rows, columns) host(matrix(gpu_rnorm(rows * columns), rows))
  entries <- sample.int(50 * n * n, n * n, useHash = TRUE) - 1
  list(
    A = normal(n, n),
    S = crossprod(normal(2 * n, n)),
    X = normal(50 * n, n / 4),
    B = normal(n, 8),
    b = stats::rnorm(n),
    y = stats::rnorm(50 * n),
    L = normal(10 * n, 8),
    R = normal(5 * n, 8),
    P = sparseMatrix(
      entries %% (10 * n) + 1,
      entries %/% (10 * n) + 1,
      x = stats::rexp(n * n),
      dims = c(10, 5) * n
    )
  )
}
files <- list.files("bench/algebra", full.names = TRUE)
calls <- do.call(c, lapply(files, function(file) source(file)$value))
calls <- calls[grep(pattern, names(calls))]

best_ms <- function(call, data, finish, count) {
  min(replicate(count, elapsed_ms(function() finish(eval(call, data)))))
}

time_size <- function(n) {
  plain <- make_data(n)
  on_device <- function(type) {
    data <- c(gpu_sync(lapply(plain, gpu, type = type)), n = n)
    vapply(calls, best_ms, 0, data, gpu_sync, 3L)
  }
  without_kiln <- list2env(c(plain, n = n), parent = as.environment("package:Matrix"))
  base <- vapply(calls, FUN.VALUE = 0, function(call) {
    is_timed <- !"--no-base" %in% arguments && !any(startsWith(all.names(call), "gpu"))
    if (is_timed) best_ms(call, without_kiln, identity, 2L) else NA
  })
  cbind(double = on_device("double"), float32 = on_device("float32"), base)
}

times <- cbind(time_size(40), time_size(large))
colnames(times) <- paste(colnames(times), rep(c(40, large), each = 3L))
options(width = 200L)
print(formatC(times, digits = 3L, format = "fg"), quote = FALSE, right = TRUE)
cat("\nMilliseconds at each n, on ", gpu_info()$device, ".\n", sep = "")
