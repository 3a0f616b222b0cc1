# The operators, the Math group and the predicates.

# A lazy result with the length and attributes of `like`, or NULL where base R must answer.
# Warnings name `call`; with none there are none.
apply_op <- function(name, ..., like = NULL, keeps_all = TRUE, call = NULL) {
  .Call(ffi_apply, name, list(...), like, keeps_all, call)
}

# This method and Math's call no closure on their usual path: each would cost a third as much again.
Ops.gpuarray <- function(e1, e2) {
  if (missing(e2)) {
    return(unary_operator(.Generic, e1))
  }
  result <- .Call(ffi_operator, .Generic, e1, e2, TRUE)
  if (is.null(result)) unusual_operator(.Generic, e1, e2, sys.call()) else result
}

unary_operator <- function(name, x) {
  # An operator keeps every attribute only if it keeps the type.
  keeps_all <- is.logical(x) == (name == "!")
  # Base R's `!` gives a one-dimensional array of numbers names as well as dimnames.
  is_odd <- name == "!" && !keeps_all && length(dimnames(x)) == 1L
  result <- if (!is_odd) apply_op(name, x, like = x, keeps_all = keeps_all)
  result %||% on_host(name, list(x))
}

unusual_operator <- function(name, x, y, call) {
  is_arithmetic <- name %in% c("+", "-", "*", "/", "^", "%%", "%/%")
  if (is_arithmetic && (is.factor(x) || is.factor(y))) {
    stop_kiln("type", sprintf("`%s` is not meaningful for a factor.", name))
  }
  if (!is_operand(x) || !is_operand(y) || length(x) == 0L || length(y) == 0L) {
    return(on_host(name, list(x, y)))
  }
  if (is.array(x) && is.array(y)) {
    stop_shape("non-conformable arrays", x, y)
  }
  if (!is_arithmetic || min(length(x), length(y)) > 1L) {
    stop_shape("dims do not match the length of object", x, y)
  }
  # Whether recycling an array of one element warns, and keeps names, depends on R's version.
  stand_in <- function(operand) if (is.array(operand)) matrix(1) else c(a = 1, b = 1)
  example <- on_host(name, list(stand_in(x), stand_in(y)), stays = FALSE)
  without_dim <- function(operand) if (is.array(operand)) with_attributes(operand) else operand
  result <- .Call(ffi_operator, name, without_dim(x), without_dim(y), call)
  if (is.null(names(example))) names(result) <- NULL
  result
}

# From R 4.3, this settles a tie with the methods of a Date, a data frame or the like. The other
# class's method then runs on the host.
chooseOpsMethod.gpuarray <- function(x, y, mx, my, cl, reverse) TRUE

Math.gpuarray <- function(x, ...) {
  result <- if (...length() == 0L) .Call(ffi_apply, .Generic, list(x), x, TRUE, TRUE)
  if (is.null(result)) on_host(.Generic, list(x, ...)) else result
}

# R's functions of several numbers give the result the attributes of the first longest one.
longest <- function(...) {
  operands <- list(...)
  operands[[which.max(vapply(operands, length, 0))]]
}

log.gpuarray <- function(x, base) {
  if (missing(base)) {
    return(.Call(ffi_apply, "log", list(x), x, TRUE, TRUE) %||% on_host("log", list(x)))
  }
  apply_op("log", x, base, like = longest(x, base), call = sys.call()) %||%
    on_host("log", list(x, base))
}

round.gpuarray <- function(x, digits = 0, ...) {
  if (missing(digits)) round_with("round", x, ...) else round_with("round", x, digits, ...)
}

signif.gpuarray <- function(x, digits = 6) round_with("signif", x, digits)

round_with <- function(name, x, ...) {
  apply_op(name, x, ..., like = longest(x, ...)) %||% on_host(name, list(x, ...))
}

predicate_method <- function(name) {
  specialise(name = name, function(x) {
    .Call(ffi_apply, name, list(x), x, FALSE, NULL) %||% on_host(name, list(x))
  })
}

is.na.gpuarray <- predicate_method("is.na")
is.nan.gpuarray <- predicate_method("is.nan")
is.finite.gpuarray <- predicate_method("is.finite")
is.infinite.gpuarray <- predicate_method("is.infinite")
