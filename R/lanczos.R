# Block Lanczos iterations with thick restarts, for the leading singular triplets of a matrix A that
# has no more rows than columns. Only matrices of the order of the basis reach the host.
#
# A `problem` has `extents`, the products `outward(u)` = t(A) %*% u and `inward(v)` = A %*% v,
# `random(rows, columns)`, `rounding(d)` for the size of a product's error, and `tidy()`. A restart
# waits for `ample_blocks` new blocks, if they fit in `spare_bytes`.

host_crossprod <- function(x, y = NULL) host_vector(matrix_product("crossprod", x, y))

times_small <- function(x, small) matrix_product("%*%", x, small)

zero_matrix <- function(rows, columns) {
  with_attributes(recycle_values(0, as.double(rows) * columns), dim = c(rows, columns))
}

# `x`, with `block` as its columns after the first `used`.
with_block <- function(x, used, block) {
  where <- as_layout(length(block), 1, as.double(used) * dim(x)[1L])
  with_attributes(assign_values(x, where, block), dim = dim(x))
}

# What makes unit columns with these cosines orthonormal. Eigenvectors resolve eight digits of any
# dependence, but are themselves less orthogonal than the last pass should leave the columns.
whitening <- function(cosines, is_near) {
  if (is_near) {
    return(base::backsolve(chol.default(cosines), base::diag(nrow(cosines))))
  }
  found <- base::eigen(cosines, symmetric = TRUE)
  lengths <- sqrt(base::pmax(found$values, .Machine$double.eps * found$values[1L]))
  found$vectors / base::rep(lengths, each = nrow(cosines))
}

# Orthonormal columns `q` that are orthogonal to `basis` and span the rest of `block`, with
# block = basis %*% inside + q %*% factor. Where the rank falls short, random columns fill in.
orthonormalise <- function(block, basis, random) {
  q <- block
  width <- dim(block)[2L]
  for (pass in 1:12) {
    shares <- if (!is.null(basis)) matrix_product("crossprod", basis, q)
    if (pass == 1L) {
      inside <- shares
    }
    if (!is.null(basis)) {
      q <- q - matrix_product("%*%", basis, shares)
    }
    gram <- host_crossprod(q)
    sizes <- sqrt(base::diag(gram))
    if (!all(is.finite(sizes))) {
      stop_not_finite_input()
    }
    is_lost <- sizes < if (pass < 3L) 1e-100 else 1e-4
    if (any(is_lost)) {
      fresh <- random(dim(q)[1L], width) * down_columns(as.double(is_lost), dim(q), "")
      q <- q * down_columns(as.double(!is_lost), dim(q), "") + fresh
      next
    }
    cosines <- gram / base::tcrossprod(sizes)
    is_near <- max(base::colSums(abs(cosines))) < 1.5
    q <- times_small(q, whitening(cosines, is_near) / sizes)
    if (is_near && (is.null(basis) || pass > 1L && all(abs(sizes - 1) < 0.5))) {
      return(list(q = q, inside = host_vector(inside), factor = host_crossprod(q, block)))
    }
  }
  stop_kiln("convergence", "The Lanczos vectors could not be made orthogonal.")
}

# How many Ritz vectors a restart keeps, and how many vectors it waits for.
basis_plan <- function(problem, count, width, squares, growths = 0) {
  order <- problem$extents[1L]
  keep <- width * ceiling((count + max(count / 2, 2 * width)) / width)
  affordable <- problem$spare_bytes / 8 / width / if (squares) order else sum(problem$extents)
  size <- keep + width * floor(max(4, count / width, min(problem$ample_blocks, affordable)))
  size <- if (size + width > order) order else size
  list(keep = keep, size = size, width = width, growths = growths, restarts = 0, ratio = Inf)
}

# A restart that cuts through a tight cluster makes no headway. So the basis grows, a few times at
# most, when ten restarts have not gained a digit.
revised_plan <- function(problem, plan, ratio, squares) {
  plan$restarts <- plan$restarts + 1
  if (plan$restarts %% 10 != 1) {
    return(plan)
  }
  if (ratio > plan$ratio / 10 && plan$growths < 3) {
    return(basis_plan(problem, plan$keep, plan$width, squares, plan$growths + 1))
  }
  replace(plan, "ratio", ratio)
}

# The host's LAPACK is the faster for a small matrix.
small_decomposition <- function(small, squares) {
  if (nrow(small) > 400L) {
    small <- gpu(small)
  }
  if (squares) {
    found <- host(eigen(t(small), symmetric = TRUE))
    list(d = sqrt(base::pmax(found$values, 0)), u = found$vectors, v = found$vectors)
  } else {
    host(svd(small))
  }
}

# The largest ratio of an estimated residual to what it should be. `coupling` is what the last block
# has outside the basis.
worst_ratio <- function(problem, ritz, coupling, count, tol, squares) {
  last <- nrow(ritz$u) - ncol(coupling) + seq_len(ncol(coupling))
  wanted <- seq_len(count)
  residuals <- sqrt(base::colSums(base::`%*%`(coupling, ritz$u[last, wanted, drop = FALSE])^2))
  d <- ritz$d[wanted]
  power <- if (squares) 2 else 1
  goals <- base::pmax(tol * d^power, problem$rounding(d) * d[1L]^(power - 1))
  max(ifelse(residuals == 0, 0, residuals / goals))
}

# Decomposing the small matrix can cost more than a step, so the next look comes after half of the
# steps that the rate so far predicts.
next_look <- function(look, step, ratio) {
  rate <- (log(look$ratio) - log(ratio)) / (step - look$step)
  wait <- if (isTRUE(rate > 0)) log(ratio) / rate / 2 else 2
  list(step = step, ratio = ratio, due = step + max(1, min(wait, step / 3, na.rm = TRUE)))
}

# The first `columns` combinations of the columns of `basis`, and then `padding` columns of zeros.
combined <- function(basis, weights, columns, padding = 0) {
  small <- base::matrix(0, dim(basis)[2L], columns + padding)
  small[seq_len(nrow(weights)), seq_len(columns)] <- weights[, seq_len(columns)]
  times_small(basis, small)
}

# Gives list(u, steps), with `count` left singular vectors.
#
# If it `squares`, it works on A %*% t(A), and `small` is the upper triangle of that in the basis Q.
# Otherwise it keeps a second basis P for the long side, with t(A) %*% Q = P %*% small. Both bases
# are padded with zeros, so that their blocks of memory are reused.
block_lanczos <- function(problem, start, count, tol, most_steps, squares) {
  order <- problem$extents[1L]
  plan <- basis_plan(problem, count, dim(start)[2L], squares)
  basis <- zero_matrix(order, plan$size)
  long_basis <- if (!squares) zero_matrix(problem$extents[2L], plan$size)
  small <- base::matrix(0, plan$size, plan$size)
  advance <- if (squares) function(q) problem$inward(problem$outward(q)) else problem$outward
  q <- start
  image <- advance(q)
  used <- step <- 0
  look <- list(step = 0, ratio = NA, due = 0)
  repeat {
    step <- step + 1
    columns <- used + seq_len(dim(q)[2L])
    basis <- with_block(basis, used, q)
    if (!squares) {
      long <- orthonormalise(image, long_basis, problem$random)
      long_basis <- with_block(long_basis, used, long$q)
      small[, columns] <- long$inside
      small[columns, columns] <- long$factor
      image <- problem$inward(long$q)
    }
    used <- max(columns)
    following <- following_block(image, basis, order - used, problem$random)
    if (squares) {
      small[, columns] <- following$inside
    }
    q <- following$q
    # A GPU multiplies while the host decomposes and collects.
    image <- if (!is.null(q)) advance(q)
    problem$tidy()
    is_full <- used == plan$size
    if (used < count || !is_full && step < min(look$due, most_steps)) {
      next
    }
    ritz <- small_decomposition(small[seq_len(used), seq_len(used), drop = FALSE], squares)
    ratio <- worst_ratio(problem, ritz, following$factor, count, tol, squares)
    if (ratio <= 1 || step >= most_steps) {
      return(list(u = combined(basis, ritz$v, count), steps = step))
    }
    look <- next_look(look, step, ratio)
    if (is_full) {
      used <- plan$keep
      plan <- revised_plan(problem, plan, ratio, squares)
      basis <- combined(basis, ritz$v, used, plan$size - used)
      long_basis <- if (!squares) combined(long_basis, ritz$u, used, plan$size - used)
      small <- base::diag(c(ritz$d[seq_len(used)]^(1 + squares), numeric(plan$size - used)))
    }
  }
}

# As orthonormalise(), where only `room` dimensions lie outside the basis.
following_block <- function(image, basis, room, random) {
  if (room >= dim(image)[2L]) {
    return(orthonormalise(image, basis, random))
  }
  q <- if (room > 0) orthonormalise(random(dim(basis)[1L], room), basis, random)$q
  factor <- if (room > 0) host_crossprod(q, image) else base::matrix(0, 0L, dim(image)[2L])
  list(q = q, inside = host_crossprod(basis, image), factor = factor)
}

# The best triplets that the columns of `u` hold, with their true residuals. Nothing is squared,
# and t(A) %*% u = v %*% diag(d) holds by construction.
finished_triplets <- function(problem, u) {
  u <- orthonormalise(u, NULL, problem$random)$q
  long <- orthonormalise(problem$outward(u), NULL, problem$random)
  found <- small_decomposition(long$factor, squares = FALSE)
  u <- times_small(u, found$v)
  v <- times_small(long$q, found$u)
  misfit <- problem$inward(v) - u * down_columns(found$d, dim(u), "")
  residuals <- sqrt(host_vector(reduce_lanes(misfit * misfit, "sum", dim(u)[2L])))
  list(d = found$d, u = u, v = v, residuals = residuals)
}

# A Krylov space holds only `width` copies of a repeated value. Says whether so many were found,
# of a value whose further copies would have displaced a smaller one.
may_miss_repeats <- function(d, allowed, width) {
  firsts <- seq_len(max(length(d) - width, 0))
  spreads <- d[firsts] - d[firsts + width - 1L]
  leads <- d[firsts] - d[length(d)]
  allowed <- allowed[firsts]
  any(leads > allowed & spreads <= base::pmax(4 * allowed, base::pmin(1000 * allowed, leads / 100)))
}

# Squaring costs least, so it is tried first. The true residuals then show whether it lost the small
# values.
leading_triplets <- function(problem, start, count, tol, maxit) {
  squares <- TRUE
  steps <- 0
  start <- orthonormalise(start, NULL, problem$random)$q
  repeat {
    run <- block_lanczos(problem, start, count, tol / if (squares) 2 else 8, maxit - steps, squares)
    steps <- steps + run$steps
    found <- finished_triplets(problem, run$u)
    allowed <- base::pmax(tol * found$d, 16 * problem$rounding(found$d))
    is_accurate <- all(found$residuals <= allowed)
    is_complete <- !may_miss_repeats(found$d, allowed, dim(start)[2L])
    converged <- is_accurate && is_complete
    if (converged || steps >= maxit || !is_accurate && !squares) {
      return(c(found, list(iterations = as.integer(steps), converged = converged)))
    }
    squares <- squares && is_accurate
    if (!is_complete) {
      wider <- problem$random(problem$extents[1L], min(4 * dim(start)[2L], count))
      start <- orthonormalise(wider, NULL, problem$random)$q
    }
    found <- NULL
  }
}
