# Samples and permutations.

gpu_sample <- function(x, size, replace = FALSE, prob = NULL) {
  is_count <- length(x) == 1L && is.numeric(x) && isTRUE(is.finite(host(x)) && host(x) >= 1)
  n <- if (is_count) floor(as_number(x)) else length(x)
  positions <- sample_positions(n, if (missing(size)) n else size, replace, prob)
  if (is_count) {
    return(positions)
  }
  if (is_operand(x) && is.null(names(x)) && length(dim(x)) != 1L) {
    return(in_precision_of(gather_values(x, positions), x))
  }
  # Names, strings and the methods of other classes are all on the host.
  picked <- x[host(positions)]
  if (can_store(picked)) gpu(picked) else picked
}

# Base R's limit.
largest_population <- 4.5e15

sample_positions <- function(n, size, replace, prob) {
  invalid <- function(name) {
    stop_kiln("argument", sprintf(base_message("invalid '%s' argument"), name))
  }
  replace <- if (is.atomic(replace)) as.logical(host(replace))
  if (!is_flag(replace)) {
    invalid("replace")
  }
  size <- trunc(as_number(size))
  if (is.na(size) || size < 0 || size > longest_vector) {
    invalid("size")
  }
  if (n > largest_population || (n == 0 && size > 0)) {
    refuse_sample("invalid first argument")
  }
  if (!replace && size > n) {
    refuse_sample("cannot take a sample larger than the population when 'replace = FALSE'")
  }
  weights <- if (!is.null(prob)) as_weights(prob, n, if (replace) 1 else size)
  if (size == 0) {
    return(gpu(if (n > .Machine$integer.max) double() else integer()))
  }
  sampler <- if (is.null(weights)) sample_evenly else sample_by_weight
  positions <- sampler(n, size, replace, weights, new_key())
  if (n > .Machine$integer.max) positions else apply_op("known_integer", positions)
}

refuse_sample <- function(text) stop_kiln("argument", base_message(text))

# `prob` as a gpuarray of doubles, of which at least `needed` are positive, and never none.
as_weights <- function(prob, n, needed) {
  if (!is_operand(prob)) {
    prob <- on_host("as.double", list(prob), stays = FALSE)
  }
  if (length(prob) != n) {
    refuse_sample("incorrect number of probabilities")
  }
  weights <- recycled_doubles(prob, n)
  positive <- sum(weights > 0)
  if (is.na(positive) || !all(is_size(weights))) {
    first <- host(gather_values(weights, recycle_values(which_values(is_bad_weight(weights)), 1)))
    refuse_sample(if (is.finite(first)) "negative probability" else "NA in probability vector")
  }
  if (positive < max(needed, 1)) {
    refuse_sample("too few positive probabilities")
  }
  weights
}

is_bad_weight <- function(weights) !is.finite(weights) | weights < 0

sample_evenly <- function(n, size, replace, weights, key) {
  if (replace || size == 1) {
    draw("draw_position", size, key, n)
  } else if (size > n / 4) {
    first_in_order(draw("draw_uniform", n, key), size)
  } else {
    first_distinct(n, size, key)
  }
}

first_in_order <- function(keys, size) recycle_values(order(keys), size)

# The first `size` distinct values of a stream of positions. A longer try starts with the same
# values, so the sample does not depend on how many tries it took.
first_distinct <- function(n, size, key, spare = 4 * size / sqrt(n) + 8) {
  repeat {
    positions <- draw("draw_position", ceiling(-n * log1p(-size / n) + spare), key, n)
    if (n <= .Machine$integer.max) {
      positions <- apply_op("known_integer", positions)
    }
    fresh <- which_values(!duplicated(positions))
    if (length(fresh) >= size) {
      return(gather_values(positions, recycle_values(fresh, size)))
    }
    spare <- 2 * spare + 1
  }
}

sample_by_weight <- function(n, size, replace, weights, key) {
  if (!replace && size > 1) {
    # Exponential clocks with these rates ring in the order of successive weighted draws.
    return(first_in_order(log(draw("draw_exponential", n, key)) - log(weights), size))
  }
  # Whole numbers add up exactly in any order, so the bounds are sorted and the same on every back
  # end, and a weight of 0 gets no room between them.
  relative <- weights / max(weights)
  tickets <- round(relative * (2^52 / sum(relative)))
  findInterval(draw("draw_uniform", size, key) * sum(tickets), cumsum(tickets)) + 1
}
