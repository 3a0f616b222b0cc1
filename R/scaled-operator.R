# scale(x, center, scale) as a pair of products, for a dense or sparse `x` on the device.

# Gives list(times, crosses, center, scale, hidden_size, eps, release). Both products take and give
# double matrices. `hidden_size` is the norm of what they subtract after multiplying, which sets
# their rounding errors as much as the result's norm does.
scaled_operator <- function(x, center, scale) {
  used <- column_scaling(x, center, scale)
  center <- used$center
  scale <- used$scale
  divided <- function(values) if (is.null(scale)) values else values / scale
  products <- centred_products(x, center, !is.null(center) && dwarfs_spread(x, center, divided))
  hidden <- products$hidden
  like <- stored_values(x)
  list(
    times = function(v) {
      v <- divided(v)
      y <- without_float(products$times(in_precision_of(v, like)))
      if (is.null(hidden)) {
        y
      } else {
        y - down_columns(matrix_product("crossprod", v, hidden), dim(y), "")
      }
    },
    crosses = function(u) {
      y <- without_float(products$crosses(in_precision_of(u, like)))
      if (!is.null(hidden)) {
        y <- y - hidden * down_columns(reduce_lanes(u, "sum", dim(u)[2L]), dim(y), "")
      }
      divided(y)
    },
    center = center,
    scale = scale,
    hidden_size = if (is.null(hidden)) 0 else sqrt(dim(x)[1L]) * safe_length(divided(hidden)),
    eps = rounding_unit(like),
    release = products$release
  )
}

# list(center, scale) for scale()'s arguments: doubles on the device, or NULL for FALSE.
column_scaling <- function(x, center, scale) {
  center <- if (isTRUE(center)) column_centres(x) else given_scaling(center, x, "center")
  scale <- if (isTRUE(scale)) column_spreads(x, center) else given_scaling(scale, x, "scale")
  check_scaling(center, scale)
  list(center = center, scale = scale)
}

stored_values <- function(x) if (is_sparse(x)) sparse_parts(x)$x else x

safe_length <- function(values) {
  largest <- max(abs(values))
  if (isTRUE(largest > 0)) largest * sqrt(sum((values / largest)^2)) else largest
}

given_scaling <- function(how, x, argument) {
  if (!is_scaling(how)) {
    stop_kiln("argument", sprintf("`%s` must be TRUE, FALSE or a numeric vector.", argument))
  }
  if (!isFALSE(how)) down_columns(as.double(widened(gpu(how))), c(1L, dim(x)[2L]), argument)
}

check_scaling <- function(center, scale) {
  if (!is.null(center) && !all(is.finite(center)) || anyNA(scale)) {
    stop_not_finite_input()
  }
  if (!is.null(scale) && any(scale == 0)) {
    stop_in_stats_words("argument", "cannot rescale a constant/zero column to unit variance")
  }
}

# The sums of f(x - center) down the columns. `f` is one operation.
deviation_sums <- function(x, center, f) {
  if (!is_sparse(x)) {
    deviations <- widened(x) - down_columns(center, dim(x), "center")
    return(reduce_lanes(f(deviations), "sum", dim(x)[2L]))
  }
  parts <- sparse_parts(x)
  centres <- spread_values(center, parts$p)
  deviations <- widened(parts$x) - centres
  terms <- f(deviations)
  on.exit(discard(centres, deviations, terms))
  absent <- dim(x)[1L] - column_sizes(parts$p)
  sum_runs(terms, parts$p) + select_values(absent > 0L, absent * f(-center), 0)
}

full_columns <- function(x) column_sizes(sparse_parts(x)$p) == dim(x)[1L]

column_centres <- function(x) {
  if (!is_sparse(x)) {
    return(reduce_lanes(x, "mean", dim(x)[2L]))
  }
  parts <- sparse_parts(x)
  means <- sum_runs(parts$x, parts$p) / dim(x)[1L]
  # A constant column must come to nothing at all.
  if (any(full_columns(x))) means + deviation_sums(x, means, identity) / dim(x)[1L] else means
}

column_spreads <- function(x, center) {
  center <- center %||% recycle_values(0, dim(x)[2L])
  sqrt(deviation_sums(x, center, function(value) value * value) / max(dim(x)[1L] - 1, 1))
}

# Whether subtracting the centres after a product would cancel more than two digits. A column that
# lacks an entry deviates there by its whole centre, so it cannot lose many.
dwarfs_spread <- function(x, center, divided) {
  if (is_sparse(x) && !any(full_columns(x))) {
    return(FALSE)
  }
  spreads <- deviation_sums(x, center, abs) / dim(x)[1L]
  isTRUE(max(abs(divided(center))) > 100 * max(abs(divided(spreads))))
}

# Gives list(times, crosses, release), and as `hidden` the centres that these leave in.
centred_products <- function(x, center, subtracts_first) {
  if (is_sparse(x)) {
    return(sparse_products(x, center, subtracts_first))
  }
  if (subtracts_first) {
    return(panel_products(x, center))
  }
  list(
    times = function(v) matrix_product("%*%", x, v),
    crosses = function(u) matrix_product("crossprod", x, u),
    hidden = center,
    release = function() NULL
  )
}

sparse_products <- function(x, center, subtracts_first) {
  shifted <- NULL
  if (subtracts_first) {
    parts <- sparse_parts(x)
    shifts <- center * full_columns(x)
    centres <- spread_values(shifts, parts$p)
    differences <- widened(parts$x) - centres
    shifted <- gpu_sync(in_precision_of(differences, parts$x))
    discard(centres, if (is_float(shifted)) differences)
    x <- with_values(x, shifted)
    center <- center - shifts
  }
  crossing <- sparse_multiplier(x, TRUE, Inf)
  plain <- sparse_multiplier(x, FALSE, Inf)
  release <- function() {
    crossing$release()
    plain$release()
    discard(shifted)
  }
  list(times = plain$times, crosses = crossing$times, hidden = center, release = release)
}

# Centres one panel of a dense matrix at a time. The panels cut its longer side.
panel_products <- function(x, center) {
  extents <- dim(x)
  side <- base::which.max(extents)
  span <- ceiling(min(max(length(x) / 8, 2^18), 2^25) / extents[3L - side])
  firsts <- seq(0, extents[side] - 1, by = span)
  product <- function(name, block) {
    adds_up <- (name == "crossprod") == (side == 1L)
    pieces <- lapply(firsts, function(first) {
      shape <- replace(extents, side, min(span, extents[side] - first))
      values <- view_values(x, shape, c(1, extents[1L]), first * c(1, extents[1L])[side])
      centres <- view_values(center, shape, c(0, 1), first * (side == 2L))
      panel <- with_attributes(widened(values) - centres, dim = shape)
      on.exit(discard(panel))
      matrix_product(name, panel, if (adds_up) row_range(block, c(first, shape[side])) else block)
    })
    if (adds_up) Reduce(`+`, pieces) else do.call(rbind, pieces)
  }
  list(
    times = function(v) product("%*%", v),
    crosses = function(u) product("crossprod", u),
    release = function() NULL
  )
}
