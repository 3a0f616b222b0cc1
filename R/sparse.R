# The sparse class: three gpuarrays as in a dgCMatrix, and the attributes "Dim" and "Dimnames".
# Users' files hold this form, so it must never change. Comparisons give logical values.

part_names <- c("i", "p", "x")

# The caller answers for the parts: no kernel checks them again.
new_sparse <- function(i, p, x, extents, labels = NULL) {
  parts <- list(i = with_attributes(i), p = with_attributes(p), x = with_attributes(x))
  .Call(ffi_vouch, unchecked_sparse(parts, extents, labels), parts)
}

unchecked_sparse <- function(parts, extents, labels) {
  attributes(parts) <- list(
    names = part_names,
    Dim = as.integer(extents),
    Dimnames = labels %||% list(NULL, NULL),
    class = "gpusparse"
  )
  parts
}

is_sparse <- function(x) .Call(ffi_is_sparse, x)

# list(i, p, x), valid and on the current device. The values may be lazy, or logical.
held_parts <- function(x) {
  if (!.Call(ffi_is_vouched, x, TRUE)) {
    parts <- lapply(formed_parts(x), with_attributes)
    check_indices(parts$i, parts$p, dim(x)[1L])
    .Call(ffi_vouch, x, parts)
  }
  list(i = .subset2(x, 1L), p = .subset2(x, 2L), x = .subset2(x, 3L))
}

# The same with values that are double or float32.
sparse_parts <- function(x) {
  parts <- held_parts(x)
  parts$x <- as_numbers(parts$x)
  parts
}

as_numbers <- function(values) if (is.double(values)) values else as.double(values)

with_values <- function(x, values, labels = dimnames(x)) {
  parts <- held_parts(x)
  new_sparse(parts$i, parts$p, values, dim(x), labels)
}

check_sparse <- function(is_valid, need) {
  if (!isTRUE(is_valid)) stop_kiln("argument", sprintf("Invalid sparse matrix: %s.", need))
}

# The parts, after the checks that read none of their values.
formed_parts <- function(x) {
  check_sparse(
    typeof(x) == "list" && identical(attr(x, "names"), part_names),
    "it must be a list of `i`, `p` and `x`"
  )
  parts <- .subset(x, part_names)
  types <- vapply(parts, function(part) if (is_operand(part)) typeof(part) else "", "")
  check_sparse(
    all(types[1:2] == "integer") && types[3L] %among% c("double", "logical"),
    "`i` and `p` must be integer, and `x` double or logical"
  )
  check_sparse(are_fitting_labels(dimnames(x), dim(x)), "its dimensions and their names must agree")
  check_sparse(length(parts$p) == dim(x)[2L] + 1, "`p` must have one value more than the columns")
  check_sparse(length(parts$i) == length(parts$x), "`i` and `x` must have the same length")
  parts
}

are_fitting_labels <- function(labels, extents) {
  is_shape <- is.integer(extents) && length(extents) == 2L && isTRUE(all(extents >= 0L))
  is_shape &&
    is.list(labels) &&
    length(labels) == 2L &&
    all(lengths(labels) == extents | lengths(labels) == 0L)
}

# Fused passes, which take no memory and read nothing outside their arrays.
check_indices <- function(i, p, rows) {
  count <- length(i)
  ends <- column_ends(p)
  starts <- column_starts(p)
  check_sparse(
    p[[1L]] == 0L && p[[length(p)]] == count && all(starts <= ends),
    "`p` must rise from 0 to the number of entries"
  )
  seen <- extremes(i)
  check_sparse(
    seen[1L] >= 0 && seen[2L] < rows && seen[3L] == 0,
    "`i` must hold row numbers from 0"
  )
  if (count > 1L) {
    falls <- sum(view_values(i, count - 1, 1, 1) <= view_values(i, count - 1, 1))
    at_starts <- starts < ends & gather_values(i, starts + 1) <= gather_values(i, starts)
    check_sparse(falls == sum(at_starts, na.rm = TRUE), "`i` must rise within each column")
  }
}

is_matrix_sparse <- function(x) isS4(x) && inherits(x, "sparseMatrix")

# gpu() of a sparse matrix of either package.
gpu_sparse <- function(x, type = NULL) {
  if (identical(type, "integer")) {
    stop_kiln("argument", "A sparse matrix cannot be of type \"integer\".")
  }
  if (is_sparse(x)) {
    return(with_values(x, gpu(held_parts(x)$x, type)))
  }
  if (!identical(class(x)[1L], "dgCMatrix")) {
    # Matrix's coercions trust their input.
    as_own_conditions(methods::validObject(x))
    for (class in c("CsparseMatrix", "generalMatrix", "dMatrix")) {
      x <- as_own_conditions(methods::as(x, class))
    }
  }
  result <- unchecked_sparse(list(x@i, x@p, gpu(x@x, type)), x@Dim, x@Dimnames)
  held_parts(result)
  result
}

host_sparse <- function(x) {
  if (!requireNamespace("Matrix", quietly = TRUE)) {
    stop_kiln("type", "host() of a sparse matrix needs the package Matrix.")
  }
  slots <- lapply(formed_parts(x), function(part) as.vector(host_vector(part)))
  class <- if (is.logical(slots$x)) "lgCMatrix" else "dgCMatrix"
  result <- methods::new(methods::getClass(class, where = asNamespace("Matrix")))
  slots <- c(slots, list(Dim = dim(x), Dimnames = dimnames(x)))
  for (name in names(slots)) {
    methods::slot(result, name, check = FALSE) <- slots[[name]]
  }
  # What is only on the host is checked there, so that a forked process needs no device.
  if (!.Call(ffi_is_vouched, x, FALSE)) {
    as_own_conditions(methods::validObject(result))
  }
  `attr<-`(result, "scaled:scale", host_whole(attr(x, "scaled:scale")))
}

dim.gpusparse <- function(x) attr(x, "Dim", exact = TRUE)

dimnames.gpusparse <- function(x) attr(x, "Dimnames")

`dimnames<-.gpusparse` <- function(x, value) {
  if (!is.null(value) && !(is.list(value) && length(value) == 2L)) {
    stop_kiln("shape", "'dimnames' must be NULL or a list of two.")
  }
  labels <- list(NULL, NULL)
  for (side in base::which(lengths(value) > 0L)) {
    if (length(value[[side]]) != dim(x)[side]) {
      text <- base_message("length of 'dimnames' [%d] not equal to array extent")
      stop_kiln("shape", sprintf(text, side))
    }
    labels[[side]] <- as.character(host_vector(value[[side]]))
  }
  names(labels) <- names(value)
  `attr<-`(x, "Dimnames", labels)
}

length.gpusparse <- function(x) {
  cells <- prod(dim(x))
  if (cells <= .Machine$integer.max) as.integer(cells) else cells
}

names.gpusparse <- function(x) NULL

describe_sparse <- function(x) {
  values <- held_parts(x)$x
  sprintf(
    "%s %s with %.0f entries on %s",
    if (is_float(values)) "float32" else typeof(values),
    describe_shape(x),
    length(values),
    describe_residence(residence(values))
  )
}

print.gpusparse <- function(x, ...) {
  cat(sprintf("<gpusparse: %s>\n", describe_sparse(x)))
  shown <- if (length(x) > shown_values) head(x, c(shown_rows, shown_columns)) else x
  if (length(x) > 0L) {
    cells <- host_vector(dense_matrix(shown))
    text <- format(cells, ...)
    text[cells %among% 0] <- "."
    colnames(text) <- colnames(text) %||% sprintf("[,%d]", seq_len(ncol(text)))
    print(text, quote = FALSE, right = TRUE)
  }
  if (length(shown) < length(x)) {
    cat(sprintf("... and %.0f more cells; host() fetches them all\n", length(x) - length(shown)))
  }
  invisible(x)
}

str.gpusparse <- function(object, ...) cat(sprintf(" gpusparse: %s\n", describe_sparse(object)))

all.equal.gpusparse <- function(target, current, ...) {
  Matrix::all.equal(host(target), host(current), ...)
}
