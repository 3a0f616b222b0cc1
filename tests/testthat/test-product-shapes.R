# The shapes for which a GPU has kernels of its own. Even and odd extents are copied differently.

expect_exact <- function(got, want, ...) {
  expect_true(identical(host(got), want), label = toString(c(...)))
}

test_backends("symmetric products are exact at every layout of tiles, in both precisions", {
  set.seed(21)
  shapes <- c(
    Map(c, c(4100, 4099), c(2, 8, 9, 17, 32, 33, 65, 100, 128, 129, 200, 258)),
    list(c(4095, 40), c(4096, 40), c(300001, 3), c(30, 1025))
  )
  if (gpu_backend() == "cuda") {
    shapes <- c(shapes, list(c(4096, 1280), c(4096, 1281)))
  }
  for (shape in some_of(shapes)) {
    x <- whole_matrix(shape[1L], shape[2L])
    want <- crossprod(x)
    for (type in c("double", "float32")) {
      expect_exact(crossprod(gpu(x, type)), want, shape, type)
      expect_exact(tcrossprod(gpu(t(x), type)), want, shape, type, "wide")
    }
  }
})

test_backends("long and thin products are exact, whichever operands are transposed", {
  set.seed(22)
  shapes <- c(
    Map(c, c(3, 5, 128, 4, 129, 17), c(7, 1, 16, 100, 2, 17), c(4099, 4100, 4100)),
    list(c(3, 2, 4095), c(2, 2, 200001), c(65535, 2, 3), c(65536, 1, 1), c(65537, 1, 8)),
    list(c(65537, 1, 9), c(65537, 16, 2), c(65537, 2, 16), c(65537, 2, 17), c(8, 65537, 3))
  )
  for (shape in some_of(shapes)) {
    a <- whole_matrix(shape[1L], shape[3L])
    b <- whole_matrix(shape[3L], shape[2L])
    want <- a %*% b
    for (type in c("double", "float32")) {
      for (x in list(gpu(a, type), t(gpu(t(a), type)))) {
        for (y in list(gpu(b, type), t(gpu(t(b), type)))) {
          expect_exact(x %*% y, want, shape, type)
        }
      }
    }
  }
})

test_backends("NA, NaN and Inf in the last row pass through long and thin products", {
  for (special in c(NA, NaN, Inf)) {
    for (columns in c(3L, 130L)) {
      x <- matrix(rep_len(0:4, 4099L * columns) + 0, ncol = columns)
      x[4099L, 3L] <- special
      # Base R's own loop for such values is slow.
      want <- crossprod(x[-4099L, ]) + tcrossprod(x[4099L, ])
      expect_base(crossprod(gpu(x)), want)
      expect_base(crossprod(gpu(x), x[, 2:3]), want[, 2:3])
    }
    x <- replace(matrix(1, 65537L, 2L), 65537L, special)
    expect_exact(gpu(x) %*% 0:1, x %*% 0:1, special)
  }
})

test_that("a symmetric result of a large order is put together from squares", {
  skip_if(is_quick())
  with_executor("interpreter", {
    set.seed(9L)
    # Whole numbers make each product exact, in both precisions.
    plain <- base::matrix(sample(-9:9, 5L * 8517L, TRUE) + 0, 5L)
    for (type in c("double", "float32")) {
      x <- gpu(plain, type)
      turned <- gpu(t(plain), type)
      want <- turned %*% x
      expect_true(all(crossprod(x) == want))
      expect_true(all(tcrossprod(turned) == want))
    }
    x <- gpu(plain)
    twice <- sum_of_products(1:2, function(block) list(x + 0))
    expect_true(all(twice == 2 * want | compare_indices(dim(want), `>`)))
  })
})
