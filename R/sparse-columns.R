# The primitives on compressed columns. They check nothing: `p` rises from 0, and every index lies
# inside its array. Rows, columns and offsets are integers from 0.

column_ops <- c(spread = 0L, take = 1L, locate = 2L, sum = 3L, sum_rows = 4L, count = 5L, fill = 6L)

# core/column_tasks.h describes each.
on_columns <- function(op, x, count, y = NULL, indices = NULL, height = 0L, na.rm = FALSE) {
  arrays <- list(x$i, x$p, x$x, y$i, y$p, y$x, indices)
  found <- .Call(ffi_columns, column_ops[[op]], arrays, count, height, na.rm)
  if (op == "fill") found else with_attributes(found[[1L]])
}

column_starts <- function(p) view_values(p, length(p) - 1, 1)
column_ends <- function(p) view_values(p, length(p) - 1, 1, 1)
column_sizes <- function(p) column_ends(p) - column_starts(p)

last_start <- function(p) .Call(ffi_element, p, length(p) - 1)

check_entries <- function(count) {
  if (count > .Machine$integer.max) {
    text <- "The result would have %.0f entries, but a sparse matrix holds at most 2^31 - 1."
    stop_kiln("size", sprintf(text, count))
  }
}

# The `p` of columns of these sizes.
starts_of <- function(sizes) {
  p <- cumsum(join_values(list(0, widened(sizes))))
  check_entries(last_start(p))
  as.integer(p)
}

# For each entry, its column's value.
spread_values <- function(values, p) on_columns("spread", list(p = p, x = values), last_start(p))

entry_columns <- function(p) spread_values(as.integer(zero_based(length(p) - 1)), p)

# Column j of the result is the run of `values` from offset firsts[j].
take_runs <- function(values, firsts, p) {
  on_columns("take", list(p = p, x = values), last_start(p), indices = firsts)
}

# Each cell's entry, from 1; or if it has none, minus the number of entries before it.
locate_cells <- function(parts, rows, columns) {
  on_columns("locate", parts[c("i", "p")], length(rows), list(i = rows), columns)
}

count_before <- function(found) abs(found) - (found > 0L)

# Lazy values for what locate_cells() found.
located_values <- function(values, found) {
  if (length(found) == 0L) {
    return(view_values(values, 0, 1))
  }
  select_values(found > 0L, gather_values(values, found), FALSE)
}

sum_runs <- function(values, p, na.rm = FALSE) {
  on_columns("sum", list(p = p, x = values), length(p) - 1, na.rm = na.rm)
}

# The `p` that is left of the entries at these rising positions, from 1.
starts_among <- function(p, positions) {
  # Taken as the rows of one column, they can be searched.
  whole <- list(i = positions, p = c(0L, length(positions)))
  abs(locate_cells(whole, p, recycle_values(0L, length(p))))
}

have_same_cells <- function(x, y) length(x$i) == length(y$i) && all(x$p == y$p) && all(x$i == y$i)

# The cells that both store, and each one's values there: list(i, p, left, right).
shared_entries <- function(x, y) {
  if (have_same_cells(x, y)) {
    return(list(i = x$i, p = x$p, left = x$x, right = y$x))
  }
  found <- locate_cells(y, x$i, entry_columns(x$p))
  kept <- which_values(found > 0L)
  list(
    i = stored(gather_values(x$i, kept)),
    p = stored(starts_among(x$p, kept)),
    left = stored(gather_values(x$x, kept)),
    right = stored(gather_values(y$x, gather_values(found, kept)))
  )
}

# Likewise for the cells that either stores.
unite_entries <- function(x, y) {
  if (have_same_cells(x, y)) {
    return(list(i = x$i, p = x$p, left = x$x, right = y$x))
  }
  found <- locate_cells(y, x$i, entry_columns(x$p))
  extra <- which_values(found <= 0L)
  count <- as.double(length(y$i)) + length(extra)
  check_entries(count)
  extra_places <- as.integer(one_based(length(extra)) - gather_values(found, extra))
  y_places <- which_values(assign_values(recycle_values(TRUE, count), extra_places, FALSE))
  x_places <- assign_values(gather_values(y_places, found), extra, extra_places, FALSE)
  placed <- function(values, places) {
    assign_values(zeros_like(values, count), places, values, may_repeat = FALSE)
  }
  list(
    i = assign_values(placed(y$i, y_places), x_places, x$i, may_repeat = FALSE),
    p = y$p + starts_among(x$p, extra),
    left = placed(x$x, x_places),
    right = placed(y$x, y_places)
  )
}

zeros_like <- function(values, count) {
  in_precision_of(recycle_values(vector(typeof(values), 1L), count), values)
}

# Each entry's position in the dense matrix, from 1.
entry_cells <- function(parts, rows) entry_columns(parts$p) * as.double(rows) + parts$i + 1
