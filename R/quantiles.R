# Medians, quantiles and what is made of them, by selection. Where a function takes `lanes`, `x` is
# that many runs of equal length and the result a bare gpuarray; with NULL, it is one, and plain.

median_type <- 0L

# R 4.5 changed the rounding guard of quantile(), and made its results always double.
has_new_quantiles <- getRversion() >= "4.5.0"

# On a GPU each probability costs a pass, and this many cost about as much as sorting.
most_selected <- 24L

# list(values, has_missing, has_blend). The values are double; only with a blend must they stay so.
select_quantiles <- function(x, lanes, probs, type, na.rm) {
  sorts <- length(probs) > most_selected &&
    length(x) > 0L &&
    length(x) / (lanes %||% 1) <= .Machine$integer.max &&
    !is_on_cpu()
  if (sorts) {
    x <- sort_lanes(x, lanes %||% 1)
  }
  .Call(ffi_quantiles, x, lanes, probs, type, c(has_new_quantiles, na.rm, sorts))
}

in_type_of <- function(found, x) {
  if (found$has_blend || is.double(x)) {
    found$values
  } else if (is.integer(x)) {
    as.integer(found$values)
  } else {
    as.logical(found$values)
  }
}

# Base R's answer for unusual arguments. Most are mistakes, which show without a download.
on_host_if_valid <- function(name, x, ...) {
  answer <- function(x) on_host(name, list(x, ...), stays = FALSE, from = asNamespace("stats"))
  if (is_operand(x) && length(x) > 0L) {
    suppressWarnings(answer(c(0, 0, if (anyNA(x)) NA)))
  }
  answer(x)
}

# The same for each lane.
lanes_on_host <- function(name, x, lanes, ...) {
  columns <- with_attributes(x, dim = c(length(x) / lanes, lanes))
  with_attributes(on_host("apply", list(columns, 2L, getExportedValue("stats", name), ...)))
}

medians <- function(x, lanes, na.rm) {
  in_type_of(select_quantiles(x, lanes, 0.5, median_type, na.rm), x)
}

median.gpuarray <- function(x, na.rm = FALSE, ...) {
  # With nothing to pick from, base R's result has a name if `x` has names.
  if (is_operand(x) && is_flag(na.rm) && (length(x) > 0L || is.null(names(x)))) {
    medians(x, NULL, na.rm)
  } else {
    on_host_if_valid("median", x, na.rm, ...)
  }
}

median_lanes <- function(x, lanes, na.rm = FALSE) {
  if (!is_flag(na.rm)) {
    return(lanes_on_host("median", x, lanes, na.rm))
  }
  in_precision_of(medians(x, lanes, na.rm), x)
}

is_usual_query <- function(probs, type) {
  slack <- 100 * .Machine$double.eps
  is_operand(probs) &&
    is_one_number(type) &&
    any(type == 1:9) &&
    !any(probs < -slack | probs > 1 + slack, na.rm = TRUE)
}

# NULL if base R must answer.
quantiles <- function(x, lanes, probs, na.rm, type) {
  if (!is_operand(x) || !is_flag(na.rm) || !is_usual_query(probs, type)) {
    return(NULL)
  }
  probs <- as.double(probs)
  probs[probs < 0] <- 0
  probs[probs > 1] <- 1
  found <- select_quantiles(x, lanes, probs, type, na.rm)
  if (!na.rm && (found$has_missing || length(probs) == 0L && anyNA(x))) {
    text <- "missing values and NaN's not allowed if 'na.rm' is FALSE"
    stop_in_stats_words("argument", text)
  }
  if (has_new_quantiles || type == 7) found$values else in_type_of(found, x)
}

quantile.gpuarray <- function(
  x,
  probs = seq(0, 1, 0.25),
  na.rm = FALSE,
  names = TRUE,
  type = 7,
  digits = 7,
  ...
) {
  probs <- host_vector(probs)
  values <- if (...length() == 0L && is_flag(names)) quantiles(x, NULL, probs, na.rm, type)
  if (is.null(values)) {
    return(on_host_if_valid("quantile", x, probs, na.rm, names, type, digits, ...))
  }
  if (names) {
    names(values) <- names(as_own_conditions(quantile(0, probs, digits = digits)))
  }
  values
}

quantile_lanes <- function(x, lanes, probs, na.rm = FALSE, type = 7) {
  probs <- host_vector(probs)
  values <- quantiles(x, lanes, probs, na.rm, type)
  in_precision_of(values %||% lanes_on_host("quantile", x, lanes, probs, na.rm, FALSE, type), x)
}

IQR <- mask("IQR", "stats", gpu_among("x"), quote(device_iqr()))

device_iqr <- function(x, na.rm, type) {
  quartiles <- quantiles(x, NULL, c(0.25, 0.75), na.rm, type)
  if (is.null(quartiles)) on_host_if_valid("IQR", x, na.rm, type) else diff(as.double(quartiles))
}

without_missing <- function(x) gather_values(x, which_values(!is.na(x)))

# NULL if base R must answer, as for a low or high median of missing values: it may fail there.
deviation_medians <- function(x, lanes, center, na.rm, low, high) {
  x <- widened(x)
  span <- length(x) / (lanes %||% 1)
  if (is.null(center)) {
    center <- medians(x, lanes, na.rm)
    if (!is.null(lanes)) center <- along_side(center, c(span, lanes), 2L)
  } else {
    center <- if (is_gpu(center)) with_attributes(center) else as.vector(center)
  }
  deviations <- abs(x - center)
  # Of type 1, the quantile at one half is the low median, and any just above it the high one.
  type <- if (low || high) 1L else median_type
  found <- select_quantiles(deviations, lanes, 0.5 + high * 2^-50, type, na.rm)
  values <- in_type_of(found, deviations)
  if (na.rm && found$has_missing) {
    # A deviation such as Inf - Inf is missing too, but is not removed.
    is_spoilt <- is.na(deviations) & !is.na(x)
    values <- if (is.null(lanes)) {
      replace(values, any(is_spoilt), NA)
    } else {
      spoilt <- colSums(with_attributes(is_spoilt, dim = c(span, lanes)))
      apply_op("ifelse", spoilt > 0, NA, values, like = values)
    }
  }
  if (type == median_type || !anyNA(values)) values
}

is_usual_mad <- function(x, constant, na.rm, low, high) {
  is_operand(x) &&
    length(x) > 0L &&
    is_one_number(constant) &&
    all(is_flag(na.rm), is_flag(low), is_flag(high)) &&
    !(low && high)
}

mad <- mask("mad", "stats", gpu_among("x"), quote(device_mad()), optional = "center")

device_mad <- function(x, center, constant, na.rm, low, high) {
  given <- if (!missing(center)) list(center = center)
  has_center <- is.null(given) || is_operand(center) && length(center) > 0L
  if (has_center && is_usual_mad(x, constant, na.rm, low, high)) {
    # Several centres are recycled along the values that are left.
    strips <- na.rm && length(given$center) > 1L
    kept <- if (strips) without_missing(x) else x
    value <- deviation_medians(kept, NULL, given$center, na.rm && !strips, low, high)
    if (!is.null(value)) {
      return(constant * value)
    }
  }
  options <- list(constant = constant, na.rm = na.rm, low = low, high = high)
  on_host("mad", c(list(x), given, options), stays = FALSE, from = asNamespace("stats"))
}

mad_lanes <- function(
  x,
  lanes,
  center,
  constant = 1.4826,
  na.rm = FALSE,
  low = FALSE,
  high = FALSE
) {
  given <- if (!missing(center)) list(center = center)
  has_center <- is.null(given) ||
    is_operand(center) &&
      (length(center) == 1L || isFALSE(na.rm) && length(center) * lanes == length(x))
  values <- if (has_center && is_usual_mad(x, constant, na.rm, low, high)) {
    deviation_medians(x, lanes, given$center, na.rm, low, high)
  }
  if (is.null(values)) {
    options <- list(constant = constant, na.rm = na.rm, low = low, high = high)
    return(do.call(lanes_on_host, c(list("mad", x, lanes), given, options)))
  }
  in_precision_of(as.vector(constant) * values, x)
}

count_present <- function(x) length(x) - .Call(ffi_total, x, "sum", TRUE)[2L]

# The values of the given ranks among the `present` that are not missing, in the type of `x`.
order_statistics <- function(x, ranks, present) {
  distinct <- unique(ranks)
  found <- select_quantiles(x, NULL, (distinct - 0.5) / present, 1L, TRUE)
  in_type_of(found, x)[base::match(ranks, distinct)]
}

fivenum <- mask("fivenum", "stats", gpu_among("x"), quote(device_fivenum()))

device_fivenum <- function(x, na.rm) {
  # The result would carry the names of the values that it picks.
  if (!is_operand(x) || !is_flag(na.rm) || !is.null(names(x))) {
    return(on_host_if_valid("fivenum", x, na.rm))
  }
  present <- count_present(x)
  if (present == 0 || present < length(x) && !na.rm) {
    return(rep(NA, 5L))
  }
  hinge <- (floor((present + 1) / 2) + 1) / 2
  depths <- c(1, hinge, (present + 1) / 2, present + 1 - hinge, present)
  values <- order_statistics(x, c(floor(depths), ceiling(depths)), present)
  as_own_conditions((values[1:5] + values[6:10]) / 2)
}

trimmed_mean <- function(x, trim, na.rm) {
  x <- with_attributes(x)
  present <- count_present(x)
  if (present < length(x) && !na.rm) {
    return(NA_real_)
  }
  if (present == 0) {
    return(NaN)
  }
  if (trim >= 0.5) {
    return(medians(x, NULL, TRUE))
  }
  dropped <- floor(present * trim)
  ends <- as.double(order_statistics(x, c(dropped + 1, present - dropped), present))
  if (ends[1L] == ends[2L] || any(is.infinite(ends))) {
    return(mean(ends))
  }
  # What is kept is all that lies between the ends, and some copies of each.
  copies <- c(sum(x <= ends[1L], na.rm = TRUE), sum(x >= ends[2L], na.rm = TRUE)) - dropped
  between <- apply_op("ifelse", x > ends[1L] & x < ends[2L], x, NA, like = x)
  scaled_mean <- function(scale) {
    parts <- c(sum(between * scale, na.rm = TRUE), ends * scale * copies)
    sum(parts) / (present - 2 * dropped) / scale
  }
  result <- scaled_mean(1)
  if (is.finite(result)) result else scaled_mean(2^-64)
}

summary.gpuarray <- function(object, ..., digits, quantile.type = 7) {
  is_usual <- is_operand(object) && !is.logical(object) && !is.matrix(object) && ...length() == 0L
  values <- if (is_usual) quantiles(object, NULL, 0:4 / 4, TRUE, quantile.type)
  given <- if (!missing(digits)) list(digits = digits)
  if (is.null(values)) {
    given <- c(given, if (!missing(quantile.type)) list(quantile.type = quantile.type))
    return(on_host("summary", c(list(object, ...), given), stays = FALSE))
  }
  mean_and_missing <- .Call(ffi_total, object, "mean", TRUE)
  values <- c(values[1:3], mean_and_missing[1L], values[4:5])
  # Base R supplies the names and the class.
  result <- as_own_conditions(do.call(
    summary,
    c(list(c(0, if (mean_and_missing[2L] > 0) NA)), given)
  ))
  values <- c(if (missing(digits)) values else signif(values, digits), mean_and_missing[2L])
  result[] <- values[seq_along(result)]
  result
}
