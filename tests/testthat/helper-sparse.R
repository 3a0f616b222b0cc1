# Sparse matrices, with Matrix as the oracle.

# Small whole numbers, so that sums are exact in any order.
whole_sparse <- function(rows, columns, entries = 0.3 * rows * columns, labelled = FALSE) {
  cells <- sample.int(as.double(rows) * columns, entries) - 1
  labels <- list(
    sprintf("r%d", seq_len(rows * labelled)),
    sprintf("c%d", seq_len(columns * labelled))
  )
  Matrix::sparseMatrix(
    cells %% rows + 1,
    cells %/% rows + 1,
    x = sample(c(-4:-1, 1:9), length(cells), TRUE) + 0,
    dims = c(rows, columns),
    dimnames = if (labelled) labels else list(NULL, NULL)
  )
}

# Each shape takes its own path through the tiles of 4,096 entries, or through none.
sparse_shapes <- function() {
  uneven <- whole_sparse(13000L, 6L, 40L)
  uneven[, 3L] <- 2
  odd <- whole_sparse(40L, 12L, 300L)
  odd@x[c(1L, 30L, 31L, 100L, 200L, 201L, 290L)] <- c(NA, Inf, -Inf, 0, Inf, 0, NA)
  shapes <- list(
    labelled = whole_sparse(12L, 8L, labelled = TRUE),
    uneven = uneven,
    odd = odd,
    blank = whole_sparse(4L, 5L, 0L),
    single = whole_sparse(1L, 1L, 1L),
    row = whole_sparse(1L, 9000L, 5000L),
    no_rows = whole_sparse(0L, 3L),
    no_columns = whole_sparse(3L, 0L)
  )
  if (is_quick()) shapes[1:2] else shapes
}

# The same value whichever class of Matrix holds it, and whichever zeros that stores.
comparable <- function(x) {
  if (!isS4(x)) {
    return(x)
  }
  methods::validObject(x)
  labels <- lapply(unname(dimnames(x)), function(side) if (length(side) > 0L) side)
  if (methods::is(x, "denseMatrix")) {
    return(base::matrix(as.vector(x), nrow(x), ncol(x), dimnames = dense_labels(labels)))
  }
  x <- methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix")
  type <- if (methods::is(x, "dMatrix")) "double" else "logical"
  x <- Matrix::drop0(methods::as(x, "dMatrix"))
  list(type, dim(x), labels, x@i, x@p, replace(x@x, is.na(x@x), NA))
}

# Each call gives what Matrix gives, and downloads no more than a few values. `x` and `y` go to the
# device; the other values stay as they are.
expect_like_matrix <- function(calls, values, label = "") {
  arrays <- values
  moved <- intersect(names(values), c("x", "y"))
  arrays[moved] <- lapply(values[moved], gpu)
  problems <- lapply(calls, function(call) {
    want <- comparable(suppressMessages(eval(call, values, asNamespace("Matrix"))))
    events <- events_of("download", got <- tryCatch(gpu_sync(eval(call, arrays)), error = identity))
    problem <- if (inherits(got, "error")) {
      conditionMessage(got)
    } else if (any(events$bytes > 256)) {
      "left the device"
    } else {
      difference(comparable(host(got)), want, either_missing = TRUE)
    }
    if (!is.null(problem)) paste0(label, " ", deparse1(call), ": ", problem)
  })
  testthat::expect(
    length(calls) > 0L && is.null(unlist(problems)),
    paste(unlist(problems), collapse = "\n")
  )
}
