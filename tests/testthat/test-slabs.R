# Each number of cells has a kernel of its own, and an odd number of rows other copies.
slab_shapes <- function() {
  columns <- c(1L, 7L, 8L, 17L, 24L, 32L, 33L, 47L, 48L, 63L, 64L, seq(73L, 121L, 8L), 126L)
  if (is_quick()) {
    columns <- c(3L, 47L, 100L, 126L)
  }
  Map(c, c(1L, 4400L + seq_along(columns), 9000L), c(5L, columns, 2L))
}

# Small whole numbers, so that every sum is exact.
whole_matrix <- function(rows, columns) base::matrix(sample(-9:9, rows * columns, TRUE) + 0, rows)

skip_without_slabs <- function() skip_if(.Call(ffi_most_slab_columns) == 0L, "no tensor cores")

test_backends("a weighted cross-product is exact on whole numbers", {
  skip_without_slabs()
  set.seed(1L)
  for (shape in slab_shapes()) {
    x <- whole_matrix(shape[1L], shape[2L])
    y <- whole_matrix(shape[1L], 1L)[, 1L]
    for (w in list(NULL, sample(0:3, shape[1L], TRUE)^2)) {
      want <- base::crossprod(cbind(x, y) * (w %||% 1), cbind(x, y))
      side <- replace(y, w == 0, NaN) # A case with no weight has no say.
      expect_identical(host_vector(bordered_gram(gpu(x), side, w)), as.vector(want))
    }
  }
})

test_backends("looking ahead gives the working problem of each link and variance", {
  skip_without_slabs()
  set.seed(2L)
  forms <- expand.grid(slab_links, slab_variances, stringsAsFactors = FALSE)
  shapes <- slab_shapes()
  for (i in seq_along(shapes)) {
    form <- unlist(forms[i %% nrow(forms) + 1L, ], use.names = FALSE)
    family <- do.call(quasi, as.list(form))
    rows <- shapes[[i]][1L]
    x <- random_matrix(rows, shapes[[i]][2L])
    b <- stats::rnorm(ncol(x)) / ncol(x) / 100
    offset <- family$linkfun(stats::runif(rows, 0.3, 0.7))
    if (form[1L] != "identity" && form[2L] == "mu") {
      offset[1:2 %% rows + 1L] <- c(31, -40) # Past the link's bounds.
    }
    model <- list(
      x = gpu(x),
      y = stats::runif(rows),
      weights = stats::rpois(rows, 2) + (rows == 1L)
    )
    found <- slab_look_ahead(c(model, list(offset = offset, family = list(form = form))), b)
    eta <- drop(x %*% b) + offset
    mu <- family$linkinv(eta)
    roots <- sqrt(model$weights / family$variance(mu)) * family$mu.eta(eta)
    want <- base::crossprod(cbind(x, (model$y - mu) / family$mu.eta(eta)) * roots)
    expect_equal(host(found$eta), eta, tolerance = 1e-14)
    scales <- tcrossprod(sqrt(diag(want)))
    expect_lt(max(abs(host_vector(found$bordered) - want) / scales), 1e-12)
  }
})

test_backends("a product by slabs is exact on whole numbers", {
  skip_without_slabs()
  set.seed(3L)
  for (shape in slab_shapes()) {
    x <- whole_matrix(shape[1L], shape[2L])
    square <- whole_matrix(ncol(x), ncol(x))
    sides <- whole_matrix(ncol(x), 2L)
    scales <- whole_matrix(nrow(x), 1L)[, 1L]
    top <- if (nrow(x) > ncol(x)) square
    want <- x %*% square * scales
    want[seq_len(NROW(top)), ] <- top %||% 0
    got <- slab_product(gpu(x), square, scales, top, sides, consumes = TRUE)
    expect_identical(host(got), list(want, drop(x %*% sides[, 1L]), drop(x %*% sides[, 2L])))
    square[lower.tri(square)] <- 0
    expect_identical(host(slab_product(gpu(x), square)[[1L]]), x %*% square)
  }
})

test_backends("a product takes the place only of a matrix that nothing else reads", {
  skip_without_slabs()
  set.seed(4L)
  x <- whole_matrix(2^15, 8L)
  held <- gpu(x)
  held <- slab_product(held, diag(2, 8L), consumes = TRUE)[[1L]]
  with_little_memory(4 * length(x), gpu_sync(held))
  later <- held + 1
  expect_identical(host(slab_product(held, diag(2, 8L), consumes = TRUE)[[1L]]), 4 * x)
  expect_identical(host(later), 2 * x + 1)
})

test_backends("a product waits until it is needed, and then has the values of its time", {
  skip_without_slabs()
  set.seed(5L)
  x <- whole_matrix(2^15, 8L)
  held <- gpu(x)
  held[1L] <- x[1L] # Later assignments write in place.
  defer <- function() slab_product(held, diag(2, 8L), sides = diag(8L)[, 1:2])
  expect_identical(nrow(events_of("kernel", got <- defer())), 0L)
  held[2L] <- 99
  with_little_memory(length(x), expect_error(gpu_sync(got), class = "kiln_error_memory"))
  events <- events_of("kernel", expect_identical(host(got[3:1]), list(x[, 2L], x[, 1L], 2 * x)))
  expect_identical(sum(events$name == "slab product"), 1L)
  in_use <- function() {
    gc()
    current_device()$in_use
  }
  before <- in_use()
  expect_identical(sum(defer()[[3L]][1:9]), sum(x[1:9, 2L]))
  defer()
  expect_identical(in_use(), before)
})
