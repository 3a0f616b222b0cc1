# Random draws. Each is a lazy function of its element's index and of a key from R's generator.

gpu_runif <- function(n, min = 0, max = 1) {
  if (missing(min) && missing(max)) {
    return(standard_draws("draw_uniform", n))
  }
  draws(n, list(min, max), sys.call(), function(n, screen, min, max) {
    screen(
      rescaled(draw("draw_uniform", n, new_key()), min, max - min),
      is.finite(min) & is.finite(max) & min <= max
    )
  })
}

gpu_rnorm <- function(n, mean = 0, sd = 1) {
  if (missing(mean) && missing(sd)) {
    return(standard_draws("draw_normal", n))
  }
  draws(n, list(mean, sd), sys.call(), function(n, screen, mean, sd) {
    screen(rescaled(draw("draw_normal", n, new_key()), mean, sd), !is.na(mean) & is_size(sd))
  })
}

gpu_rexp <- function(n, rate = 1) {
  draws(n, list(reciprocal(rate)), sys.call(), function(n, screen, scale) {
    screen(rescaled(draw("draw_exponential", n, new_key()), 0, scale), is_size(scale))
  })
}

gpu_rgamma <- function(n, shape, rate = 1, scale = 1 / rate) {
  if (missing(scale)) {
    scale <- reciprocal(rate)
  } else if (!missing(rate)) {
    # Base R warns if the two agree, and otherwise stops.
    on_host("rgamma", list(0, 1, rate, scale), stays = FALSE, from = asNamespace("stats"))
  }
  draws(n, list(shape, scale), sys.call(), function(n, screen, shape, scale) {
    is_zero <- (shape == 0 & !is.na(scale)) | (scale == 0 & !is.na(shape))
    screen(gamma_draws(n, shape, scale), is_zero | (shape > 0 & scale > 0))
  })
}

gpu_rbeta <- function(n, shape1, shape2, ncp = 0) {
  if (missing(ncp)) {
    return(draws(n, list(shape1, shape2), sys.call(), function(n, screen, shape1, shape2) {
      screen(beta_draws(n, shape1, shape2), shape1 >= 0 & shape2 >= 0)
    }))
  }
  draws(n, list(shape1, shape2, ncp), sys.call(), function(n, screen, shape1, shape2, ncp) {
    is_valid <- is_size(shape1) & is_size(shape2) & is_size(ncp)
    mean <- ncp / 2
    extra <- poisson_draws(n, mean, valid_range(mean, is_valid))
    screen(beta_draws(n, shape1 + extra, shape2), is_valid)
  })
}

gpu_rt <- function(n, df, ncp) {
  if (missing(ncp)) {
    return(draws(n, list(df), sys.call(), function(n, screen, df) {
      screen(draw("draw_student", n, new_key(), df), df > 0)
    }))
  }
  draws(n, list(df, ncp), sys.call(), function(n, screen, df, ncp) {
    # abs() keeps a bad `df` from raising the root's own warning.
    spread <- sqrt(abs(gamma_draws(n, df / 2, 2) / df))
    screen((draw("draw_normal", n, new_key()) + ncp) / spread, is_size(df) & !is.na(ncp))
  })
}

gpu_rpois <- function(n, lambda) {
  draws(n, list(lambda), sys.call(), as_type = as.integer, function(n, screen, lambda) {
    is_valid <- is_size(lambda)
    means <- valid_range(lambda, is_valid)
    counts <- screen(poisson_draws(n, lambda, means), is_valid, NA_real_)
    # The largest integer is 3,000 standard deviations above this mean.
    as_counts(counts, are_small = means[2L] <= 2e9)
  })
}

gpu_rbinom <- function(n, size, prob) {
  is_integer <- is.integer(size)
  draws(n, list(size, prob), sys.call(), as_type = as.integer, function(n, screen, size, prob) {
    is_valid <- is_size(size) & size == floor(size) & prob >= 0 & prob <= 1
    counts <- screen(binomial_draws(n, size, prob, is_valid), is_valid, NA_real_)
    as_counts(counts, is_integer || !any(size > .Machine$integer.max, na.rm = TRUE))
  })
}

# Checks the arguments, and calls `make` with the count, a function that screens out the draws whose
# parameters are not valid, and the parameters: each a plain number or a gpuarray of that length.
draws <- function(n, parameters, call, make, as_type = as.double) {
  n <- draw_count(n)
  if (!all(vapply(parameters, holds_numbers, NA))) {
    stop_kiln("type", base_message("invalid arguments"))
  }
  if (n == 0) {
    return(gpu(as_type(NULL)))
  }
  if (any(vapply(parameters, length, 0) == 0)) {
    warn_as_base("NAs produced", abridge(call))
    return(recycle_values(as_type(NA), n))
  }
  screen <- function(values, is_valid, otherwise = NaN) {
    force(values)
    if (is_gpu(is_valid)) {
      apply_op("draw_screen", values, is_valid, otherwise, call = call)
    } else if (isTRUE(is_valid)) {
      values
    } else {
      warn_as_base("NAs produced", abridge(call))
      recycle_values(otherwise, n)
    }
  }
  do.call(make, c(list(n, screen), lapply(parameters, as_parameter, n)))
}

# The commonest calls skip the checks, which would show beside their short kernels.
standard_draws <- function(row, n) {
  n <- draw_count(n)
  if (n > 0) draw(row, n, new_key()) else gpu(double())
}

draw_count <- function(n) {
  if (!is.null(n) && length(n) != 1L && (is.atomic(n) || is.list(n) || is.expression(n))) {
    return(length(n))
  }
  count <- as_number(n)
  if (is.na(count) || count < 0 || count > longest_vector) {
    stop_kiln("argument", base_message("invalid arguments"))
  }
  floor(count)
}

# NA unless `x` is one value that reads as a number.
as_number <- function(x) {
  if (!is.atomic(x) || length(x) != 1L) {
    return(NA_real_)
  }
  if (is.object(x)) {
    x <- unclass(host_vector(x))
  }
  if (is.character(x)) suppressWarnings(as.double(x)) else as.double(x)
}

# As for stats' generators, a date is a number and a factor is not.
holds_numbers <- function(x) {
  (is.double(x) || is.integer(x) || is.logical(x)) && !is.factor(x)
}

as_parameter <- function(x, n) {
  if (!is_operand(x)) {
    x <- as.double(unclass(host_vector(x)))
  }
  if (length(x) == 1L && !is_gpu(x)) as.double(x) else recycled_doubles(x, n)
}

recycled_doubles <- function(x, n) gpu(recycle_values(x, n), "double")

reciprocal <- function(rate) {
  if (!is.null(rate) && !holds_numbers(rate)) {
    stop_kiln("type", base_message("non-numeric argument to binary operator"))
  }
  1 / if (is_gpu(rate) && is_operand(rate)) gpu(rate, "double") else unclass(host_vector(rate))
}

is_size <- function(x) x >= 0 & x < Inf

# 64 random bits, as a double. A byte from each uniform is safe with every kind of generator.
new_key <- function() readBin(as.raw(stats::runif(8L) * 256), "double", endian = "little")

draw <- function(row, n, key, ...) apply_op(row, zero_based(n), key, ...)

rescaled <- function(values, location, scale) {
  if (is_plainly(location == 0) && is_plainly(scale == 1)) {
    return(values)
  }
  apply_op("draw_rescale", values, location, scale)
}

# Whether a test is known to hold without a look at the device.
is_plainly <- function(test) !is_gpu(test) && isTRUE(test)

# The functions below take all their keys whatever the parameters, so that no parameter's value
# changes what R's generator gives next.

gamma_draws <- function(n, shape, scale) {
  values <- draw("draw_gamma", n, new_key(), shape)
  key <- new_key()
  if (is_plainly(shape >= 1 & shape < Inf)) {
    return(rescaled(values, 0, scale))
  }
  apply_op("draw_finish_gamma", values, draw("draw_exponential", n, key), shape, scale)
}

beta_draws <- function(n, shape1, shape2) {
  gamma1 <- draw("draw_gamma", n, new_key(), shape1)
  gamma2 <- draw("draw_gamma", n, new_key(), shape2)
  keys <- list(new_key(), new_key())
  tilt <- 0
  if (!is_plainly(shape1 >= 1 & shape2 >= 1)) {
    exponentials <- lapply(keys, draw, row = "draw_exponential", n = n)
    tilt <- apply_op("draw_beta_tilt", exponentials[[1L]], exponentials[[2L]], shape1, shape2)
  }
  apply_op("draw_beta_share", gamma1, gamma2, tilt)
}

# KILN_LEAST_REJECTION_MEAN, in src/core/math/counts.h.
least_rejection_mean <- 10

poisson_draws <- function(n, mean, means) {
  key <- new_key()
  by_mean(
    mean,
    means,
    searched = apply_op("draw_few_events", draw("draw_uniform", n, key), mean),
    tried = draw("draw_poisson", n, key, mean)
  )
}

binomial_draws <- function(n, size, prob, is_valid) {
  key <- new_key()
  if (is_plainly(size == 1)) {
    return(apply_op("draw_bernoulli", draw("draw_uniform", n, key), prob))
  }
  mean <- size * pmin(prob, 1 - prob)
  by_mean(
    mean,
    if (is_plainly(size / 2 < least_rejection_mean)) {
      c(0, size / 2)
    } else {
      valid_range(mean, is_valid)
    },
    searched = apply_op("draw_few_successes", draw("draw_uniform", n, key), size, prob),
    tried = draw("draw_binomial", n, key, size, prob)
  )
}

# The range of `x`, with 0 for each element that is not valid.
valid_range <- function(x, is_valid) {
  if (is_gpu(is_valid)) {
    range(apply_op("ifelse", is_valid & !is.na(is_valid), x, 0))
  } else {
    rep_len(if (isTRUE(is_valid)) x else 0, 2L)
  }
}

# Makes only the draws that a mean within the range `means` can need.
by_mean <- function(mean, means, searched, tried) {
  if (means[2L] < least_rejection_mean) {
    searched
  } else if (means[1L] >= least_rejection_mean) {
    tried
  } else {
    apply_op("ifelse", mean < least_rejection_mean, searched, tried)
  }
}

# Integer, unless a count is too large. Base R then marks the bad draws that follow it with NaN.
as_counts <- function(counts, are_small) {
  if (are_small || !any(counts > .Machine$integer.max, na.rm = TRUE)) {
    return(apply_op("known_integer", counts))
  }
  if (!anyNA(counts)) {
    return(counts)
  }
  first <- recycle_values(which_values(counts > .Machine$integer.max), 1)
  apply_op("ifelse", is.na(counts) & zero_based(length(counts)) >= first, NaN, counts)
}
