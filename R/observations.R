# Matrices of observations that are worked through in blocks, and never transformed whole.

# A real matrix on the device, with only its columns' names. A vector is one column.
observation_matrix <- function(x, name) {
  if (is_sparse(x) || is_matrix_sparse(x)) {
    stop_dense("This function")
  }
  if (is.data.frame(x)) {
    x <- data_frame_matrix(x)
  }
  if (!can_store(x) || is.complex(x)) {
    text <- "`%s` must be logical, integer or double, not %s."
    stop_kiln("type", sprintf(text, name, describe_type(x)))
  }
  if (length(dim(x)) > 2L || length(x) == 0L) {
    text <- "`%s` must be a matrix with rows and columns. Its shape is %s."
    stop_kiln("shape", sprintf(text, name, describe_shape(x)))
  }
  extents <- unname(c(NROW(x), NCOL(x)))
  check_extents(extents)
  labels <- if (is.matrix(x)) dense_labels(list(NULL, dimnames(x)[[2L]]))
  with_attributes(gpu(x), dim = extents, dimnames = labels)
}

# The triangle of a QR decomposition of a finite, tall matrix with these `extents`, whose rows come
# from `rows_at(run)`. Each column keeps its own digits, whatever the sizes of the others.
triangle_by_panels <- function(rows_at, extents, budget = values_per_block(4 * prod(extents))) {
  order <- extents[2L]
  runs <- aligned_runs(extents[1L], max(budget / order, 4 * order))
  bar <- progress_bar(length(runs))
  on.exit(bar$close())
  tidy <- garbage_watch(4 * budget)
  r <- NULL
  for (i in seq_along(runs)) {
    panel <- join_values(c(if (i > 1L) list(r), list(rows_at(runs[[i]]))), order)
    panel <- with_attributes(panel, dim = c(length(panel) / order, order))
    found <- if (repays_cholesky(panel)) cholesky_basis(panel, skips_top = FALSE)
    found <- found %||% factor_by_reflectors(panel, 0) %||% stop_not_finite_input()
    r <- stored(found[["r"]] %||% r_rows(found$qr, order))
    discard(panel, found$basis, found$qr)
    tidy()
    bar$reach(i)
  }
  r
}
