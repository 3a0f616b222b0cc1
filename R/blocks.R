# Work in parts, which bounds its memory.

# Stores a lazy array, so that it no longer keeps its sources alive.
stored <- function(values) .Call(ffi_sync, values)

# Frees arrays without waiting for a collection. Whatever shares their handles turns to NA, so they
# must be the caller's own. Lazy arrays that were made from them keep their values, and so the
# memory too, until they are discarded or collected.
discard <- function(...) {
  for (x in list(...)) {
    .Call(ffi_discard, x)
  }
}

# apply_op() on temporaries, which then live only as long as the result needs them.
consume_op <- function(name, ...) {
  result <- apply_op(name, ...)
  discard(...)
  result
}

# Puts `values` into `x` itself, which must be the caller's own and of their type. `where` is
# positions, or a layout of at most two extents.
overwrite <- function(x, where, values) invisible(.Call(ffi_overwrite, x, where, values))

# How many values a block may hold, in a job whose input and output have `values` in all.
values_per_block <- function(values) min(max(values / 16, 2^21), 2^25)

# Cuts `total` things into nearly equal runs of at most `most`, but at least one: a list of
# c(how many come before, how many).
even_runs <- function(total, most) {
  size <- ceiling(total / ceiling(total / max(floor(most), 1)))
  lapply(seq(0, total - 1, by = size), function(skipped) c(skipped, min(size, total - skipped)))
}

# The same, where all runs but the last are a multiple of `unit`. Products are faster where columns
# start at even places.
aligned_runs <- function(total, most, unit = 2) {
  lapply(even_runs(ceiling(total / unit), most / unit), function(run) {
    c(run[1L] * unit, min(run[2L] * unit, total - run[1L] * unit))
  })
}

each_with_progress <- function(parts, work) {
  if (length(parts) == 1L) {
    return(invisible(work(parts[[1L]])))
  }
  bar <- progress_bar(length(parts))
  on.exit(bar$close())
  for (i in seq_along(parts)) {
    work(parts[[i]])
    bar$reach(i)
  }
}

# A value for each column, lazily repeated down so many `rows`.
down_rows <- function(values, rows) view_values(values, c(rows, length(values)), c(0, 1))

# join_values() of parts that are the caller's own, and of no further use.
join_and_discard <- function(parts, columns = 1) {
  force(parts) # Or an interrupt in their making would have on.exit() make them again.
  on.exit(do.call(discard, parts))
  join_values(parts, columns)
}

# With no labels, and always a new handle. A short run is a copy, which is worth discarding.
row_range <- function(x, run) {
  extents <- as.integer(c(run[2L], ncol(x)))
  with_attributes(view_values(x, extents, c(1, nrow(x)), run[1L]), dim = extents)
}

# Lazy, with no labels. The `columns` are counted from 0.
columns_at <- function(x, columns) {
  values <- gather_values(x, down_rows(columns * nrow(x) + 1, nrow(x)) + zero_based(nrow(x)))
  with_attributes(values, dim = c(nrow(x), length(columns)))
}

# Joins the values of compute(run) for each of the `runs`.
join_over <- function(runs, compute) {
  if (length(runs) == 1L) {
    return(compute(runs[[1L]]))
  }
  parts <- vector("list", length(runs))
  each_with_progress(seq_along(runs), function(i) parts[[i]] <<- stored(compute(runs[[i]])))
  stored(join_and_discard(parts))
}

# A function that collects once garbage may exceed `allowance` bytes. The pool alone would let it
# grow to a good part of the device, whatever the size of the problem.
garbage_watch <- function(allowance) {
  in_use <- function() .Call(ffi_current_device)$in_use
  after_minor <- after_full <- in_use()
  function() {
    if (in_use() - after_minor > allowance) {
      collect_garbage(full = FALSE)
      if (in_use() - after_full > 2 * allowance) {
        collect_garbage(full = TRUE)
        after_full <<- in_use()
      }
      after_minor <<- in_use()
    }
  }
}
