# The transpose of a sparse matrix, and its products with dense ones.

t.gpusparse <- function(x) {
  parts <- held_parts(x)
  rows <- dim(x)[1L]
  starts <- join_values(list(0L, cumsum(count_values(parts$i, rows, lowest = 0L))))
  entries <- if (length(parts$i) == 0L) {
    parts[c("i", "x")]
  } else {
    .Call(ffi_transpose_sparse, parts, rows, starts)
  }
  new_sparse(entries[[1L]], starts, entries[[2L]], rev(dim(x)), rev(dimnames(x)))
}

# x %*% dense, or t(x) %*% dense, for a matrix that fits. It has no attribute but `dim`.
sparse_times_dense <- function(x, dense, transpose = FALSE) {
  product <- sparse_multiplier(x, transpose, dim(dense)[2L])
  on.exit(product$release())
  product$times(dense)
}

# Prepares for products with `width` columns in all: list(times, release).
sparse_multiplier <- function(x, transpose, width) {
  parts <- sparse_parts(x)
  extents <- dim(x)
  outer <- extents[1L + transpose]
  is_empty <- length(parts$i) == 0L
  own <- list()
  if (!transpose && !is_empty && !is_on_cpu() && !suits_atomics(extents, length(parts$i), width)) {
    own <- parts <- sparse_parts(t(x))
    extents <- rev(extents)
    transpose <- TRUE
  }
  bounds <- if (transpose && width > 2 && !is_empty) .Call(ffi_tile_sparse, parts, extents[1L])
  list(
    times = function(dense) {
      width <- dim(dense)[2L]
      check_length(as.double(outer) * width)
      result <- if (is_empty || width == 0) {
        zeros <- recycle_values(0, as.double(outer) * width)
        in_precision_of(zeros, sole_precision(list(parts$x, dense)))
      } else {
        .Call(ffi_multiply_sparse, parts, extents[1L], bounds, dense, transpose)
      }
      with_attributes(result, dim = c(outer, width))
    },
    release = function() discard(own$i, own$x, bounds)
  )
}

# A GPU gathers, so for x %*% dense it needs the transpose. cuSPARSE's atomic adds cost less for a
# few columns, unless they crowd onto a few rows. It is kept well inside its 32-bit counts.
suits_atomics <- function(extents, entries, width) {
  width <= 4 && extents[1L] >= 1024L && max(entries, extents) <= 2^30
}
