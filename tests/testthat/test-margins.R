margins <- c("colSums", "rowSums", "colMeans", "rowMeans")

test_executors("margins are right for tall, wide and odd shapes", {
  set.seed(4)
  shapes <- list(
    c(1, 1),
    c(1, 700),
    c(700, 1),
    c(3, 20011),
    c(20011, 3),
    c(17, 33),
    c(100, 1001),
    c(256, 40),
    c(257, 1100),
    c(512, 17),
    c(513, 17),
    c(2049, 70),
    c(5000, 3)
  )
  for (shape in shapes) {
    x <- matrix(round(stats::rnorm(prod(shape), 3) * 2^20) / 2^20, shape[1L])
    x[sample(length(x), length(x) %/% 50)] <- NA
    for (name in margins) {
      cases <- cases_of(list(x), na.rm = list(TRUE, FALSE))
      expect_like_base(name, cases, ulps = endsWith(name, "Means"))
    }
  }
})

test_backends("margins follow base R for types, names, arrays and bad input", {
  cube <- array(1:24, 2:4, list(a = c("x", "y"), b = NULL, c = letters[1:4]))
  special <- cbind(c(Inf, -Inf), c(NaN, 1), c(NA, NA), c(1e308, 1e308), c(Inf, 1))
  values <- c(shaped_values(), list(cube, matrix(0, 3L, 0L), special[, -3L], special[, -2L]))
  for (name in margins) {
    expect_like_base(name, cases_of(values, na.rm = list(TRUE, FALSE), dims = list(0, 1, 2L, 3)))
  }
  expect_like_base(colSums, list(list(cube, na.rm = NA)))
})

test_executors("a margin fuses with what comes before and after it", {
  x <- matrix(seq(-2, 2, length.out = 6000), 300L)
  softmax <- function(x) {
    e <- exp(x)
    e / rowSums(e)
  }
  resident <- gpu(x)
  expect_identical(events_of("kernel", gpu_sync(softmax(resident)))$name, c("reduce", "map"))
  expect_base(softmax(resident), softmax(x), ulps = 4)
  expect_base(colSums(t(resident) > 0), colSums(t(x) > 0))
})
