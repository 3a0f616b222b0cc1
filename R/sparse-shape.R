# Subscripts and joins of sparse matrices, and the way to a dense one.

dense_matrix <- function(x) {
  parts <- held_parts(x)
  zeros <- zeros_like(parts$x, length(x))
  values <- assign_values(zeros, entry_cells(parts, dim(x)[1L]), parts$x, may_repeat = FALSE)
  with_attributes(values, dim = dim(x), dimnames = dense_labels(dimnames(x)))
}

as.matrix.gpusparse <- function(x, ...) {
  caller <- parent.frame()
  if (!expects_plain(caller) || is_mapping(sys.function(sys.parent()))) {
    return(dense_matrix(x))
  }
  # apply(), dist() and the like begin with this call, which the user has not asked for.
  if (getNamespaceName(topenv(caller)) %among% c("base", "stats", "utils", "graphics")) {
    stop_dense("This function")
  }
  host_vector(dense_matrix(x))
}

`[.gpusparse` <- function(x, ..., drop = TRUE) {
  subscripts <- subscripts_of(...)
  held_parts(x)
  if (takes_all(subscripts)) {
    return(x)
  }
  if (!is_flag(drop)) {
    stop_kiln("argument", "`drop` must be TRUE or FALSE.")
  }
  if (length(subscripts) == 1L) {
    return(sparse_elements(x, subscripts[[1L]]))
  }
  if (length(subscripts) != 2L) {
    stop_kiln("subscript", base_message("incorrect number of dimensions"))
  }
  sides <- lapply(1:2, function(side) sparse_side(x, subscripts[[side]], side))
  labels <- dimnames(x)
  for (side in 1:2) {
    labels[side] <- list(if (sides[[side]]$count > 0) labels_at(labels[[side]], sides[[side]]))
  }
  if (drop && sides[[1L]]$count == 1 && sides[[2L]]$count == 1) {
    return(`names<-`(one_cell(x, sides), dropped_shape(c(1L, 1L), labels)$names))
  }
  result <- take_rows(take_columns(x, sides[[2L]]), sides[[1L]])
  if (drop && any(dim(result) == 1L)) {
    return(shaped(dense_matrix(result), dropped_shape(dim(result), labels)))
  }
  `attr<-`(result, "Dimnames", labels)
}

sparse_side <- function(x, i, side) {
  extent <- dim(x)[side]
  selection <- if (!is_sparse(i)) select_side(i, extent, dimnames(x)[[side]])
  if (is.null(selection) || !is_run(selection) && selection$greatest > extent) {
    # Base R words the error, given a matrix with no cells.
    empty <- base::matrix(0, extent, 0L, dimnames = list(dimnames(x)[[side]], NULL))
    as_own_conditions(empty[host_vector(i), ], "subscript")
    stop_kiln("subscript", base_message("subscript out of bounds"))
  }
  if (!is_run(selection) && !isFALSE(selection$has_na) && anyNA(selection$positions)) {
    stop_kiln("subscript", "A sparse matrix takes no NA among its row and column subscripts.")
  }
  check_extents(selection$count)
  selection
}

first_offset <- function(selection) as.integer(selection$first %||% selection$positions[[1L]]) - 1L

one_cell <- function(x, sides) {
  parts <- held_parts(x)
  found <- locate_cells(parts, first_offset(sides[[1L]]), first_offset(sides[[2L]]))[[1L]]
  if (found > 0L) parts$x[[found]] else vector(typeof(parts$x), 1L)
}

is_whole_side <- function(selection, extent) {
  is_run(selection) && selection$count == extent && selection$step == 1
}

# The matrix whose column j has sizes[j] of the entries, from offset firsts[j].
from_runs <- function(parts, firsts, sizes, rows, rows_skipped = 0L) {
  p <- starts_of(sizes)
  i <- take_runs(parts$i, firsts, p)
  i <- if (rows_skipped > 0L) stored(i - rows_skipped) else i
  new_sparse(i, p, take_runs(parts$x, firsts, p), c(rows, length(sizes)))
}

take_columns <- function(x, selection) {
  if (is_whole_side(selection, dim(x)[2L])) {
    return(x)
  }
  parts <- held_parts(x)
  columns <- positions_of(selection)
  sizes <- gather_values(column_sizes(parts$p), columns)
  from_runs(parts, gather_values(parts$p, columns), sizes, dim(x)[1L])
}

take_rows <- function(x, selection) {
  if (is_whole_side(selection, dim(x)[1L])) {
    return(x)
  }
  parts <- held_parts(x)
  count <- selection$count
  if (count <= 1 || is_run(selection) && selection$step == 1) {
    first <- if (count > 0) first_offset(selection) else 0L
    firsts <- entries_above(parts, first)
    return(from_runs(parts, firsts, entries_above(parts, first + count) - firsts, count, first))
  }
  rows <- as.integer(with_attributes(positions_of(selection)))
  if (!is.unsorted(rows, strictly = TRUE)) {
    return(keep_rows(x, rows))
  }
  distinct <- sort(unique(rows))
  flipped <- t(if (length(distinct) < dim(x)[1L]) keep_rows(x, distinct) else x)
  # One name for both, so that the first can be collected before the second is transposed.
  flipped <- take_columns(flipped, list_of(match(rows, distinct), length(distinct), FALSE, TRUE))
  t(flipped)
}

# For each column, the offset of its first entry that is not above a row.
entries_above <- function(parts, row) {
  columns <- as.integer(zero_based(length(parts$p) - 1))
  count_before(locate_cells(parts, recycle_values(as.integer(row), length(columns)), columns))
}

# `rows` rise, from 1.
keep_rows <- function(x, rows) {
  parts <- held_parts(x)
  places <- as.integer(zero_based(length(rows)))
  renumbered <- assign_values(recycle_values(-1L, dim(x)[1L]), rows, places, FALSE)
  kept <- which_values(gather_values(renumbered, parts$i + 1L) >= 0L)
  new_sparse(
    stored(gather_values(renumbered, gather_values(parts$i, kept) + 1L)),
    stored(starts_among(parts$p, kept)),
    stored(gather_values(parts$x, kept)),
    c(length(rows), dim(x)[2L])
  )
}

# x[i], as a dense vector.
sparse_elements <- function(x, i) {
  check_length(length(x))
  i <- if (is_matrix_sparse(i) && !inherits(i, "dMatrix")) gpu_sparse(i, "logical") else i
  if (is_sparse(i)) {
    if (!is.logical(held_parts(i)$x) || !identical(dim(i), dim(x))) {
      stop_kiln("subscript", "A sparse subscript must be logical, and have the matrix's shape.")
    }
    positions <- marked_cells(i, keeps_na = TRUE)
  } else {
    if (is.character(i) && !is_index_matrix(i, x)) {
      stop_kiln("subscript", "The cells of a sparse matrix have no names.")
    }
    selection <- if (!is.character(i)) select_elements(x, i)
    if (is.null(selection)) {
      # R does not write this sequence out.
      cells <- structure(seq_len(length(x)), dim = dim(x), dimnames = dense_labels(dimnames(x)))
      selection <- select_numbers(ask_base_for_positions("[", cells, list(i)), length(x))
    }
    positions <- with_attributes(positions_of(selection))
  }
  offsets <- floor(positions) - 1
  is_inside <- !is.na(offsets) & offsets < length(x)
  inside <- if (length(offsets) > 0L) select_values(is_inside, offsets, NA) else offsets
  parts <- held_parts(x)
  found <- locate_cells(parts, as.integer(inside %% dim(x)[1L]), as.integer(inside %/% dim(x)[1L]))
  values <- located_values(parts$x, found)
  shaped(if (length(values) > 0L) select_values(is_inside, values, NA) else values, NULL)
}

sparse_which <- function(x, arr.ind = FALSE, useNames = TRUE) {
  parts <- held_parts(x)
  if (!is.logical(parts$x)) {
    stop_kiln("type", base_message("argument to 'which' is not logical"))
  }
  if (!is_flag(arr.ind) || !is_flag(useNames)) {
    stop_kiln("argument", "`arr.ind` and `useNames` must be TRUE or FALSE.")
  }
  positions <- marked_cells(x)
  if (arr.ind) {
    return(cells_at(positions, dim(x), dense_labels(dimnames(x)), useNames))
  }
  if (is.integer(length(x))) as.integer(positions) else positions
}

# The positions of the TRUE cells, from 1.
marked_cells <- function(x, keeps_na = FALSE) {
  check_length(length(x))
  parts <- held_parts(x)
  gather_values(entry_cells(parts, dim(x)[1L]), which_values(parts$x, keeps_na))
}

head.gpusparse <- function(x, n = 6L, ...) as_own_conditions(utils::head.matrix(x, n, ...))
tail.gpusparse <- function(x, n = 6L, ...) as_own_conditions(utils::tail.matrix(x, n, ...))

sparse_diagonal <- function(x, given) {
  keeps_names <- c(given, names = TRUE)[["names"]]
  if (!all(names(given) == "names") || !is_flag(keeps_names)) {
    stop_kiln("argument", "For a sparse matrix, only `names` may be set, to TRUE or FALSE.")
  }
  parts <- held_parts(x)
  places <- as.integer(zero_based(min(dim(x))))
  labels <- lapply(dimnames(x), `[`, seq_along(places))
  labels <- if (keeps_names && length(places) > 0L && identical(labels[[1L]], labels[[2L]])) {
    labels[[1L]]
  }
  with_attributes(
    stored(located_values(parts$x, locate_cells(parts, places, places))),
    names = labels
  )
}

cbind.gpusparse <- function(..., deparse.level = 1) bind_sparse(list(...), 2L)
rbind.gpusparse <- function(..., deparse.level = 1) bind_sparse(list(...), 1L)

# `along` is the side that grows.
bind_sparse <- function(blocks, along) {
  blocks <- lapply(unname(blocks[!vapply(blocks, is.null, NA)]), as_sparse_operand)
  if (!all(vapply(blocks, is_sparse, NA))) {
    stop_dense("Joining dense values")
  }
  extents <- vapply(blocks, dim, integer(2L))
  if (any(extents[3L - along, ] != extents[3L - along, 1L])) {
    text <- sprintf(
      "number of %s of matrices must match (see arg %%d)",
      c("columns", "rows")[along]
    )
    unfit <- base::which.max(extents[3L - along, ] != extents[3L - along, 1L])
    stop_kiln("shape", sprintf(base_message(text), unfit))
  }
  size <- replace(extents[, 1L], along, sum(as.double(extents[along, ])))
  check_extents(size)
  labels <- list(NULL, NULL)
  of_side <- function(side) lapply(blocks, function(block) dimnames(block)[[side]])
  labels[3L - along] <- list(Find(length, of_side(3L - along)))
  if (any(lengths(of_side(along)) > 0L)) {
    labels[[along]] <- unlist(Map(`%||%`, of_side(along), lapply(extents[along, ], character)))
  }
  parts <- lapply(blocks, held_parts)
  sizes <- join_values(lapply(parts, function(block) column_sizes(block$p)))
  p <- starts_of(sizes)
  above <- cumsum(c(0L, extents[1L, -length(blocks)] * (along == 1L)))
  rows <- join_values(Map(function(block, skipped) block$i + skipped, parts, above))
  values <- join_values(lapply(parts, `[[`, "x"))
  if (along == 2L) {
    return(new_sparse(rows, p, values, size, labels))
  }
  # Each column of the result is a run from every block in turn.
  in_turn <- function(runs) view_values(runs, c(length(blocks), size[2L]), c(size[2L], 1))
  runs <- held_parts(from_runs(list(i = rows, x = values), in_turn(p), in_turn(sizes), size[1L]))
  new_sparse(runs$i, view_values(runs$p, size[2L] + 1, length(blocks)), runs$x, size, labels)
}

# Without a method, each of these would act on the list of three, or make a dense copy.
refused_generics <- list(
  base = c(
    "[<-",
    "[[",
    "[[<-",
    "dim<-",
    "names<-",
    "length<-",
    "levels<-",
    "anyDuplicated",
    "aperm",
    "as.array",
    "as.character",
    "as.complex",
    "as.data.frame",
    "as.double",
    "as.integer",
    "as.list",
    "as.logical",
    "as.raw",
    "as.vector",
    "c",
    "diff",
    "duplicated",
    "lengths",
    "mtfrm",
    "nchar",
    "rep",
    "rep.int",
    "rep_len",
    "rev",
    "rowsum",
    "sort",
    "split",
    "unique",
    "unlist",
    "xtfrm",
    "with",
    "toString",
    "format"
  ),
  stats = c("median", "quantile", "na.omit", "weighted.mean")
)

refusal <- function(name) {
  force(name)
  function(...) {
    text <- "`%s` has no method for a sparse gpuarray.\nCall as.matrix() first, or host()."
    stop_kiln("dense", sprintf(text, name))
  }
}

register_sparse_methods <- function() {
  for (name in binary_operators) {
    registerS3method(name, "gpusparse", direct_methods[[name]], envir = baseenv())
  }
  for (package in names(refused_generics)) {
    for (name in refused_generics[[package]]) {
      registerS3method(name, "gpusparse", refusal(name), envir = asNamespace(package))
    }
  }
}
