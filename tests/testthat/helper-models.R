# Fits, judged against those of stats.

# What a decomposition holds past its rank is rounding noise. The call names the function.
comparable_fit <- function(fit) {
  if (!is.list(fit) || inherits(fit, "failed")) {
    return(fit)
  }
  without_noise <- function(qr) {
    is_noise <- seq_len(ncol(qr$qr)) > qr$rank
    qr$qr[seq_len(nrow(qr$qr)) > qr$rank, is_noise] <- 0
    qr$qraux[is_noise] <- 0
    qr
  }
  if (is.list(fit[["qr"]])) {
    fit$qr <- without_noise(fit$qr)
  } else if (!is.null(fit[["qr"]])) {
    fit <- without_noise(fit)
  }
  fit$call <- NULL
  fit
}

# The value of each expression, its warnings or its error's message must agree.
expect_same_fit <- function(got, want, tolerance = 1e-10, label = deparse1(substitute(got))) {
  force(label)
  summarise <- function(expr) {
    found <- outcome(expr)
    is_failed <- inherits(found$value, "failed")
    found$value <- if (is_failed) {
      conditionMessage(found$value[[1L]])
    } else {
      comparable_fit(found$value)
    }
    found$types <- if (is.list(found$value)) vapply(found$value, typeof, "")
    found
  }
  both <- list(summarise(want), summarise(got))
  problems <- all.equal(both[[1L]], both[[2L]], tolerance, check.environment = FALSE)
  words <- unlist(lapply(both, function(found) Filter(is.character, found[1:2])))
  testthat::expect(
    isTRUE(problems),
    paste(c(label, utils::head(problems, 6L), words), collapse = "\n")
  )
}

on_device <- function(values) {
  lapply(values, function(x) if (can_store(x) && !is.ts(x) && length(x) > 1L) gpu(x) else x)
}

# Calls the function of stats on plain arguments, and kiln's on gpuarrays.
expect_fit_like_stats <- function(name, ..., tolerance = 1e-10) {
  arguments <- list(...)
  expect_same_fit(
    do.call(name, on_device(arguments)),
    do.call(getExportedValue("stats", name), arguments),
    tolerance,
    label = deparse1(sys.call())
  )
}

# A data frame whose numeric and logical columns are gpuarrays.
device_frame <- function(data) {
  data[] <- on_device(data)
  data
}

# Runs a call of lm() or glm() as it is, and by kiln's front on plain and on device data.
expect_front_like_stats <- function(call, tolerance = 1e-10) {
  call <- substitute(call)
  call <- match.call(eval(call[[1L]]), call)
  caller <- parent.frame()
  ours <- call
  ours[[1L]] <- as.name(paste0("gpu_", call[[1L]]))
  expect_same_fit(eval(ours, caller), eval(call, caller), tolerance, deparse1(ours))
  ours$data <- call("device_frame", call$data)
  expect_same_fit(eval(ours, caller), eval(call, caller), tolerance, deparse1(ours))
}

# Tall enough for the routes through cross-products.
tall_design <- function(columns = 16L) cbind(1, random_matrix(2^18 / columns + 37, columns - 1L))

correct_digits <- function(got, truth) min(-log10(pmax(abs(unname(got) / truth - 1), 1e-16)))

# Problems in whole numbers whose solutions are known. Longley's was found in rational arithmetic.
# The polynomials' residuals are high-order differences, which are orthogonal to every column.
certified_fits <- function() {
  longley <- round(as.matrix(datasets::longley) * rep(10^c(1, 3, 1, 1, 3, 0, 3), each = 16L))
  polynomial <- function(degree, noise) {
    x <- base::outer(0:20, 0:degree, `^`)
    list(x = x, y = base::rowSums(x) + noise * (-1)^(0:20) * choose(20, 0:20), truth = 1)
  }
  truth <- c(
    -3482258.6345958184,
    1.5061872271373296,
    -0.035819179292591014,
    -2.020229803816825,
    -1.033226867173592,
    -0.051104105653580714,
    1829.1514646135518
  )
  c(
    list(list(x = unname(cbind(1, longley[, 1:6])), y = unname(longley[, 7L]), truth = truth)),
    Map(polynomial, c(5L, 5L, 7L, 7L, 9L, 9L, 11L), c(0, 1, 0, 1, 0, 1, 0))
  )
}
