# The primitives that move values without regard to shape or names. Each takes gpuarrays or plain
# vectors, checks only sizes, and returns a gpuarray vector with no other attribute.

longest_vector <- 2^52

check_length <- function(count) {
  if (count > longest_vector) {
    stop_kiln("size", sprintf("The result would have %.4g values: more than R can index.", count))
  }
}

# 0, 1, ..., count - 1, as doubles that take no memory.
zero_based <- function(count) {
  check_length(count)
  with_attributes(.Call(ffi_positions, count))
}

# A layout picks the values at offset + sum(digits * strides), from 0, as the digits count through
# `extents`, the first fastest. A stride may be 0 or negative.
as_layout <- function(extents, strides, offset = 0) {
  list(as.double(offset), as.double(extents), as.double(strides))
}

# A lazy view. It must stay inside `x`.
view_values <- function(x, extents, strides, offset = 0) {
  check_length(prod(extents))
  layout <- as_layout(extents, strides, offset)
  with_attributes(.Call(ffi_view, x, layout) %||% .Call(ffi_gather, x, layout_positions(layout)))
}

# A layout's positions, from 1, for when it has more digits than an index map.
layout_positions <- function(layout) {
  extents <- layout[[2L]]
  positions <- recycle_values(layout[[1L]] + 1, prod(extents))
  for (side in base::which(extents > 1 & layout[[3L]] != 0 & prod(extents) > 0)) {
    positions <- positions +
      along_side(zero_based(extents[side]), extents, side) * layout[[3L]][side]
  }
  positions
}

# `x` holds a value for each index of one side of an array; the result, for each of its cells.
along_side <- function(x, extents, side) {
  before <- prod(extents[seq_len(side - 1L)])
  view_values(x, c(before, extents[side], prod(extents[-seq_len(side)])), c(0, 1, 0))
}

# Lazy. `x` is empty only if `count` is 0.
recycle_values <- function(x, count) {
  check_length(count)
  if (count <= length(x)) {
    view_values(x, count, 1)
  } else {
    with_attributes(.Call(ffi_recycle, x, count))
  }
}

# Lazy x[positions], with NA for a position that is NA or outside 1 to length(x).
gather_values <- function(x, positions) with_attributes(.Call(ffi_gather, x, positions))

# The positions of the TRUE values of a logical vector; with `keeps_na`, also an NA for each NA.
which_values <- function(marks, keeps_na = FALSE) with_attributes(.Call(ffi_which, marks, keeps_na))

# Takes each of at least one part as a matrix of `columns` columns, and stacks them in their widest
# type. With one column, that is c().
join_values <- function(parts, columns = 1) with_attributes(.Call(ffi_join, parts, columns))

# `x` with `values`, recycled, at a layout or at positions that are NA or inside it. If positions
# `may_repeat`, the last value wins.
assign_values <- function(x, where, values, may_repeat = TRUE) {
  count <- if (is.list(where)) prod(where[[2L]]) else length(where)
  if (count == 0) {
    return(
      if (typeof(values) == typeof(x)) {
        with_attributes(x)
      } else {
        join_values(list(x, recycle_values(values, 0)))
      }
    )
  }
  with_attributes(
    .Call(ffi_assign, x, where, values, may_repeat) %||%
      .Call(ffi_assign, x, layout_positions(where), values, FALSE)
  )
}

without_float <- function(x) if (is_float(x)) .Call(ffi_with_precision, x, FALSE) else x

# The values of `x` with no attributes, and not as float32, which would round what it meets.
widened <- function(x) with_attributes(without_float(x))

# `result` as float32 if it is double and `x` is float32.
in_precision_of <- function(result, x) {
  if (is.double(result) && is_float(x)) .Call(ffi_with_precision, result, TRUE) else result
}

# As a double gpuarray, with its attributes.
as_doubles <- function(x) gpu(x, "double")

# The same with no attributes.
bare_doubles <- function(x) as_doubles(with_attributes(x))
