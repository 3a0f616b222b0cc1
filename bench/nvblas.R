# usage, from the top folder: Rscript bench/nvblas.R
# Times plain R's products with and without gpu_run()'s NVBLAS. This file is also the script run.

source("bench/protocol.R")

time_products <- function() {
  filled <- function(rows, columns) matrix(rep_len(stats::runif(10007L), rows * columns), rows)
  ms <- c()
  time <- function(name, f, count = 2L) ms[name] <<- min(replicate(count, elapsed_ms(f)))
  x <- filled(1024, 1024)
  time("the first product, 1024", function() x %*% x, 1L)
  for (n in c(512, 1024, 2048, 4096, 8192)) {
    x <- filled(n, n)
    time(paste("%*%,", n), function() x %*% x, if (n < 8192) 2L else 1L)
  }
  time("crossprod, 8192", function() crossprod(x), 1L)
  x <- filled(40000, 1000)
  y <- filled(1000, 1000)
  time("crossprod, 40000 x 1000", function() crossprod(x))
  time("%*%, 40000 x 1000 x 1000", function() x %*% y)
  x <- filled(4096, 4096) + diag(4096, 4096)
  time("chol, 4096", function() chol(x))
  ms
}

result_file <- commandArgs(trailingOnly = TRUE)
if (length(result_file) > 0L) {
  saveRDS(time_products(), result_file)
} else {
  times <- sapply(c(own = FALSE, nvblas = TRUE), function(blas) {
    file <- tempfile()
    kiln::gpu_run("bench/nvblas.R", blas, file)
    readRDS(file)
  })
  print(round(cbind(times, ratio = times[, "own"] / times[, "nvblas"]), 1L))
  cat("\nMilliseconds. R's own BLAS is ", extSoftVersion()[["BLAS"]], ".\n", sep = "")
}
