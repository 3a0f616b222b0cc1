# %*%, crossprod() and tcrossprod().

matrix_product <- function(name, x, y) {
  if (is_sparse(x) || is_sparse(y)) {
    return(sparse_product(name, x, y))
  }
  is_self_product <- is.null(y) && name != "%*%"
  if (is_self_product) {
    y <- x
  }
  transposed <- c(name == "crossprod", name == "tcrossprod")
  extents <- if (is_number(x) && is_number(y)) product_extents(name, x, y, is_self_product)
  # Base R takes labels from a one-dimensional array too, but only in an outer product.
  if (is.null(extents) || extents[3L] == 1 && (has_odd_labels(x) || has_odd_labels(y))) {
    return(other_product(name, x, if (!is_self_product) y))
  }
  check_product_size(extents)
  labels <- c(side_labels(x, 1L + transposed[1L]), side_labels(y, 2L - transposed[2L]))
  result <- if (is.complex(x) || is.complex(y)) {
    complex_matrix_product(x, y, extents, transposed, is_self_product)
  } else {
    .Call(ffi_product, x, y, extents, transposed)
  }
  with_attributes(result, dim = extents[1:2], dimnames = dense_labels(labels))
}

check_product_size <- function(extents) {
  if (any(extents[1:2] > .Machine$integer.max) || prod(extents[1:2]) > 2^52) {
    stop_kiln(
      "size",
      sprintf(
        "The product would be %.0f x %.0f, which is more than an R matrix can hold.",
        extents[1L],
        extents[2L]
      )
    )
  }
}

# Dimnames as a dense matrix has them.
dense_labels <- function(labels) if (any(lengths(labels) > 0L)) labels

has_odd_labels <- function(x) !is.matrix(x) && !is.null(dimnames(x))

side_labels <- function(x, side) if (is.matrix(x)) dimnames(x)[side] %||% list(NULL) else list(NULL)

# The other operand may be an S4 matrix, whose methods base R's functions do not all reach.
other_product <- function(name, x, y) {
  generic <- if (isS4(x) || isS4(y)) getGeneric(name, mustFind = FALSE)
  from <- if (is.null(generic) || name == "%*%") {
    baseenv()
  } else {
    list2env(structure(list(generic), names = name))
  }
  on_host(name, list(x, y), from = from)
}

# To a product, any array but a matrix is a vector.
operand_extents <- function(x) if (is.matrix(x)) dim(x) else length(x)

# c(rows, columns, inner extent) of the product.
product_extents <- function(name, x, y, is_self_product) {
  left <- operand_extents(x)
  right <- operand_extents(y)
  if (name == "crossprod") {
    left <- rev(left)
  }
  if (name == "tcrossprod") {
    right <- rev(right)
  }
  if (
    length(left) == 2L && left[2L] == right[1L] && (length(right) == 2L || name != "tcrossprod")
  ) {
    return(as.double(c(left[1L], c(right, 1L)[2L], right[1L])))
  }
  extents <- if (length(left) + length(right) < 4L) {
    ask_base_for_extents(name, x, y, is_self_product)
  }
  extents %||% stop_shape("non-conformable arguments", x, y)
}

# Whether a vector counts as a row or as a column depends on the function, the other operand and
# R's version. So base R multiplies tiny operands whose extents are equal just where these are.
ask_base_for_extents <- function(name, x, y, is_self_product) {
  shapes <- list(operand_extents(x), operand_extents(y))
  sizes <- unique(c(0, 1, unlist(shapes)))
  tiny <- lapply(shapes, function(shape) {
    shape <- base::match(shape, sizes) - 1L
    if (length(shape) == 2L) base::matrix(0, shape[1L], shape[2L]) else numeric(shape)
  })
  if (is_self_product) {
    tiny[2L] <- list(NULL)
  }
  found <- tryCatch(dim(get(name, baseenv())(tiny[[1L]], tiny[[2L]])), error = function(e) NULL)
  if (is.null(found)) {
    return(NULL)
  }
  extents <- sizes[found + 1L]
  c(extents, if (extents[1L] > 0) length(x) / extents[1L] else 0)
}

# %*% dispatches on S3 classes from R 4.3, and the other two from R 4.4. Before that they are
# exported: see NAMESPACE and generics.R.
matrixOps.gpuarray <- function(x, y = NULL, ...) matrix_product(.Generic, x, y)

if (getRversion() < "4.3.0") {
  `%*%` <- mask(
    "%*%",
    "base",
    quote(...length() == 2L && (any_gpu(...) || is_sparse(..1) || is_sparse(..2))),
    quote(product_by_position())
  )
  product_by_position <- function(...) matrix_product("%*%", ..1, ..2)
}
