# Pearson's correlation and the covariance, of whole columns.

# `is_pairwise` asks for that rule's diagonal and digits; here no row is left out.
pearson <- function(x, y, is_cor, is_pairwise) {
  left <- column_moments(x, is_pairwise)
  right <- if (!is.null(y)) column_moments(y, is_pairwise)
  extents <- as.double(pair_extents(x, y))
  # Whichever is smaller is scaled: the input or the result.
  result <- if (is_cor && 2 * prod(extents) > nrow(x) * sum(extents)) {
    standardised_product(left, right)
  } else if (is_cor) {
    scaled_covariances(left, right)
  } else {
    in_own_units(covariances(left, right), left, right %||% left)
  }
  if (is.null(left$limits) && is.null(right$limits)) {
    return(result)
  }
  mark_flawed_columns(result, flaws_of(left), if (!is.null(y)) flaws_of(right), is_cor, is_pairwise)
}

# list(values, centres, spreads), from one pass. If some column is not ordinary, rescaled_moments().
column_moments <- function(x, is_pairwise) {
  # As an infinity, a missing value shows in the spread.
  measured <- apply_op("pmin_na_rm", x, Inf, like = x)
  moments <- moments_of(x, measured)
  discard(measured)
  if (are_ordinary(moments, is_pairwise)) moments else rescaled_moments(x)
}

# Whether every column varies, and its squares are well in range. stats rounds a mean to a double,
# except under the pairwise rule: that `needs_exact_centres`, to within the last digit of a spread.
are_ordinary <- function(moments, needs_exact_centres) {
  spreads <- moments$spreads
  is_in_range <- spreads > 1e-140 & spreads < 1e140
  isTRUE(all(is_in_range, if (needs_exact_centres) abs(moments$centres) < 2^26 * spreads else TRUE))
}

# A plain number for two ordinary columns, from their moments and one fused sum. Otherwise NULL.
pearson_of_two <- function(x, y, use, is_cor) {
  drops_rows <- !use %among% c("everything", "all.obs")
  moments <- function(x, other) {
    found <- reduce_lanes(if (drops_rows) where_present(x, other) else x, "scale", 1, na.rm = TRUE)
    list(spreads = .Call(ffi_element, found, 0), centres = .Call(ffi_element, found, 1))
  }
  both <- Map(c, moments(x, y), moments(y, x))
  if (!are_ordinary(both, use == "pairwise.complete.obs")) {
    return(NULL)
  }
  sums <- .Call(ffi_total, (x - both$centres[1L]) * (y - both$centres[2L]), "sum", TRUE)
  if (sums[2L] > 0 && !drops_rows) {
    return(if (use == "everything") NA_real_)
  }
  covariance <- sums[1L] / (length(x) - sums[2L] - 1)
  r <- covariance / prod(both$spreads)
  if (!is_cor) {
    covariance
  } else if (abs(r) >= nearly_one) {
    sign(r)
  } else {
    r
  }
}

where_present <- function(x, other) apply_op("replace_where", is.na(other), NA, x, like = x)

moments_of <- function(x, measured = x) {
  count <- ncol(x)
  found <- reduce_lanes(measured, "scale", count, na.rm = TRUE)
  list(
    values = x,
    centres = view_values(found, count, 1, offset = count),
    spreads = view_values(found, count, 1)
  )
}

# The moments of columns that are moved until their range reaches 0, and divided by a power of two
# near its width. So no square overflows or underflows, and the mean's rounding is negligible. Adds
# those `origins` and `units`, the `source` and its `limits`. Missing values are passed over.
rescaled_moments <- function(x) {
  count <- ncol(x)
  found <- reduce_lanes(x, "range", count, na.rm = TRUE)
  least <- view_values(found, count, 2)
  most <- view_values(found, count, 2, offset = 1)
  origins <- pmax(least, pmin(most, 0))
  widths <- pmax(most - origins, origins - least, 2^-1000, na.rm = TRUE)
  units <- 2^pmin(floor(log2(widths)), 1000)
  # Made twice, since a lazy array that is read twice would be stored.
  rescaled <- function() (x - along_side(origins, dim(x), 2L)) * along_side(1 / units, dim(x), 2L)
  c(
    moments_of(rescaled(), rescaled()),
    list(source = x, origins = origins, units = units, limits = list(least = least, most = most))
  )
}

has_infinite_value <- function(limits) limits$least == -Inf | limits$most == Inf

is_constant_column <- function(limits) limits$least == limits$most & is.finite(limits$most)

flaws_of <- function(moments) {
  count <- ncol(moments$values)
  if (is.null(moments$limits)) {
    none <- recycle_values(FALSE, count)
    return(list(missing = none, infinite = none, constant = none))
  }
  missing <- reduce_lanes(is.na(moments$source), "sum", count) > 0
  list(
    missing = missing,
    infinite = has_infinite_value(moments$limits),
    constant = is_constant_column(moments$limits) & !missing
  )
}

deviations_of <- function(moments) {
  moments$values - along_side(moments$centres, dim(moments$values), 2L)
}

# crossprod() as a bare vector. With no `y` it is exactly symmetric.
column_products <- function(x, y = NULL) with_attributes(matrix_product("crossprod", x, y))

# The same for prepare(left) and prepare(right), which are then released.
prepared_products <- function(left, right, prepare) {
  x <- prepare(left)
  y <- if (!is.null(right)) prepare(right)
  on.exit(discard(x, y))
  column_products(x, y)
}

standardised_product <- function(left, right) {
  r <- prepared_products(left, right, function(moments) {
    extents <- dim(moments$values)
    deviations_of(moments) * along_side(1 / (moments$spreads * sqrt(extents[1L] - 1)), extents, 2L)
  })
  if (!is.null(right)) {
    return(snap_to_one(r))
  }
  # What the diagonal lacks of 1 is the product's own rounding.
  order <- ncol(left$values)
  diagonal <- view_values(r, order, order + 1)
  snap_to_one(r, min(extremes(diagonal)[1L], 1))
}

covariances <- function(left, right) {
  rows <- nrow(left$values)
  if (!can_skip_centring(left, right)) {
    return(prepared_products(left, right, deviations_of) / (rows - 1))
  }
  means <- for_each_pair(left$centres, (right %||% left)$centres, `*`)
  (column_products(left$values, right$values) - rows * means) / (rows - 1)
}

# The product can read long columns where they lie, if taking off the means afterwards cancels
# little more than two bits. The product of two vectors stores nothing anyway.
can_skip_centring <- function(left, right) {
  is_near_origin <- function(moments) {
    is.null(moments) || is.null(moments$units) && all(abs(moments$centres) <= 2 * moments$spreads)
  }
  nrow(left$values) >= 4096L &&
    any(pair_extents(left$values, right$values) > 1L) &&
    is_near_origin(left) &&
    is_near_origin(right)
}

scaled_covariances <- function(left, right) {
  found <- covariances(left, right)
  order <- ncol(left$values)
  # The product's own diagonal shares its rounding, so that equal columns give 1.
  spreads <- if (is.null(right)) sqrt(abs(view_values(found, order, order + 1))) else left$spreads
  snap_to_one(found / for_each_pair(spreads, right$spreads %||% spreads, `*`))
}

# Undoes rescaled_moments() in covariances.
in_own_units <- function(values, left, right) {
  if (is.null(left$units) && is.null(right$units)) {
    return(values)
  }
  units_of <- function(moments) moments$units %||% recycle_values(1, ncol(moments$values))
  for_each_pair(units_of(left), units_of(right), function(a, b) times_units(values, a, b))
}

# The units' own product could overflow. Taking them in order of size keeps a result symmetric.
times_units <- function(values, a, b) values * pmin(a, b) * pmax(a, b)
