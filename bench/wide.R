# usage: Rscript bench/wide.R [PATTERN]
# Looks for cliffs: times every feature small and large, tall and wide, on each type, with and
# without NA, on the current back end. PATTERN chooses features by name; given one, the script
# also lists every case. GB/s counts each input once and the result once.

library(kiln)
set.seed(1L)
pattern <- commandArgs(trailingOnly = TRUE)[1L]
on_gpu <- gpu_backend() == "cuda"

large <- if (on_gpu) 2^24 else 2^21
shapes <- list(small = c(32, 32), tall = c(large / 16, 16), wide = c(16, large / 16))

# x and y are matrices of one shape and type, p holds probabilities, test is logical, and column
# and row are vectors as long as a column and a row.
calls <- function(names, ...) {
  stats::setNames(lapply(names, function(name) as.call(c(as.name(name), ...))), names)
}
element_wise <- c(
  calls(c(
    "+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|",
    "xor", "pmin", "pmax"
  ), alist(x, y)),
  calls(c(
    "!", "abs", "sign", "sqrt", "floor", "ceiling", "trunc", "round", "signif", "exp", "expm1",
    "log", "log2", "log10", "log1p", "cos", "sin", "tan", "cospi", "sinpi", "tanpi", "atan",
    "cosh", "sinh", "tanh", "acosh", "asinh", "gamma", "lgamma", "digamma", "trigamma",
    "is.na", "is.nan", "is.finite", "is.infinite", "as.integer", "as.logical", "as.numeric",
    "pnorm", "dnorm", "plogis"
  ), alist(x)),
  calls(c("acos", "asin", "atanh", "qnorm", "qlogis"), alist(p)),
  alist(
    negate = -x, scalar = x * 2, `round(, 2)` = round(x, 2), ifelse = ifelse(test, x, y),
    as.vector = as.vector(x), as.matrix = as.matrix(x), drop = drop(x),
    upload = gpu(plain), download = host(-x)
  ),
  calls(c("sum", "prod", "min", "max", "range", "mean", "sd", "anyNA"), alist(x)),
  calls(c("any", "all"), alist(test)),
  alist(
    var = var(as.vector(x)), `sum(na.rm)` = sum(x, na.rm = TRUE),
    `mean(na.rm)` = mean(x, na.rm = TRUE), `max(na.rm)` = max(x, na.rm = TRUE)
  )
)
shape_wise <- c(
  calls(c("t", "colSums", "rowSums", "colMeans", "rowMeans"), alist(x)),
  alist(
    `colSums(na.rm)` = colSums(x, na.rm = TRUE), `rowMeans(na.rm)` = rowMeans(x, na.rm = TRUE),
    recycle = x - column, `x %*% row` = x %*% row, `column %*% x` = column %*% x,
    # Whichever way round gives the small square.
    `%*%` = if (nrow(x) > ncol(x)) t(x) %*% y else x %*% t(y),
    `(t)crossprod` = if (nrow(x) > ncol(x)) crossprod(x) else tcrossprod(x)
  )
)
features <- c(element_wise, shape_wise)
if (!is.na(pattern)) features <- features[grepl(pattern, names(features))]
if (length(features) == 0L) stop("no feature matches ", pattern, call. = FALSE)

make_data <- function(dim, type, with_na) {
  draw <- function(count, type) {
    u <- stats::runif(min(count, 65537))
    x <- switch(type,
      double = 1 + 4 * u, integer = as.integer(1 + 4 * u), logical = u < 0.9, probability = u
    )
    if (with_na) x[seq(7L, length(x), by = 97L)] <- NA
    rep_len(x, count)
  }
  shaped <- function(type) structure(draw(prod(dim), type), dim = dim)
  list(
    x = shaped(type), y = shaped(type), p = shaped("probability"), test = shaped("logical"),
    column = draw(dim[1L], type), row = draw(dim[2L], type)
  )
}

bytes_of <- function(x) length(x) * if (is.double(x)) 8 else 4
finish <- function(x) if (inherits(x, "gpuarray")) gpu_sync(x) else x

# The best of a few calls, which leaves out the pauses of R's collector.
best_of <- function(count, expr, data) {
  ms <- Inf
  for (i in seq_len(count)) {
    start <- Sys.time()
    result <- finish(eval(expr, data))
    ms <- min(ms, 1e3 * (as.double(Sys.time()) - as.double(start)))
  }
  inputs <- mget(intersect(all.vars(expr), names(data)), data)
  list(ms = ms, bytes = bytes_of(result) + sum(vapply(inputs, bytes_of, 0)))
}

# Base R runs small inputs, and large ones cut to 1/16 or less with the time scaled back up.
time_case <- function(shape, type, with_na) {
  dim <- shapes[[shape]]
  plain <- make_data(dim, type, with_na)
  device <- list2env(c(lapply(plain, function(x) gpu_sync(gpu(x))), list(plain = plain$x)))
  shrink <- if (shape == "small") 1 else large / 2^15
  cut <- if (shape == "wide") dim / c(1, shrink) else dim / c(shrink, 1)
  reference <- list2env(make_data(cut, type, with_na), parent = asNamespace("stats"))
  # The cost of an element-wise call does not depend on which side is the long one.
  chosen <- names(features)[shape != "wide" | names(features) %in% names(shape_wise)]
  do.call(rbind, lapply(chosen, function(name) {
    expr <- features[[name]]
    kiln <- tryCatch(best_of(3L, expr, device), error = function(e) {
      message(name, " on ", type, ": ", conditionMessage(e))
      list(ms = NA, bytes = NA)
    })
    is_transfer <- name %in% c("upload", "download")
    if (is_transfer) kiln$bytes <- kiln$bytes / 2 # The same bytes are input and result.
    base_ms <- if (is_transfer) NA else best_of(1L, expr, reference)$ms
    data.frame(
      feature = name, shape, type, na = with_na,
      ms = kiln$ms, gb_s = kiln$bytes / kiln$ms / 1e6, base_ms = base_ms * shrink
    )
  }))
}

cases <- expand.grid(
  with_na = c(FALSE, TRUE), type = c("double", "integer", "logical"), shape = names(shapes),
  stringsAsFactors = FALSE
)
times <- suppressWarnings(do.call(rbind, Map(time_case, cases$shape, cases$type, cases$with_na)))

summarise <- function(rows) {
  big <- rows[rows$shape != "small", ]
  usual <- big[1L, ] # Tall, double, no NA.
  worst <- big[order(big$ms, decreasing = TRUE, na.last = FALSE)[1L], ]
  data.frame(
    feature = usual$feature, small_us = 1e3 * max(rows$ms[rows$shape == "small"]),
    base_us = 1e3 * stats::median(rows$base_ms[rows$shape == "small"]),
    ms = usual$ms, gb_s = usual$gb_s, base_ms = usual$base_ms,
    worst_ms = worst$ms, worst_gb_s = worst$gb_s, worst_base_ms = worst$base_ms,
    worst_case = paste0(worst$shape, " ", worst$type, if (worst$na) " NA")
  )
}
show <- function(table) {
  figures <- vapply(table, is.double, NA)
  table[figures] <- lapply(table[figures], formatC, digits = 3L, format = "fg")
  print(table, row.names = FALSE)
}

options(width = 200L)
if (!is.na(pattern)) show(times[order(match(times$feature, names(features))), ])
show(do.call(rbind, lapply(split(times, factor(times$feature, names(features))), summarise)))
cat(sprintf(
  "\n%s; small is %d values and large %d. ms is for large, tall doubles without NA.\n",
  gpu_info()$device, prod(shapes$small), large
))
cat("Base R's large times are scaled up from 32768 values, which fit in its cache.\n")
quit(status = as.integer(anyNA(times$ms)))
