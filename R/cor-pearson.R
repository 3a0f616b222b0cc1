# Pearson's correlation and the covariance, where all pairs of columns have the same rows.

# Of two results of sample_of(). `is_pairwise` asks for that rule's diagonal and digits.
pearson <- function(x, y, is_cor, is_pairwise) {
  left <- column_moments(x, is_pairwise)
  right <- if (!is.null(y)) column_moments(y, is_pairwise)
  sides <- without_null(left, right)
  rows <- x$extents[1L]
  is_centred <- !all(vapply(sides, can_skip_centring, NA))
  products <- if (is_centred) {
    columns <- c(x$extents[2L], y$extents[2L])
    # One copy is within bounds where it is the only one, and spares passes over a large result.
    is_whole <- min(columns) > 2 * rows && !is.null(x$stored) && is.null(y) == is.null(y$stored)
    blocks <- if (is_whole) list(c(0, rows)) else row_blocks(c(rows, sum(columns)))
    sum_of_products(blocks, function(block) lapply(sides, deviations_of, block))
  } else {
    column_products(x$stored, y$stored)
  }
  side_of <- function(moments) {
    count <- length(moments$centres)
    centres <- if (!is_centred) moments$centres
    factors <- if (!is_cor) {
      moments$units
    } else if (is.null(y)) {
      # The product's own diagonal shares its rounding, so that equal columns give 1.
      1 / sqrt(abs(view_values(products, count, count + 1) - rows * (centres %||% 0)^2))
    } else {
      1 / (moments$spreads * sqrt(rows - 1))
    }
    list(count = count, centres = centres, factors = factors, flaws = moments$flaws)
  }
  finish_products(
    products,
    side_of(left),
    if (!is.null(y)) side_of(right),
    rows,
    is_cor,
    is_pairwise
  )
}

# For columns that fit in one tile: a single pass, about the means of a few rows. NULL if that does
# not settle every pair.
narrow_pearson <- function(x, y, use, is_cor) {
  drops_rows <- !use %among% c("everything", "all.obs")
  left <- rough_centring(x, drops_rows)
  right <- if (!is.null(y)) rough_centring(y, drops_rows)
  if (is.null(left) || is.null(right) != is.null(y)) {
    return(NULL)
  }
  job <- comoment_job(
    "pearson",
    left,
    right,
    nrow(x),
    is_cor,
    if (drops_rows) "complete" else "all"
  )
  found <- compare_pairs(job, comoment_tile, 1)
  if (!found$has_doubt) found$result
}

# A side for comoment_job(), from rows that are spread over `x`; or NULL if those are not ordinary.
rough_centring <- function(x, skips_missing) {
  step <- ceiling(nrow(x) / 512)
  few <- view_values(x, c(nrow(x) %/% step, ncol(x)), c(step, nrow(x)))
  moments <- moments_of(if (skips_missing) few else with_missing_infinite(few), ncol(x))
  if (all_true(are_ordinary(moments, TRUE))) {
    list(count = ncol(x), values = x, centres = moments$centres)
  }
}

all_true <- function(x) isTRUE(all(x))

# As an infinity, a missing value shows in the spread.
with_missing_infinite <- function(x) apply_op("pmin_na_rm", x, Inf)

# list(centres, spreads) of so many columns. Missing values are passed over.
moments_of <- function(x, count) {
  found <- reduce_lanes(x, "scale", count, na.rm = TRUE)
  list(
    centres = view_values(found, count, 1, offset = count),
    spreads = view_values(found, count, 1)
  )
}

# Which columns vary, with squares that are well in range. stats rounds a mean to a double, except
# under the pairwise rule: that `needs_exact_centres`, to within the last digit of a spread.
are_ordinary <- function(moments, needs_exact_centres) {
  spreads <- moments$spreads
  is_in_range <- spreads > 1e-140 & spreads < 1e140
  if (needs_exact_centres) is_in_range & abs(moments$centres) < 2^26 * spreads else is_in_range
}

# list(sample, centres, spreads), from one pass. If some column is not ordinary, also the `flaws`
# for finish_products(); and if such a column has none, all is from rescaled_moments().
column_moments <- function(sample, is_pairwise) {
  count <- sample$extents[2L]
  moments <- moments_of(with_missing_infinite(all_rows(sample)), count)
  moments$sample <- sample
  is_ordinary <- are_ordinary(moments, is_pairwise)
  if (all_true(is_ordinary)) {
    return(moments)
  }
  limits <- limits_of(sample, na.rm = FALSE)
  missing <- is.na(limits$least)
  flaws <- list(
    missing = missing,
    infinite = !missing & has_infinite_value(limits),
    constant = !missing & is_constant_column(limits)
  )
  # A constant column's mean is exact, and so are its zero deviations.
  if (!all_true(is_ordinary | flaws$missing | flaws$infinite | flaws$constant)) {
    moments <- rescaled_moments(sample, limits)
  }
  moments$flaws <- flaws
  moments
}

limits_of <- function(sample, na.rm) {
  count <- sample$extents[2L]
  found <- reduce_lanes(all_rows(sample), "range", count, na.rm = na.rm)
  list(least = view_values(found, count, 2), most = view_values(found, count, 2, offset = 1))
}

has_infinite_value <- function(limits) limits$least == -Inf | limits$most == Inf

is_constant_column <- function(limits) limits$least == limits$most & is.finite(limits$most)

# The moments of columns that are moved until their range reaches 0, and divided by a power of two
# near its width. So no square overflows or underflows, and the mean's rounding is negligible. Adds
# that `sample`, those `origins` and `units`, and the `limits`.
rescaled_moments <- function(sample, limits = limits_of(sample, na.rm = TRUE)) {
  origins <- pmax(limits$least, pmin(limits$most, 0))
  widths <- pmax(limits$most - origins, origins - limits$least, 2^-1000, na.rm = TRUE)
  units <- 2^pmin(floor(log2(widths)), 1000)
  rescaled <- transformed(sample, function(x) {
    (x - down_rows(origins, nrow(x))) * down_rows(1 / units, nrow(x))
  })
  c(
    moments_of(all_rows(rescaled), length(units)),
    list(sample = rescaled, origins = origins, units = units, limits = limits)
  )
}

deviations_of <- function(moments, run = c(0, moments$sample$extents[1L])) {
  moments$sample$rows_at(run) - down_rows(moments$centres, run[2L])
}

# The product can read large columns where they lie, if taking off the means afterwards cancels
# little more than two bits. A column that has no number spoils only its own results.
can_skip_centring <- function(moments) {
  x <- moments$sample$stored
  !is.null(x) &&
    (nrow(x) >= 4096L || length(x) >= 2^21) &&
    !any(abs(moments$centres) > 2 * moments$spreads, na.rm = TRUE)
}
