products <- c("%*%", "crossprod", "tcrossprod")

whole_complex <- function(rows, columns) {
  whole_matrix(rows, columns) + 1i * whole_matrix(rows, columns)
}

test_backends("complex products follow base R in shapes and labels", {
  labelled <- matrix(1:6 + 2i, 2L, dimnames = list(rows = c("a", "b"), NULL))
  values <- list(complex(), 2i, c(a = 1i, b = 2), labelled, t(labelled), matrix(0i, 3L, 0L))
  others <- c(values, list(2L, c(TRUE, FALSE), matrix(1:6, 3L), matrix(0, 0L, 2L)))
  for (name in products) {
    expect_like_base(name, some_of(c(cases_of(values, others), cases_of(others, values))))
  }
  for (name in products[-1L]) {
    expect_like_base(name, cases_of(values))
  }
})

test_backends("complex products are exact for whole numbers, and stay on the device", {
  set.seed(8)
  for (shape in some_of(list(
    c(40, 1, 90),
    c(1, 40, 90),
    c(16, 40, 9),
    c(40, 16, 9),
    c(17, 30, 300)
  ))) {
    a <- whole_complex(shape[1L], shape[3L])
    b <- whole_complex(shape[3L], shape[2L])
    for (pair in list(list(a, b), list(Re(a), b), list(a, Re(b)))) {
      x <- gpu(pair[[1L]])
      y <- gpu(pair[[2L]])
      want <- pair[[1L]] %*% pair[[2L]]
      expect_on_device(found <- list(x %*% y, crossprod(t(x), y), tcrossprod(x, t(y))))
      for (product in found) {
        expect_parts(product, want)
      }
    }
    expect_parts(crossprod(gpu(a)), crossprod(a))
    expect_parts(tcrossprod(gpu(a)), tcrossprod(a))
  }
})

test_backends("NA, NaN and Inf pass through complex products as in base R", {
  set.seed(9)
  re <- c(NA, 1, NaN, Inf, Inf, 0, Inf)
  for (special in some_of(base::complex(real = re, imaginary = c(1, NA, 1, 0, Inf, -Inf, NaN)))) {
    a <- replace(whole_complex(3L, 4L), 5L, special)
    b <- replace(whole_complex(4L, 2L), 2L, 1)
    for (pair in list(list(a, b), list(a, Re(b)), list(Re(a), b), list(t(b), t(a)))) {
      x <- pair[[1L]]
      y <- pair[[2L]]
      expect_on_device(product <- gpu(x) %*% y)
      expect_parts(product, x %*% y)
      expect_parts(crossprod(gpu(t(x)), y), crossprod(t(x), y))
      expect_parts(tcrossprod(gpu(x), t(y)), tcrossprod(x, t(y)))
    }
    expect_parts(crossprod(gpu(a)), crossprod(a))
  }
})
