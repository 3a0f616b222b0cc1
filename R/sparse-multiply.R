# %*%, crossprod() and tcrossprod() with a sparse operand. As in Matrix, a cell that is not stored
# takes no part, so it makes no NA of an NA or an infinity in the other operand.

sparse_product <- function(name, x, y) {
  is_self_product <- is.null(y) && name != "%*%"
  operands <- list(x, if (is_self_product) x else y)
  is_diagonal <- vapply(operands, function(z) isS4(z) && inherits(z, "diagonalMatrix"), NA)
  operands <- lapply(operands, as_sparse_operand)
  are_sparse <- vapply(operands, is_sparse, NA)
  lapply(operands[!are_sparse], check_sparse_operand, name)
  transposed <- c(name == "crossprod", name == "tcrossprod")
  operands <- as_product_matrices(operands, transposed)
  x <- operands[[1L]]
  y <- operands[[2L]]
  if (dim(x)[2L - transposed[1L]] != dim(y)[1L + transposed[2L]]) {
    stop_shape("non-conformable arguments", x, y)
  }
  sides <- c(1L + transposed[1L], 2L - transposed[2L])
  extents <- c(dim(x)[sides[1L]], dim(y)[sides[2L]])
  labels <- c(dimnames(x)[sides[1L]] %||% list(NULL), dimnames(y)[sides[2L]] %||% list(NULL))
  turned <- function(k, turns = transposed[k]) if (turns) t(operands[[k]]) else operands[[k]]
  if (!all(are_sparse)) {
    check_extents(extents)
    result <- if (are_sparse[1L]) {
      sparse_times_dense(x, turned(2L), transposed[1L])
    } else {
      t(sparse_times_dense(y, turned(1L, !transposed[1L]), !transposed[2L]))
    }
    return(with_attributes(result, dim = extents, dimnames = dense_labels(labels)))
  }
  result <- if (any(is_diagonal)) {
    side <- base::which(is_diagonal)
    factors <- sparse_diagonal(operands[[side]], list(names = FALSE))
    combine_along(turned(3L - side), side, factors, `*`)
  } else {
    sparse_times_sparse(turned(1L), turned(2L))
  }
  `attr<-`(result, "Dimnames", labels)
}

# A vector lies along the inner side if it fits there, and else along the outer.
as_product_matrices <- function(operands, transposed) {
  inner <- c(2L - transposed[1L], 1L + transposed[2L])
  for (k in base::which(lengths(lapply(operands, dim)) != 2L)) {
    count <- length(operands[[k]])
    check_extents(count)
    side <- if (count == dim(operands[[3L - k]])[inner[3L - k]]) inner[k] else 3L - inner[k]
    operands[[k]] <- with_attributes(operands[[k]], dim = replace(c(1L, 1L), side, count))
  }
  lapply(operands, function(x) if (is_sparse(x)) x else gpu(x))
}

sparse_times_sparse <- function(x, y, by_sorting = NULL, most_terms = 2^25) {
  extents <- c(dim(x)[1L], dim(y)[2L])
  x <- sparse_parts(x)
  y <- sparse_parts(y)
  float <- sole_precision(list(x$x, y$x))
  x$x <- widened(x$x)
  y$x <- widened(y$x)
  # How many terms each entry of y gives.
  sizes <- stored(gather_values(column_sizes(x$p), y$i + 1L))
  terms <- sum(as.double(sizes))
  parts <- if (terms == 0) {
    list(i = integer(), p = recycle_values(0L, extents[2L] + 1), x = numeric())
  } else if (by_sorting %||% prefers_sorting(y, terms, extents[1L])) {
    product_by_sorting(x, y, sizes, extents[1L], most_terms)
  } else {
    p <- starts_of(on_columns("count", x, extents[2L], y, height = extents[1L]))
    found <- on_columns("fill", x, last_start(p), y, p, extents[1L])
    list(i = found[[2L]], p = p, x = found[[1L]])
  }
  new_sparse(parts$i, parts$p, in_precision_of(with_attributes(parts$x), float), extents)
}

# Whether sorting all terms costs less than building each column in a dense one. On a GPU, a block
# takes a step for each entry of its column of y, and 32 more, in each band of 4,096 rows. A step
# costs as much as sorting two terms, or a thousand if other blocks do not hide it.
prefers_sorting <- function(y, terms, rows) {
  if (is_on_cpu()) {
    return(rows > 32 * terms + 2^16)
  }
  steps <- ceiling(rows / 4096) * (column_sizes(y$p) + 32)
  max(2 * sum(steps), 1000 * max(steps)) > terms + 2^22
}

# Takes panels of the columns of y. Each has fewer than `most_terms` terms beside its first
# column's, which are at most the entries of x.
product_by_sorting <- function(x, y, sizes, rows, most_terms) {
  terms <- sum_runs(sizes, y$p)
  # A panel's cells are numbered in doubles.
  panels <- ceiling(cumsum(terms) / most_terms) + zero_based(length(terms)) %/% 2^21
  bounds <- c(host_vector(which_values(starts_run(panels))), length(terms) + 1) - 1
  pieces <- vector("list", length(bounds) - 1L)
  count <- 0
  for (k in seq_along(pieces)) {
    p <- view_values(y$p, bounds[k + 1L] - bounds[k] + 1, 1, bounds[k])
    first <- p[[1L]]
    slice <- function(values) view_values(values, last_start(p) - first, 1, first)
    panel <- list(i = slice(y$i), p = p - first, x = slice(y$x))
    pieces[[k]] <- sorted_panel(x, panel, slice(sizes), as.double(rows))
    count <- count + length(pieces[[k]]$i)
    check_entries(count)
  }
  joined <- function(name) join_parts(lapply(pieces, `[[`, name))
  list(i = joined("i"), p = starts_of(joined("sizes")), x = joined("x"))
}

sorted_panel <- function(x, y, sizes, rows) {
  runs <- starts_of(sizes)
  firsts <- gather_values(x$p, y$i + 1L)
  columns <- spread_values(entry_columns(y$p), runs)
  cells <- stored(columns * rows + take_runs(x$i, firsts, runs))
  arrangement <- order_lanes(cells, 1)
  cells <- stored(gather_values(cells, arrangement))
  heads <- which_values(starts_run(cells))
  terms <- gather_values(take_runs(x$x, firsts, runs) * spread_values(y$x, runs), arrangement)
  list(
    i = stored(as.integer(gather_values(cells, heads) %% rows)),
    sizes = stored(column_sizes(starts_among(gather_values(runs, y$p + 1), heads))),
    x = sum_runs(terms, join_values(list(heads - 1L, length(cells))))
  )
}
