# The operators, the Math group and the predicates.

# A lazy result with the length and attributes of `like`, or NULL where base R must answer.
# Warnings name `call`; with none there are none.
apply_op <- function(name, ..., like = NULL, keeps_all = TRUE, call = NULL) {
  .Call(ffi_apply, name, list(...), like, keeps_all, call)
}

arithmetic_operators <- c("+", "-", "*", "/", "^", "%%", "%/%")
binary_operators <- c(arithmetic_operators, "==", "!=", "<", "<=", ">", ">=", "&", "|")
math_functions <- c(
  "abs",
  "sign",
  "sqrt",
  "floor",
  "ceiling",
  "exp",
  "expm1",
  "log2",
  "log10",
  "log1p",
  "cos",
  "sin",
  "tan",
  "cospi",
  "sinpi",
  "tanpi",
  "acos",
  "asin",
  "atan",
  "cosh",
  "sinh",
  "tanh",
  "acosh",
  "asinh",
  "atanh",
  "lgamma",
  "digamma",
  "trigamma"
)

no_operand <- structure(list(), class = "no_operand")

# In a loop over small arrays, dispatch is most of the time. So each of these has a method of its
# own that is one .Call, and .onLoad() registers it for the leading classes, where R looks first.
direct_methods <- c(
  sapply(binary_operators, function(name) {
    specialise(name = name, function(e1, e2 = no_operand) .Call(ffi_operator, name, e1, e2))
  }),
  sapply(math_functions, function(name) {
    specialise(name = name, function(x) .Call(ffi_math, name, x, substitute(x)))
  })
)

register_direct_methods <- function() {
  # .Call() has less to check in a bare address.
  for (entry in c("ffi_operator", "ffi_math")) {
    assign(entry, get(entry)$address, topenv())
  }
  for (name in names(direct_methods)) {
    for (class in c(names(leading_classes), "gpuarray")) {
      registerS3method(name, class, direct_methods[[name]], envir = baseenv())
    }
  }
}

# C code calls this and the next with list(name, x, y).
unusual_math <- function(operation) on_host(operation[[1L]], operation[2L])

unusual_operator <- function(operation) {
  name <- operation[[1L]]
  x <- operation[[2L]]
  y <- operation[[3L]]
  if (is_sparse(x) || is_sparse(y)) {
    return(sparse_operator(name, x, y))
  }
  if (inherits(y, "no_operand")) {
    return(unary_operator(name, x))
  }
  is_arithmetic <- name %among% arithmetic_operators
  if (is_arithmetic && (is.factor(x) || is.factor(y))) {
    stop_kiln("type", sprintf("`%s` is not meaningful for a factor.", name))
  }
  shortest <- min(length(x), length(y))
  if (!all(is_operand(x), is_operand(y), shortest > 0L)) {
    return(on_host(name, list(x, y)))
  }
  if (is.array(x) && is.array(y)) {
    stop_shape("non-conformable arrays", x, y)
  }
  if (!is_arithmetic || shortest > 1L) {
    stop_shape("dims do not match the length of object", x, y)
  }
  # Whether recycling an array of one element warns, and keeps names, depends on R's version.
  stand_in <- function(operand) if (is.array(operand)) base::matrix(1) else c(a = 1, b = 1)
  example <- on_host(name, lapply(list(x, y), stand_in), stays = FALSE)
  without_dim <- function(operand) if (is.array(operand)) with_attributes(operand) else operand
  result <- .Call(ffi_operator, name, without_dim(x), without_dim(y))
  if (is.null(names(example))) {
    names(result) <- NULL
  }
  result
}

unary_operator <- function(name, x) {
  # An operator keeps every attribute only if it keeps the type.
  keeps_all <- is.logical(x) == (name == "!")
  # Base R's `!` gives a one-dimensional array of numbers names as well as dimnames.
  is_odd <- name == "!" && !keeps_all && length(dimnames(x)) == 1L
  result <- if (!is_odd) apply_op(name, x, like = x, keeps_all = keeps_all)
  result %||% on_host(name, list(x))
}

`!.gpuarray` <- function(x) unary_operator("!", x)

# From R 4.3, this settles a tie with the methods of a Date, a data frame or the like. The other
# class's method then runs on the host.
chooseOpsMethod.gpuarray <- function(x, y, mx, my, cl, reverse) TRUE

Math.gpuarray <- function(x, ...) {
  result <- if (...length() == 0L) apply_op(.Generic, x, like = x)
  result %||% on_host(.Generic, list(x, ...))
}

# R's functions of several numbers give the result the attributes of the first longest one.
longest <- function(...) {
  operands <- list(...)
  operands[[base::which.max(vapply(operands, length, 0))]]
}

gamma.gpuarray <- function(x) {
  call <- call("gamma", substitute(x))
  checked <- apply_op("gamma_argument", x, like = x, call = call)
  if (is.null(checked)) {
    on_host("gamma", list(x))
  } else {
    apply_op("gamma", checked, like = x, call = call)
  }
}

log.gpuarray <- function(x, base) {
  if (missing(base)) {
    return(.Call(ffi_math, "log", x, substitute(x)))
  }
  call <- call("log", substitute(x), substitute(base))
  # R puts the values in the order x, base, but leaves the names in the order they were written.
  written <- names(match.call(function(...) NULL, sys.call(), envir = parent.frame()))
  is_swapped <- !is.null(written) && (written[3L] == "x" || !is.na(pmatch(written[2L], "base")))
  operands <- if (is_swapped && is_gpu(base)) list(base, x) else list(x, base)
  .Call(ffi_apply, "log", operands, longest(operands[[1L]], operands[[2L]]), TRUE, call) %||%
    on_host("log", operands)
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
