# usage: Rscript bench/svds.R [SCALE [KIND...]]
# Times 50 principal components of a sparse 20,000 x 500,000 matrix at 5% density. On a GPU, svds.py
# then does the same with CuPy; PYTHON names the Python that has it. SCALE multiplies both extents:
# 0.05 suits a CPU. The kinds are "counts", with planted structure and a falling spectrum, and
# "noise", whose spectrum is flat.

library(kiln)

arguments <- commandArgs(TRUE)
extents <- round(c(2e4, 5e5) * as.numeric(c(arguments, 1)[1L]))
kinds <- if (length(arguments) > 1L) arguments[-1L] else c("counts", "noise")
here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1L]))
on_gpu <- gpu_backend() == "cuda"
components <- 50L

# The hash is exact in doubles, so svds.py gets the same matrix.
prime <- 67108859
factors <- 128L

keys_of <- function(numbers, salt) {
  mixed <- (numbers * 40503 + salt) %% prime
  ((mixed * mixed) %% prime * mixed) %% prime
}

hash <- function(left, right) {
  mixed <- (outer(gpu(left), gpu(right), function(a, b) a * b) + 12345) %% prime
  (mixed * mixed + gpu(left)) %% prime
}

signs <- function(keys) hash(keys, keys_of(seq_len(factors), 3e7)) %% 2 * 2 - 1

build <- function(kind) {
  row_keys <- keys_of(seq_len(extents[1L]), 1e7)
  weights <- floor(64 / sqrt(seq_len(factors)))
  loadings <- signs(row_keys) * rep(gpu(weights), each = extents[1L])
  columns <- seq_len(extents[2L])
  panels <- lapply(split(columns, (columns - 1L) %/% ceiling(1e8 / extents[1L])), function(panel) {
    keys <- keys_of(panel, 2e7)
    cells <- gpu_sync(hash(row_keys, keys))
    is_stored <- cells < prime %/% 20
    at <- which(is_stored)
    values <- if (kind == "counts") {
      pmax(floor(tcrossprod(loadings, signs(keys))[at] / 32) + 1 + cells[at] %% 3, 1)
    } else {
      (cells[at] %% 1024 - 511.5) / 512
    }
    gpu_sync(list(i = (at - 1L) %% as.integer(extents[1L]), x = values, sizes = colSums(is_stored)))
  })
  joined <- function(name) do.call(c, unname(lapply(panels, `[[`, name)))
  starts <- gpu(c(0L, as.integer(cumsum(host(joined("sizes"))))))
  gpu_sync(list(i = joined("i"), p = starts, x = joined("x")))
}

# The larger of the two residuals of each triplet, over its singular value.
relative_residuals <- function(x, found) {
  means <- colMeans(x)
  misfit <- function(product, vectors) sqrt(colSums((product - sweep(vectors, 2L, found$d, "*"))^2))
  right <- sweep(x %*% found$v, 2L, as.vector(crossprod(found$v, means)))
  left <- crossprod(x, found$u) - outer(means, colSums(found$u))
  host(pmax(misfit(right, found$u), misfit(left, found$v)) / found$d)
}

# An array too large for kiln's cache drives out all that building the matrix has left there.
empty_cache <- function() {
  gc()
  gpu_sync(rep(gpu(0), 0.26 * gpu_info()$memory[["total"]] / 8) + 1)
  gc()
}

# The most that the driver sees in use while `expr` runs, with the context, caches and libraries.
peak_bytes <- function(expr) {
  query <- sprintf(
    "nvidia-smi --id=%d --query-gpu=memory.used --format=csv,noheader,nounits",
    gpu_device()
  )
  log <- tempfile()
  sampler <- system(sprintf("%s -lms 5 > %s & echo $!", query, shQuote(log)), intern = TRUE)
  on.exit(tools::pskill(as.integer(sampler)))
  Sys.sleep(0.3)
  force(expr)
  2^20 * max(as.numeric(c(system(query, intern = TRUE), readLines(log, warn = FALSE))))
}

seconds <- function(expr) system.time(expr, gcFirst = TRUE)[["elapsed"]]

measure <- function(kind) {
  parts <- build(kind)
  x <- kiln:::new_sparse(parts$i, parts$p, parts$x, extents)
  bytes <- 12 * length(parts$x) + 4 * length(parts$p)
  cat(sprintf("%s: %d x %d, %.0f entries\n", kind, extents[1L], extents[2L], length(parts$x)))
  run <- function(tol = NULL) gpu_sync(gpu_svds(x, components, center = TRUE, tol = tol))
  if (on_gpu) {
    empty_cache()
    peak <- peak_bytes(first <- seconds(run()))
    text <- "  kiln  first call %.3f s; peak %.2f GB, %.2f times the matrix's %.2f GB\n"
    cat(sprintf(text, first, peak / 1e9, peak / bytes, bytes / 1e9))
  }
  timed <- function(tol) {
    time <- seconds(found <- run(tol))
    residual <- max(relative_residuals(x, found))
    text <- "  kiln  %.3f s, residual %.2g, %d block steps, tol = %g\n"
    cat(sprintf(text, time, residual, found$iterations, tol))
    list(time = time, residual = residual, d = host(found$d))
  }
  # CuPy checks only at restarts, so it overshoots the residual that it is asked for.
  c(timed(1e-8), closest_time = timed(0)$time, sum = sum(parts$x) + sum(parts$i + 0))
}

compare <- function(kind, own) {
  empty_cache()
  script <- c(file.path(here, "svds.py"), kind, sprintf("%d", c(extents, components)))
  accuracy <- sprintf("%.17g", c(own$residual, own$d[components]))
  output <- system2(Sys.getenv("PYTHON", "python3"), c(script, accuracy), stdout = TRUE)
  peer <- as.numeric(strsplit(output, ",")[[1L]])
  stopifnot("CuPy built another matrix" = isTRUE(all.equal(peer[1L], own$sum, tolerance = 1e-14)))
  text <- "  CuPy  %.3f s, residual %.2g, %d steps with ncv = %d\n"
  cat(sprintf(text, peer[2L], peer[3L], peer[4L], peer[5L]))
  text <- "  ratio %.2f, or %.2f with tol = 0; the singular values, %.1f to %.1f, agree to %.2g\n"
  agreement <- max(abs(peer[-(1:5)] / own$d - 1))
  cat(sprintf(
    text,
    peer[2L] / own$time,
    peer[2L] / own$closest_time,
    own$d[1L],
    own$d[components],
    agreement
  ))
}

for (kind in kinds) {
  own <- measure(kind)
  if (on_gpu) compare(kind, own)
}
