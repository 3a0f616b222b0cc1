without_call <- function(x) `attr<-`(x, "call", NULL)

# Stats' function for plain input, and kiln's for a gpuarray.
either_dist <- function(x, ...) {
  without_call(if (is_gpu(x)) dist(x, ...) else stats::dist(x, ...))
}

test_backends("every method follows stats on each pair of edge values", {
  values <- c(0, 1, -2, Inf, -Inf, NA, NaN, 1e308, -1e308, 1e-310, 3e-308, .Machine$double.xmin)
  column <- rep(values, 2L)
  inputs <- list(column, cbind(column, seq_along(column) %% 3), matrix(column, 24L, 20L))
  expect_like_base(either_dist, cases_of(inputs[1:2], as.list(dist_methods[1:5])))
  expect_like_base(either_dist, cases_of(inputs[3L], as.list(dist_methods[1:5])), ulps = 8)
  expect_like_base(
    either_dist,
    cases_of(inputs, list("minkowski"), p = list(0.5, 1, 2, 3)),
    ulps = 32
  )
})

test_backends("left-out columns scale a distance up", {
  set.seed(1L)
  inputs <- lapply(c(3L, 40L), function(columns) {
    x <- matrix(stats::rpois(30L * columns, 1) * stats::rnorm(30L * columns), 30L)
    x[sample(length(x), 6L)] <- c(NA, NaN, Inf, -Inf, NA, Inf)
    x[7L, ] <- NA
    x[8:9, ] <- 0
    x
  })
  expect_like_base(either_dist, cases_of(inputs, as.list(dist_methods), p = list(1.5)), ulps = 16)
})

test_backends("binary warns only where an infinite value meets another", {
  inputs <- list(c(Inf, 1, 2), rbind(c(Inf, NA), c(NA, 1)), c(NA, 1, 0))
  expect_like_base(either_dist, cases_of(inputs, list("binary")))
})

test_backends("arguments, labels and odd shapes are stats'", {
  x <- matrix(c(1, 2, 4, 0, 5, 9.5), 3L, dimnames = list(letters[1:3], c("u", "v")))
  cases <- list(
    list(x, "man", TRUE, TRUE),
    list(x, "euclidian", upper = NULL),
    list(x, "m"),
    list(x, "minkowski", p = 0),
    list(x, "minkowski", p = NA),
    list(x, "minkowski", p = 1:2),
    list(x, p = "a"),
    list(x > 1, "binary"),
    list(x[0L, ]),
    list(x[1L, , drop = FALSE]),
    list(x[, 0L]),
    list(x + 1i),
    list(c(a = .Machine$integer.max, b = -5L, c = NA)),
    list(array(1:8, c(2L, 2L, 2L))),
    list(stats::ts(x)),
    list(stats::dist(x))
  )
  expect_like_base(either_dist, cases)
  expect_identical(attr(dist(gpu(x), "max"), "call"), quote(dist(x = gpu(x), method = "max")))
  expect_base(either_dist(gpu(x, "float32")), either_dist(x))
})

test_that("plain input gives stats' result, with the user's call", {
  want <- stats::dist(USArrests, "man")
  attr(want, "call") <- quote(dist(x = USArrests, method = "man"))
  expect_identical(dist(USArrests, "man"), want)
})

test_backends("a result that cannot fit is refused at once", {
  expect_error(dist(gpu_seq(1, 1e8)), "gpu_knn", class = "kiln_error_memory")
})

test_backends("ties, and so hclust's merges, are stats'", {
  set.seed(2L)
  counts <- matrix(stats::rpois(60L * 50L, 2) + 1e6, 60L)
  for (x in list(as.matrix(iris[1:4]), as.matrix(mtcars), counts)) {
    for (method in c("euclidean", "manhattan", "binary")) {
      expect_base(either_dist(gpu(x), method), either_dist(x, method))
    }
  }
  got <- stats::hclust(dist(gpu(iris[1:4])), "average")
  want <- stats::hclust(stats::dist(iris[1:4]), "average")
  expect_identical(got[names(got) != "call"], want[names(want) != "call"])
  expect_identical(stats::cutree(got, 3L), stats::cutree(want, 3L))
})

test_backends("a dist's values stay on the device", {
  plain <- either_dist(as.matrix(USArrests))
  d <- either_dist(gpu(USArrests))
  expect_s3_class(d, "dist")
  uses <- alist(
    as.matrix(d),
    as.matrix(d)[3:5, "Ohio"],
    as.dist(d, upper = TRUE),
    without_call(as.dist(as.matrix(d), diag = TRUE)),
    d[],
    d[-1L],
    d[d > 100],
    `[<-`(d, 2:3, value = 0),
    1 - d / 2,
    -d + d * plain,
    sqrt(d),
    round(d, 1L),
    is.na(d),
    as.vector(d),
    c(d),
    sort(d),
    length(d),
    labels(d)
  )
  for (use in uses) {
    expect_matrix_stays(got <- gpu_sync(eval(use)), 50L)
    expect_base(got, eval(use, list(d = plain)), label = deparse1(use))
  }
  figures <- function(d) list(range(d), mean(d), quantile(d), median(d), summary(d), d[5L], d[[6L]])
  expect_matrix_stays(got <- figures(d), 50L)
  expect_equal(got, figures(plain), tolerance = 1e-15)
})

test_backends("code that knows only stats' dist takes it", {
  plain <- either_dist(as.matrix(USArrests))
  d <- either_dist(gpu(USArrests))
  expect_identical(format(d), format(plain))
  expect_identical(stats::cmdscale(d), stats::cmdscale(plain))
  expect_identical(host(unserialize(serialize(d, NULL))), plain)
  expect_base(as.matrix(unserialize(serialize(d, NULL))), as.matrix(plain))
})

test_backends("as.dist() takes what stats' takes", {
  named <- matrix(1:9, 3L, dimnames = list(NULL, letters[1:3]))
  inputs <- list(named, t(named) / 2, named[, 1:2], named > 2, matrix(1), 1:3)
  expect_like_base(function(m) without_call(as.dist(m)), cases_of(inputs))
  m <- gpu(named)
  expect_identical(attr(as.dist(m), "call"), quote(as.dist.default(m = m)))
})

test_backends("print() shows the triangle, and of a large one fetches only a corner", {
  x <- as.matrix(USArrests)
  printed <- function(d) utils::capture.output(print(d, digits = 3L))
  expect_identical(printed(dist(gpu(x[1:5, ])))[-1L], printed(stats::dist(x[1:5, ])))
  d <- dist(gpu(x), upper = TRUE)
  expect_matrix_stays(lines <- printed(d), 50L)
  expect_identical(lines[-c(1L, length(lines))], printed(stats::dist(x[1:8, ], upper = TRUE)))
  expect_match(lines[length(lines)], "1197 more values")
})
