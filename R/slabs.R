# Passes that read a tall, narrow matrix of doubles once. `weights` and `scales` may be NULL.

has_slab_path <- function(x) {
  repays_cholesky(x) && !is_float(x) && ncol(x) <= .Call(ffi_most_slab_columns)
}

or_ones <- function(values, x) values %||% recycle_values(1, nrow(x))

# The cross-product of x and one more column, which is not waited for.
bordered_gram <- function(x, side, weights) {
  .Call(ffi_weighted_gram, list(x, side, or_ones(weights, x)), ncol(x), c(0L, 0L))[[1L]]
}

# The normal equations in a plain bordered_gram(), solved: list(factor, inverse, solution, squares,
# inflation, scores, side_squares). NULL if they are singular or out of range.
solved_equations <- function(bordered, x) {
  order <- ncol(x)
  found <- .Call(ffi_solve_normal_equations, bordered, order)
  if (!is.null(found) && are_safe_squares(found$squares, x)) {
    last <- bordered[order * (order + 1L) + seq_len(order + 1L)]
    c(found, list(scores = last[seq_len(order)], side_squares = last[order + 1L]))
  }
}

slab_equations <- function(x, side, weights) {
  solved_equations(host_vector(bordered_gram(x, side, weights)), x)
}

# In the order of src/core/slab_tasks.h.
slab_links <- c("identity", "log", "logit")
slab_variances <- c("constant", "mu", "mu^2", "mu^3", "mu(1-mu)")

# list(bordered, eta), which are not waited for: the linear predictor of a model at these
# coefficients, and the bordered_gram() for the step from there.
slab_look_ahead <- function(model, coefficients) {
  form <- model$family$form
  codes <- c(base::match(form[1L], slab_links), base::match(form[2L], slab_variances) - 1L)
  arrays <- list(model$x, model$y, model$weights, model$offset, coefficients)
  found <- .Call(ffi_weighted_gram, arrays, ncol(model$x), codes)
  list(bordered = found[[1L]], eta = with_attributes(found[[2L]]))
}

# A list of (x * scales) %*% square, with `top` for its first rows, and then of x times each of any
# two `sides`. They are computed together, when one is first needed. If it `consumes` the caller's
# own `x`, that is discarded, and lends its memory.
slab_product <- function(x, square, scales = NULL, top = NULL, sides = NULL, consumes = FALSE) {
  arrays <- list(x, or_ones(scales, x), if (is.null(sides)) square else c(square, sides), top)
  found <- .Call(ffi_multiply_slabs, arrays, ncol(x))
  if (consumes) {
    discard(x)
  }
  c(list(with_attributes(found[[1L]], dim = dim(x))), if (!is.null(sides)) lapply(found[-1L], gpu))
}
