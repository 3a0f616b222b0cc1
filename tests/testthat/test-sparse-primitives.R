skip_if_not_installed("Matrix")

whole_dense <- function(rows, columns) {
  base::matrix(as.double(sample(-9:9, rows * columns, TRUE)), rows, columns)
}

# One full row and one full column, and nothing at all in the last of each.
uneven_sparse <- function(rows, columns) {
  Matrix::sparseMatrix(
    c(seq_len(rows - 1L), rep(2L, columns - 1L)),
    c(rep(3L, rows - 1L), seq_len(columns - 1L)),
    x = 2,
    dims = c(rows, columns)
  )
}

sparse_cases <- function() {
  list(
    no_rows = Matrix::sparseMatrix(integer(), integer(), x = 0, dims = c(0, 3)),
    no_columns = Matrix::sparseMatrix(integer(), integer(), x = 0, dims = c(3, 0)),
    no_entries = whole_sparse(4, 3, 0),
    single = whole_sparse(1, 1, 1),
    row = whole_sparse(1, 700, 350),
    small = whole_sparse(37, 53),
    thin = whole_sparse(1500, 3000, 4500),
    uneven = uneven_sparse(5001L, 1100L),
    tiled = whole_sparse(3301, 1701, 280750)
  )
}

expect_products <- function(x, widths, type = NULL, label = "") {
  on_device <- gpu(x, type)
  for (transpose in c(FALSE, TRUE)) {
    left <- if (transpose) Matrix::t(x) else x
    for (width in widths) {
      dense <- whole_dense(ncol(left), width)
      got <- sparse_times_dense(on_device, gpu(dense, type), transpose)
      want <- base::matrix(as.vector(left %*% dense), nrow(left), width)
      is_right <- identical(host(got), want) && is_float(got) == !is.null(type)
      expect(is_right, sprintf("%s, width %d, transpose %s", label, width, transpose))
    }
  }
}

test_backends("sparse products match Matrix at every shape and width", {
  set.seed(1)
  cases <- sparse_cases()
  for (name in names(cases)) {
    widths <- if (is_quick()) c(1, 18) else c(0, 1, 2, 3, 4, 5, 9, 17, 35)
    expect_products(cases[[name]], widths, label = name)
    expect_products(cases[[name]], c(1, 35), "float32", label = paste(name, "float32"))
  }
})

test_backends("a sparse transpose matches Matrix", {
  set.seed(2)
  for (x in sparse_cases()) {
    for (type in c("double", "float32")) {
      got <- t(gpu(x, type))
      expect_identical(host(got), Matrix::t(x))
      expect_identical(is_float(sparse_parts(got)$x), type == "float32")
    }
  }
})

test_backends("a transpose and a product carry on across batches and tiles", {
  skip_if(is_quick())
  # Column j has every third row, from row j %% 3.
  rows <- 30000
  columns <- 900
  entry <- zero_based(rows / 3 * columns)
  i <- as.integer(entry %% (rows / 3) * 3 + entry %/% (rows / 3) %% 3)
  x <- new_sparse(i, gpu(0:columns * 10000L), entry, c(rows, columns))
  turned <- t(x)
  back <- sparse_parts(t(turned))
  expect_true(all(back$i == i) && all(back$x == entry))
  sums <- 1e8 * (seq_len(columns) - 1) + sum(0:9999)
  expect_identical(host(sparse_times_dense(x, base::matrix(1, rows, 3), TRUE))[, 3], sums)
  expect_identical(host(sparse_times_dense(turned, base::matrix(1, rows, 3)))[, 3], sums)
})

test_backends("only stored entries meet what is not finite", {
  set.seed(3)
  for (x in sparse_cases()[c("small", "thin", "tiled")]) {
    x@x[c(1, 50, 99)] <- c(NA, Inf, 0)
    for (transpose in c(FALSE, TRUE)) {
      left <- if (transpose) Matrix::t(x) else x
      for (width in c(1, 12)) {
        dense <- whole_dense(ncol(left), width)
        dense[c(1, 7, 20), width] <- c(NaN, -Inf, NaN)
        got <- as.vector(host(sparse_times_dense(gpu(x), dense, transpose)))
        want <- as.vector(left %*% dense)
        expect_identical(replace(got, is.na(got), NA), replace(want, is.na(want), NA))
      }
    }
  }
})

test_backends("sparse products take vectors, stay on the device and check shapes", {
  set.seed(4)
  x <- whole_sparse(20, 30)
  on_device <- gpu(x)
  want <- base::matrix(as.vector(x %*% (1:30 * 2)))
  expect_identical(host(on_device %*% (gpu(1:30) * 2L)), want)
  expect_false(is_float(gpu(x, "float32") %*% (1:30 * 2)))
  expect_on_device(t(on_device) %*% 1:20)
  expect_error(on_device %*% 1:31, class = "kiln_error_shape")
  expect_identical(host(on_device), x)
})

test_that("a sparse product does not depend on threads or instructions", {
  set.seed(5)
  x <- Matrix::rsparsematrix(2000, 1500, 0.1)
  dense <- random_matrix(2000, 17)
  with_executor("cpu", {
    products <- function() {
      on_device <- gpu(x)
      host(sparse_times_dense(on_device, sparse_times_dense(on_device, dense, TRUE)))
    }
    usual <- products()
    expect_identical(with_setting("threads", 1L, current_device()$threads, products()), usual)
    expect_identical(with_setting("simd", "baseline", current_device()$simd, products()), usual)
  })
})
