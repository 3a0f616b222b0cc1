information_by_splines <- function(x, bins = 10L, order = 3L, y = x) {
  spans <- bins - order + 1
  knots <- c(rep(0, order - 1L), 0:spans, rep(spans, order - 1L))
  weights <- function(x) {
    lapply(as.data.frame(x), function(column) {
      places <- base::pmin((column - min(column)) * spans / diff(range(column)), spans)
      if (order == 1L) {
        return(base::outer(base::findInterval(places, knots, TRUE), seq_len(bins), `==`) + 0)
      }
      splines::splineDesign(knots, places, order)
    })
  }
  entropy <- function(shares) -sum(shares[shares > 0] * log2(shares[shares > 0]))
  information <- function(a, b) {
    own <- entropy(base::colMeans(a)) + entropy(base::colMeans(b))
    own - entropy(base::crossprod(a, b) / nrow(a))
  }
  left <- weights(x)
  found <- vapply(weights(y), function(b) vapply(left, information, 0, b), numeric(ncol(x)))
  base::matrix(found, ncol(x), dimnames = dense_labels(list(colnames(x), colnames(y))))
}

expect_information <- function(got, want) expect_equal(host(got), want, tolerance = 1e-12)

test_backends("each order gives the information of its B-splines", {
  skip_if_not_installed("splines")
  x <- base::as.matrix(datasets::mtcars)
  expect_information(gpu_mutual_info(datasets::mtcars), information_by_splines(x))
  for (case in list(c(2, 1), c(10, 1), c(2, 2), c(7, 2), c(4, 4), c(20, 7))) {
    want <- information_by_splines(x[, 1:5], case[1L], case[2L])
    expect_information(gpu_mutual_info(x[, 1:5], case[1L], case[2L]), want)
  }
  expect_information(gpu_mutual_info(0:7, 8, 1), base::matrix(3))
  whole <- `storage.mode<-`(x[, 2:4], "integer")
  expect_information(gpu_mutual_info(whole), information_by_splines(whole))
  expect_information(gpu_mutual_info(gpu(whole, "float32")), information_by_splines(whole))
})

test_backends("tiles and panels change nothing, for one set or two", {
  skip_if_not_installed("splines")
  set.seed(1L)
  x <- random_matrix(40L, 8L) + stats::rnorm(40L)
  y <- cbind(a = x[, 1L]^2, b = stats::runif(40L), c = x[, 2L], d = 1:40)
  for (budget in c(250, 1e6)) {
    found <- host(mutual_information(gpu(x), NULL, 5L, 3L, budget))
    expect_information(found, information_by_splines(x, 5L))
    expect_identical(found, t(found))
    found <- mutual_information(gpu(x), gpu(y), 5L, 3L, budget)
    expect_information(found, information_by_splines(x, 5L, y = y))
  }
  expect_information(gpu_mutual_info(x, y = 1:40), information_by_splines(x, y = cbind(1:40)))
})

test_backends("the result stays on the device, and the input is unchanged", {
  set.seed(2L)
  plain <- random_matrix(200L, 30L)
  x <- gpu(plain)
  expect_matrix_stays(found <- gpu_mutual_info(x), ncol(x))
  expect_true(is_gpu(found))
  expect_identical(host(x), plain)
})

test_backends("a column's place and scale do not matter", {
  x <- cbind(-8:8, (-8:8)^2 - 32)
  want <- host(gpu_mutual_info(x))
  for (moved in list(x * 2^1018, x * 2^-1074, x + 2^52)) {
    expect_information(gpu_mutual_info(moved), want)
  }
})

test_backends("a constant column gives 0, and one that is not finite gives NA", {
  x <- cbind(1:5, c(2, 9, 4, 4, 1), 0.1, 0, c(1:4, NA), c(NaN, 1:4), c(1:4, Inf), NA, -Inf)
  found <- expect_silent(host(gpu_mutual_info(x)))
  want <- base::matrix(NA_real_, 9L, 9L)
  want[1:4, 1:4] <- 0
  want[1:2, 1:2] <- host(gpu_mutual_info(x[, 1:2]))
  expect_information(found, want)
  expect_identical(found[3:9, ], want[3:9, ])
  expect_identical(host(gpu_mutual_info(cbind(1, 2))), base::matrix(0, 2L, 2L))
})

test_backends("bad arguments are refused", {
  x <- base::matrix(sin(1:40), 20L)
  for (bins in list(1, 2.5, NA, 1e6, "3", 3:4)) {
    expect_error(gpu_mutual_info(x, bins), "`bins`", class = "kiln_error_argument")
  }
  for (order in c(0, 11)) {
    expect_error(gpu_mutual_info(x, 10, order), "`order`", class = "kiln_error_argument")
  }
  expect_error(gpu_mutual_info(x, y = 1:3), "rows", class = "kiln_error_shape")
  expect_error(gpu_mutual_info(x[0L, ]), class = "kiln_error_shape")
  expect_error(gpu_mutual_info(base::array(0, c(2L, 2L, 2L))), class = "kiln_error_shape")
  expect_error(gpu_mutual_info(x, y = letters), "`y`", class = "kiln_error_type")
  expect_error(gpu_mutual_info(x * 1i), class = "kiln_error_type")
})
