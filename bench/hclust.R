# usage, from the top folder: Rscript bench/hclust.R [--no-base] [--cores=N] [POINTS [SHAPE]]
# Times hclust() of resident distances beside stats and, if it is installed, fastcluster, and stops
# if the trees differ. With --cores, a peer's linkages run side by side, which may slow each.

source("bench/protocol.R")
library(kiln)
arguments <- commandArgs(trailingOnly = TRUE)
plain <- arguments[!startsWith(arguments, "--")]
count <- as.integer(c(plain, 8000L)[1L])
cores <- as.integer(c(sub("--cores=", "", grep("^--cores=", arguments, value = TRUE)), 1L)[1L])

random_points <- function(columns) matrix(stats::rnorm(count * columns), count)
shapes <- list(
  narrow = function() random_points(10L),
  wide = function() random_points(200L),
  # The last point is every other's nearest, at each merge.
  inward = function() {
    x <- random_points(200L) * stats::runif(count, 1, 3)
    x[order(rowSums(x^2), decreasing = TRUE), ]
  }
)
set.seed(1L)
d <- gpu_sync(dist(gpu(shapes[[match.arg(c(plain[-1L], "narrow")[1L], names(shapes))]]())))
on_host <- host(d)
linkages <- kiln:::linkages

time_once <- function(linkage, cluster, distances) {
  kept <- new.env()
  ms <- elapsed_ms(function() kept$tree <- cluster(distances, linkage))
  list(ms = ms, tree = kept$tree[c("merge", "height", "order")])
}

ours <- lapply(linkages, function(linkage) {
  runs <- replicate(3L, time_once(linkage, hclust, d), simplify = FALSE)
  list(ms = stats::median(vapply(runs, `[[`, 0, "ms")), tree = runs[[1L]]$tree)
})

time_peer <- function(package, agrees, is_wanted = TRUE) {
  if (!is_wanted || !requireNamespace(package, quietly = TRUE)) {
    return(NA_real_)
  }
  cluster <- getExportedValue(package, "hclust")
  runs <- parallel::mclapply(linkages, time_once, cluster, on_host, mc.cores = cores)
  for (k in seq_along(linkages)) {
    if (!isTRUE(agrees(ours[[k]]$tree, runs[[k]]$tree))) {
      stop(sprintf("The trees of kiln and %s differ for \"%s\".", package, linkages[k]))
    }
  }
  vapply(runs, `[[`, 0, "ms")
}

kiln_ms <- vapply(ours, `[[`, 0, "ms")
stats_ms <- time_peer("stats", identical, !"--no-base" %in% arguments)
fast_ms <- time_peer("fastcluster", function(a, b) all.equal(a, b, tolerance = 1e-12))
cat("| Linkage | kiln, ms | stats, ms | Ratio | fastcluster, ms | Ratio |\n")
layout <- "| %s | %.0f | %.0f | %.1f | %.0f | %.1f |\n"
rows <- sprintf(layout, linkages, kiln_ms, stats_ms, stats_ms / kiln_ms, fast_ms, fast_ms / kiln_ms)
cat(rows, sep = "")
