test_backends("t(), drop() and the coercions match base R", {
  for (name in c("t", "drop", "as.vector", "as.matrix", "as.numeric", "as.integer", "as.logical")) {
    expect_like_base(name, cases_of(shaped_values()))
  }
  modes <- list("numeric", "integer", "logical", "character", "list", "nonsense")
  expect_like_base(as.vector, cases_of(shaped_values(), modes))
})

test_backends("replacing dim, names and dimnames matches base R", {
  values <- shaped_values()[1:16]
  expect_like_base("dim<-", cases_of(values, list(NULL, 6L, c(3, 2), c(1, 2, 3), "a")))
  expect_like_base("names<-", cases_of(values, list(NULL, letters[1:2], letters[1:6])))
  expect_like_base("dimnames<-", cases_of(values, list(NULL, list(1:2, NULL), list(1:7))))
})

test_backends("changes of shape move no value, and keep the class true", {
  x <- gpu(as.double(1:600))
  expect_identical(
    nrow(gpu_profile({
      y <- x
      dim(y) <- c(600, 1)
      colnames(y) <- "only"
      z <- drop(t(as.matrix(as.vector(y))))
      names(z) <- 1:600
    })),
    0L
  )
  expect_identical(class(y), c("gpumatrix", "gpuarray", "matrix", "array", "double", "numeric"))
  expect_identical(class(z), c("gpudouble", "gpuarray", "double", "numeric"))
  expect_null(dim(x))
})

test_executors("transposes of any shape are right, alone and in expressions", {
  for (shape in list(c(2, 3), c(3, 1001), c(1001, 3), c(129, 257), c(700, 530))) {
    x <- matrix(seq_len(prod(shape)), shape[1L])
    expect_base(t(gpu(x)), t(x))
    by_row <- as.double(seq_len(shape[1L]))
    expect_base(t(gpu(x) - by_row) * 2 + t(x), t(x - by_row) * 2 + t(x))
  }
})

test_backends("any chain of transposes, reshapes and recycling is right", {
  set.seed(7)
  divisors <- which(720 %% 1:720 == 0)
  for (case in seq_len(if (is_quick()) 20L else 150L)) {
    rows <- sample(divisors, 5L, replace = TRUE)
    periods <- sample(c(divisors, 7, 11), 5L, replace = TRUE)
    shuffle <- function(x) {
      for (step in 1:5) {
        dim(x) <- c(rows[step], 720 / rows[step])
        x <- t(x + suppressWarnings(seq_len(periods[step]) * 1000 + x))
      }
      x
    }
    expect_like_base(shuffle, list(list(1:720)))
  }
})

test_backends("a namespace that does not import kiln gets plain values from as.*()", {
  x <- gpu(matrix(c(1, 2, 3, 4), 2L))
  coerce <- function(x) {
    list(as.vector(x), as.numeric(x), as.matrix(x), as.integer(x), as.logical(x))
  }
  expect_true(all(vapply(coerce(x), is_gpu, NA)))
  environment(coerce) <- asNamespace("stats")
  expect_identical(coerce(x), coerce(host(x)))
})
