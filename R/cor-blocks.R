# Work on pairs of columns, in parts that bound its memory and let it be interrupted.

# A new lazy vector: a run of the `rows` of `x`, in a run of its columns.
cells_in <- function(x, rows, down, across = c(0, ncol(x))) {
  height <- as.double(nrow(x))
  if (is.null(rows)) {
    return(view_values(x, c(down[2L], across[2L]), c(1, height), down[1L] + across[1L] * height))
  }
  starts <- (zero_based(across[2L]) + across[1L]) * height
  gather_values(x, down_rows(starts, down[2L]) + view_values(rows, down[2L], 1, down[1L]))
}

# Columns that are read in runs of rows, and never copied whole: list(extents, rows_at, stored).
# Only if it is `stored` can a product read the matrix where it lies. NULL for NULL.
sample_of <- function(x, rows = NULL) {
  if (is.null(x)) {
    return(NULL)
  }
  list(
    extents = c(if (is.null(rows)) nrow(x) else length(rows), ncol(x)),
    rows_at = function(run) with_attributes(cells_in(x, rows, run), dim = c(run[2L], ncol(x))),
    stored = if (is.null(rows) && is.double(x)) x
  )
}

all_rows <- function(sample) sample$rows_at(c(0, sample$extents[1L]))

transformed <- function(sample, change) {
  list(extents = sample$extents, rows_at = function(run) change(sample$rows_at(run)))
}

# Few and large, as each costs a pass over the result.
row_blocks <- function(extents) {
  aligned_runs(extents[1L], values_per_block(6 * prod(extents)) / extents[2L])
}

# Adds up crossprod() of the one or two new double matrices in operands(block), in one array. Of a
# symmetric sum only the upper triangle counts. A caller with a progress bar of its own gives
# another `report`.
sum_of_products <- function(blocks, operands, report = bar$reach) {
  bar <- progress_bar(length(blocks))
  on.exit(bar$close())
  total <- NULL
  for (i in seq_along(blocks)) {
    both <- operands(blocks[[i]])
    total <- column_products(both[[1L]], if (length(both) > 1L) both[[2L]], total)
    do.call(discard, both)
    # A block that is a small part of its source leaves a copy behind.
    if (i == 1L) {
      tidy <- garbage_watch(max(8 * length(both[[1L]]), 2^24))
    } else {
      tidy()
    }
    # Reporting waits for the device, which is then idle until the next block is ready.
    if (i %% 4L == 0L) report(i)
  }
  total
}

column_products <- function(x, y, total = NULL) {
  with_attributes(.Call(ffi_add_products, list(total, x, y), nrow(x)))
}

# As in core/comoment_tasks.h.
comoment_ops <- c(finish = 0L, pearson = 1L, spearman = 2L, kendall = 3L)
row_rules <- c(common = 0L, complete = 1L, all = 2L)
comoment_tile <- 16L
doubt_mark <- -Inf

# A side has a `count` of columns, and those arrays of kiln_variables that the `op` reads.
comoment_job <- function(op, left, right, rows, is_cor, rule = "common") {
  arrays <- function(side) {
    if (!is.null(side)) list(side[["values"]], side$centres, side$factors, side$flaws)
  }
  list(
    left = arrays(left),
    right = arrays(right),
    codes = c(comoment_ops[[op]], row_rules[[rule]], is_cor),
    extents = c(rows, left$count, (right %||% left)$count)
  )
}

# list(result, findings), with a `run` of the columns of `result` filled in. That is given up, or is
# NULL for a new array.
run_comoments <- function(
  job,
  result,
  run = c(0, job$extents[3L]),
  has_unit_diagonal = FALSE,
  divisor = 1
) {
  codes <- c(job$codes, has_unit_diagonal)
  extents <- as.integer(c(job$extents, run[1L], sum(run)))
  found <- .Call(ffi_comoments, result, job$left, job$right, codes, extents, divisor)
  list(result = with_attributes(found[[1L]]), findings = found[[2L]])
}

# How many rows, over all its pairs, Pearson's sums take in a fraction of a second.
pair_rows_between_interrupts <- function() if (is_on_cpu()) 2^31 else 2^38

# list(result, has_flat, has_doubt) for all pairs, in runs of a multiple of `width` columns. A row
# of a pair has this `cost`, beside Pearson's.
compare_pairs <- function(job, width, cost) {
  extents <- as.double(job$extents)
  most <- pair_rows_between_interrupts() / (cost * (extents[1L] + 256) * extents[2L])
  result <- NULL
  flags <- c(FALSE, FALSE)
  each_with_progress(aligned_runs(extents[3L], most, width), function(run) {
    found <- run_comoments(job, result, run)
    result <<- found$result
    flags <<- flags |
      c(.Call(ffi_element, found$findings, 0), .Call(ffi_element, found$findings, 1))
  })
  list(result = result, has_flat = flags[1L], has_doubt = flags[2L])
}

# Calls redo(cells) for the doubts in `result`, counted from 0, in batches of at `most` so many.
# `select` may leave some out.
each_doubt <- function(result, budget, most, redo, select = identity) {
  tidy <- garbage_watch(max(16 * budget, 2^24))
  runs <- even_runs(length(result), budget)
  bar <- progress_bar(length(runs) + 1)
  on.exit(bar$close())
  for (i in seq_along(runs)) {
    part <- view_values(result, runs[[i]][2L], 1, runs[[i]][1L])
    is_doubt <- part == doubt_mark
    found <- which_values(is_doubt)
    discard(part, is_doubt)
    cells <- if (length(found) > 0L) select(found + (runs[[i]][1L] - 1))
    for (batch in if (length(cells) > 0L) even_runs(length(cells), most)) {
      redo(view_values(cells, batch[2L], 1, batch[1L]))
      tidy()
      bar$reach(i + sum(batch) / length(cells))
    }
  }
}

# Over the common rows of each pair. `x` and `y` are from whole_ranks().
compare_ranks <- function(method, x, y, is_cor) {
  side_of <- function(ranks) if (!is.null(ranks)) list(count = ncol(ranks), values = ranks)
  compare_pairs(comoment_job(method, side_of(x), side_of(y), nrow(x), is_cor), 1, 64)
}
