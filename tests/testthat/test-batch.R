# The formatter writes x[,, i].
# nolint start: commas_linter.

# Base R's `f` on each slice. A matrix serves for all.
by_slice <- function(f, ...) {
  operands <- list(...)
  count <- max(unlist(lapply(operands, function(x) dim(x)[-(1:2)])))
  slices <- lapply(seq_len(count), function(i) do.call(f, lapply(operands, slice_at, i)))
  array(unlist(slices), c(dim(slices[[1L]]), count))
}

slice_at <- function(x, i) if (is.matrix(x)) x else matrix(x[,, i], nrow(x))

stacked <- function(slices) array(unlist(slices), c(dim(slices[[1L]]), length(slices)))

slices_of <- function(count, make, ...) stacked(lapply(seq_len(count), function(i) make(...)))

whole_array <- function(...) array(sample(-9:9, prod(...), TRUE), c(...))

expect_no_host_work <- function(expr) {
  events <- events_of(c("download", "host"), expr)
  expect_identical(events$name[events$event == "host" | events$bytes > 64], character())
}

test_backends("products of slices are exact, on either side of each threshold", {
  set.seed(31)
  shapes <- list(
    c(1, 1, 1, 1),
    c(2, 2, 2, 1100),
    c(3, 3, 3, 300),
    c(8, 8, 8, 7),
    c(1, 513, 1, 3),
    c(16, 256, 16, 5),
    c(2, 257, 3, 5),
    c(17, 9, 16, 40)
  )
  for (shape in some_of(shapes)) {
    x <- whole_array(shape[c(1L, 2L, 4L)])
    y <- whole_array(shape[2:4])
    for (pair in list(list(x, y), list(slice_at(x, 1L), y), list(x, slice_at(y, 1L)))) {
      want <- by_slice(`%*%`, pair[[1L]], pair[[2L]])
      expect_on_device(product <- gpu_batch_matmul(pair[[1L]], gpu(pair[[2L]]) + 0))
      expect_base(product, want)
      product <- gpu_batch_matmul(gpu(pair[[1L]], "float32"), pair[[2L]])
      expect_true(is_float(product))
      expect_base(product, want)
    }
  }
  x[2L, 3L, 2L] <- NA
  expect_base(gpu_batch_matmul(x, y), by_slice(`%*%`, x, y))
})

test_backends("very large slices, and more than one library call takes, come out right", {
  skip_if(is_quick())
  long <- gpu_full(1, c(2, 2^21, 2)) * rep(c(1, 3), each = 2^22)
  product <- gpu_batch_matmul(long, gpu_full(1, c(2^21, 1, 2)))
  expect_base(product, array(c(1, 1, 3, 3) * 2^21, c(2L, 1L, 2L)))
  scales <- gpu(seq_len(2^15 + 1))
  x <- outer(gpu_diag(9), scales^2)
  expect_true(all(gpu_batch_chol(x) == outer(gpu_diag(9), scales)))
  expect_lt(max(abs(gpu_batch_solve(x, matrix(1, 9L)) * rep(scales^2, each = 9) - 1)), 1e-15)
  expect_true(all(gpu_batch_matmul(x, matrix(1, 9L, 29L)) == rep(scales^2, each = 9 * 29)))
})

test_backends("solves of slices are as accurate as LAPACK's", {
  set.seed(32)
  residual <- function(a, x, b) size_of(a %*% x - b) / (size_of(a) * size_of(x))
  for (order in some_of(c(3L, 1L, 2L, 4L, 8L, 9L, 33L, 70L))) {
    slices <- hard_matrices(order)
    slices$deficient <- NULL
    a <- stacked(slices)
    for (b in list(
      slices_of(length(slices), random_matrix, order, 17L),
      random_matrix(order, 1L),
      NULL
    )) {
      x <- host(if (is.null(b)) gpu_batch_solve(a, tol = 0) else gpu_batch_solve(a, b, tol = 0))
      for (i in seq_along(slices)) {
        side <- slice_at(b %||% diag(order), i)
        expect_backward_error(
          residual(slices[[i]], slice_at(x, i), side),
          residual(slices[[i]], solve(slices[[i]], side, tol = 0), side),
          sprintf("batch solve %s %dx%d", names(slices)[i], order, order)
        )
      }
    }
    expect_no_host_work(gpu_batch_solve(a[,, 1:4, drop = FALSE]))
    b <- slices_of(3L, random_matrix, order, 2L)
    expect_equal(host(gpu_batch_solve(slices$random, b)), by_slice(solve, slices$random, b))
  }
})

test_backends("Cholesky factors of slices read the upper triangle, and are accurate", {
  set.seed(33)
  for (order in some_of(c(3L, 1L, 2L, 8L, 9L, 33L, 70L))) {
    slices <- lapply(c(10, 1e8, 1e13), positive_definite, order = order)
    x <- replace(stacked(slices), rep(lower.tri(slices[[1L]]), 3L), NA)
    expect_no_host_work(factors <- gpu_batch_chol(x))
    for (i in 1:3) {
      r <- slice_at(host(factors), i)
      expect_true(all(r[lower.tri(r)] == 0, diag(r) > 0))
      errors <- vapply(
        list(r, chol(slices[[i]])),
        function(f) size_of(crossprod(f) - slices[[i]]),
        0
      )
      expect_backward_error(errors[1L], errors[2L], sprintf("batch chol %d %dx%d", i, order, order))
    }
  }
})

test_backends("float32 slices give float32, and large slices go one by one", {
  set.seed(34)
  for (order in some_of(c(3L, 20L, 256L))) {
    count <- if (order < 256L) 2L else 1L
    a <- slices_of(count, positive_definite, order, 10)
    b <- whole_array(order, 2L, count)
    for (type in c("float32", "double")) {
      x <- gpu(a, type)
      found <- list(gpu_batch_solve(x, b), gpu_batch_solve(x), gpu_batch_chol(x))
      expect_identical(vapply(found, is_float, NA), rep(type == "float32", 3L))
      want <- list(by_slice(solve, a, b), by_slice(solve, a), by_slice(chol, a))
      expect_equal(host(found), want, tolerance = if (type == "double") 1e-13 else 1e-5)
    }
  }
})

test_backends("an error has base R's message, and names the first slice that fails", {
  set.seed(35)
  expect_slice_error <- function(expr, trial, slice) {
    condition <- expect_error(expr, class = "kiln_error_singular")
    message <- conditionMessage(tryCatch(trial, error = identity))
    expect_identical(
      conditionMessage(condition),
      sprintf("%s\nThe first such slice is number %d.", message, slice)
    )
    expect_identical(condition$slice, slice)
    expect_identical(conditionCall(condition), substitute(expr))
  }
  for (order in some_of(c(3L, 2L, 8L, 40L, 256L))) {
    a <- slices_of(4L, function() diag(order) + 1)
    with_last <- function(value) diag(c(rep(1, order - 1L), value))
    a[,, 4L] <- 0
    for (value in c(0, 1e-20, 2e-16)) {
      a[,, 2L] <- with_last(value)
      expect_slice_error(gpu_batch_solve(a), solve(with_last(value)), 2L)
    }
    a[,, 2L] <- with_last(1e-4)
    expect_slice_error(gpu_batch_solve(a, a, 1e-3), solve(with_last(1e-4), tol = 1e-3), 2L)
    expect_slice_error(gpu_batch_solve(gpu(a, "float32")), solve(a[,, 4L]), 4L)
    expect_slice_error(gpu_batch_solve(a[,, 4L], a), solve(a[,, 4L]), 1L)
    a[,, 3L] <- with_last(-1)
    expect_slice_error(gpu_batch_chol(a), chol(with_last(-1)), 3L)
    a[,, 3:4] <- with_last(3e-16)
    expect_equal(host(gpu_batch_solve(a))[order, order, 3:4], rep(1 / 3e-16, 2L))
  }
  for (order in c(5L, 30L, 49L)) {
    a <- stacked(list(random_matrix(order), deficient_matrix(order, order, 2L)))
    expect_slice_error(gpu_batch_solve(a), solve(a[,, 2L]), 2L)
    a[,, 2L] <- conditioned_matrix(order, order, 1e9)
    expect_slice_error(gpu_batch_solve(a, tol = 1e-8), solve(a[,, 2L], tol = 1e-8), 2L)
  }
})

test_backends("a slice that is not finite is base R's, and leaves the others alone", {
  for (order in c(3L, 12L)) {
    for (special in c(NA, NaN, Inf)) {
      clean <- slices_of(3L, function() diag(order) + 1)
      a <- clean
      a[2L, 2L, 2L] <- special
      for (f in list(c(gpu_batch_solve, solve), c(gpu_batch_chol, chol))) {
        got <- outcome(f[[1L]](a))$value
        want <- outcome(f[[2L]](a[,, 2L]))$value
        if (inherits(want, "failed")) {
          expect_match(conditionMessage(got[[1L]]), conditionMessage(want[[1L]]), fixed = TRUE)
        } else {
          expect_base(got[,, 2L], want)
          expect_base(got[,, -2L], host(f[[1L]](clean))[,, -2L])
        }
      }
      expect_base(gpu_batch_solve(a, tol = 0)[,, 2L], solve(a[,, 2L], tol = 0))
      expect_identical(
        is.finite(host(gpu_batch_solve(clean, a))),
        is.finite(by_slice(solve, clean, a))
      )
    }
  }
})

test_backends("slices keep their labels, and may be empty", {
  labels <- list(rows = c("a", "b"), columns = c("x", "y"), day = c("mon", "tue", "wed"))
  x <- array(c(2L, 1L, 1L, 2L), c(2L, 2L, 3L), labels)
  side <- matrix(1:2, dimnames = list(NULL, side = "s"))
  expect_identical(dimnames(gpu_batch_chol(x)), labels)
  expect_identical(dimnames(gpu_batch_solve(x)), labels[c(2L, 1L, 3L)])
  expect_identical(dimnames(gpu_batch_solve(x, side)), c(labels[2L], side = "s", labels[3L]))
  expect_identical(dimnames(gpu_batch_matmul(diag(2), x)), c(list(NULL), labels[2:3]))
  expect_null(dimnames(gpu_batch_matmul(unname(x), diag(2))))
  none <- array(0, c(2L, 2L, 0L))
  for (got in list(
    gpu_batch_chol(none),
    gpu_batch_solve(none),
    gpu_batch_solve(diag(2), none),
    gpu_batch_matmul(none, none)
  )) {
    expect_base(got, none)
  }
  expect_base(gpu_batch_matmul(array(0, c(2L, 0L, 3L)), matrix(0, 0L, 2L)), array(0, dim(x)))
})

test_backends("bad operands get a classed error", {
  x <- array(1, c(2L, 3L, 4L))
  square <- array(diag(2), c(2L, 2L, 3L))
  shape <- "kiln_error_shape"
  expect_error(gpu_batch_matmul(x, x), "non-conformable arguments", class = shape)
  expect_error(gpu_batch_matmul(square, x), "non-conformable arrays", class = shape)
  expect_error(gpu_batch_matmul(x, 1:3), "`y` must have 2 or 3", class = shape)
  expect_error(gpu_batch_chol(diag(2)), "`x` must have 3", class = shape)
  expect_error(gpu_batch_chol(x), "square", class = shape)
  expect_error(gpu_batch_solve(x), "square", class = shape)
  expect_error(gpu_batch_solve(square, diag(3)), "compatible", class = shape)
  expect_error(gpu_batch_solve(square, matrix(0, 2L, 0L)), "no right-hand side", class = shape)
  expect_error(gpu_batch_solve(array(0, c(0L, 0L, 2L))), "0-diml", class = shape)
  expect_error(gpu_batch_solve(square, tol = "a"), "`tol`", class = "kiln_error_argument")
  expect_error(gpu_batch_solve(square + 1i), "not complex", class = "kiln_error_type")
})
# nolint end
