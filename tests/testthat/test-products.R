products <- c("%*%", "crossprod", "tcrossprod")

test_backends("products follow base R for every pairing of small shapes", {
  labels <- list(rows = c("a", "b"), columns = c("x", "y", "z"))
  values <- list(
    numeric(),
    2,
    1:2,
    c(a = 1, b = 2, c = 3),
    c(TRUE, FALSE, TRUE),
    matrix(2),
    matrix(1:2, 1L),
    matrix(1:3, 3L),
    matrix(1:6, 2L, dimnames = labels),
    matrix(1:6, 3L, dimnames = list(NULL, c("p", "q"))),
    matrix(0, 0L, 2L),
    matrix(0, 3L, 0L),
    array(1:2, 2L, list(k = c("u", "v"))),
    array(1:2, c(1L, 2L, 1L))
  )
  for (name in products) {
    for (on_device in list(1L, 2L)) {
      expect_like_base(name, cases_of(values, values), on_device)
    }
  }
  for (name in products[-1L]) {
    expect_like_base(name, cases_of(values))
  }
  expect_like_base("%*%", list(list(1:2, c("a", "b")), list(1:2, c(1i, 2)), list(1:2, NULL)))
})

test_backends("products of whole numbers are exact, with and without a lazy t()", {
  set.seed(5)
  random <- function(rows, columns) matrix(sample(-99:99, rows * columns, TRUE), rows)
  for (size in list(c(33, 65, 17), c(1, 300, 40), c(40, 300, 1), c(1100, 9, 5))) {
    a <- random(size[1L], size[2L])
    b <- random(size[2L], size[3L])
    expect_base(gpu(a) %*% gpu(b), a %*% b)
    expect_base(t(gpu(t(a))) %*% t(gpu(t(b))), a %*% b)
    expect_base(crossprod(t(gpu(a)), b + 0), a %*% b)
    expect_base(tcrossprod(a, t(gpu(b) * 1)), a %*% b)
    expect_base(crossprod(gpu(a)), crossprod(a))
    expect_base(tcrossprod(gpu(a)), tcrossprod(a))
  }
})

test_backends("a matrix of any shape times a vector is exact for whole numbers", {
  set.seed(13)
  for (shape in list(c(2, 70001), c(15, 17), c(33, 5000), c(2049, 301), c(70001, 3))) {
    x <- matrix(sample(-99:99, prod(shape), TRUE), shape[1L])
    by_row <- sample(-9:9, shape[1L], TRUE)
    by_column <- sample(-9:9, shape[2L], TRUE)
    expect_base(gpu(x) %*% by_column, x %*% by_column)
    expect_base(crossprod(gpu(x), by_row), crossprod(x, by_row))
  }
})

test_backends("a product with its own transpose is seen to be symmetric, and stores no transpose", {
  set.seed(6)
  values <- random_matrix(301L, 70L)
  makers <- list(
    stored = function() gpu(values),
    lazy = function() gpu(values) / 3,
    integer = function() gpu(values * 9, "integer"),
    float = function() gpu(values, "float32"),
    transposed = function() t(gpu(values))
  )
  for (kind in names(makers)) {
    for (prepare in list(identity, gpu_sync)) {
      for (multiply in list(`%*%`, function(x, y) y %*% x)) {
        x <- makers[[kind]]()
        turned <- prepare(t(x))
        names <- events_of("kernel", product <- multiply(turned, x))$name
        expect_identical(names[names != "map"], "symmetric product", label = kind)
        expect_lte(
          sum(names == "map"),
          as.integer(kind %in% c("lazy", "integer", "float")) + (kind == "float")
        )
        expect_identical(host(product), t(host(product)))
        expect_equal(host(product), multiply(host(turned), host(x)), tolerance = 1e-6)
      }
    }
  }
  x <- gpu(values)
  expect_identical(gpu_profile(t(x) %*% t(gpu(t(values))))$name[-1L], "product")
})

test_backends("a stored transpose is not taken for that of a changed or reshaped source", {
  set.seed(7)
  values <- whole_matrix(6L, 4L)
  x <- gpu(values)
  x[1L] <- values[1L] <- 20 # From here on, assignments write in place.
  turned <- gpu_sync(t(x))
  expect_base(
    `dim<-`(turned, c(3L, 8L)) %*% `dim<-`(x, c(8L, 3L)),
    matrix(t(values), 3L) %*% matrix(values, 8L)
  )
  expect_base(turned %*% `dim<-`(x, c(6L, 4L)), crossprod(values))
  expect_base(crossprod(turned, `dim<-`(x, c(4L, 6L))), values %*% matrix(values, 4L))
  x[2L] <- 30
  expect_base(turned %*% x, crossprod(values, replace(values, 2L, 30)))
  square <- gpu(values[1:4, ])
  expect_base(crossprod(gpu_sync(t(square)), square), values[1:4, ] %*% values[1:4, ])
})

test_backends("NA, NaN and Inf pass through products as in base R", {
  for (size in c(3L, 70L, 1100L)) {
    for (special in c(NA, NaN, Inf)) {
      x <- matrix(rep_len(0:4, size * 33L) + 0, size)
      x[2L, 3L] <- special
      y <- matrix(rep_len(0:2, 33L * 40L), 33L)
      expect_like_base(
        "%*%",
        list(list(x, y), list(x, y[, 1L]), list(x[2L, ], y), list(x[2L, ], y[, 1L]))
      )
      expect_like_base(crossprod, list(list(x), list(x, x[, 1L])))
      expect_like_base(tcrossprod, list(list(x)))
    }
  }
})

test_backends("impossible products get a classed error, and leave arrays intact", {
  x <- gpu(matrix(1:6, 2L))
  condition <- expect_error(x %*% x, "non-conformable", class = "kiln_error_shape")
  expect_identical(conditionCall(condition), quote(x %*% x))
  long <- gpu(as.double(1:3e6))
  expect_error(tcrossprod(long), "7.2e\\+04 GB", class = "kiln_error_memory")
  expect_error(tcrossprod(with_attributes(.Call(ffi_recycle, x, 1e9))), class = "kiln_error_size")
  expect_base(x, matrix(1:6, 2L))
  expect_identical(max(long), 3e6)
})
