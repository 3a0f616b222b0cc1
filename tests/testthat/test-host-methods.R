# Functions that know nothing of kiln read a gpuarray through ALTREP.

test_backends("base functions give their usual answers for a vector", {
  set.seed(12)
  plain <- c(round(stats::rnorm(99L), 1L), 1 / 3)
  calls <- alist(
    sort(x),
    order(x),
    rank(x),
    rev(x),
    cumsum(x),
    diff(x),
    which(x > 0),
    which.max(x),
    unique(x),
    duplicated(x),
    stats::median(x),
    stats::quantile(x),
    stats::mad(x),
    c(0, x),
    rep(x, 2L),
    x[x > 0],
    match(x, plain),
    plain %in% x,
    0.333333333333333 %in% x,
    table(x),
    cut(x, 3L),
    tabulate(x + 5),
    split(x, 1:2),
    tapply(x, rep(1:4, 25L), mean),
    sapply(x, abs),
    outer(x, 1:2),
    paste(x),
    format(x),
    as.character(x),
    summary(x),
    stats::cor(x, plain^2),
    stats::fft(x),
    stats::t.test(x)$p.value,
    stats::ecdf(x)(0),
    stats::coef(stats::lm(plain^2 ~ x)),
    stats::density(x)$y,
    stats::weighted.mean(x, plain^2),
    cbind(x, 1),
    data.frame(x, y = 1),
    as.data.frame(x),
    utils::head(x, 3L),
    utils::tail(x, 3L),
    matrix(x, 10L),
    max(0, x),
    replace(plain, 1:100, x),
    seq_along(x),
    append(x, 1),
    stats::approx(x, n = 3L),
    findInterval(x, -1:1),
    is.vector(x),
    is.vector(x, "integer"),
    rle(x),
    embed(x, 2L),
    toeplitz(x),
    stats::diffinv(x),
    mahalanobis(x, plain * 0, diag(100L)),
    stats::kernapply(x, stats::kernel("daniell", 2L)),
    graphics::barplot(x, plot = FALSE),
    subset(x, x > 1),
    as.list(x),
    all.equal(x, plain),
    stats::optim(c(0, 1), function(p) sum((x - p[1L])^2) + p[2L]^2)$par
  )
  for (call in calls) {
    expect_equal(
      host(eval(call, list(x = gpu(plain)))),
      eval(call, list(x = plain)),
      label = deparse1(call)
    )
  }
})

test_backends("base functions give their usual answers for a matrix", {
  plain <- as.matrix(datasets::USArrests)
  calls <- alist(
    scale(x),
    apply(x, 2L, stats::median),
    sweep(x, 2L, colMeans(x)),
    stats::cor(x),
    stats::cov(x),
    svd(x)$d,
    qr(x)$rank,
    solve(crossprod(x)),
    chol(crossprod(x)),
    det(crossprod(x)),
    eigen(crossprod(x))$values,
    isSymmetric(crossprod(x)),
    diag(x),
    x[2:3, "Rape"],
    aperm(x),
    rbind(x, 1),
    unique(x),
    summary(x),
    stats::prcomp(x)$sdev,
    stats::hclust(stats::dist(x))$height,
    utils::head(x),
    utils::tail(x),
    as.data.frame(x),
    cbind(x, datasets::USArrests),
    rbind(datasets::USArrests, x),
    subset(x, x[, 1L] > 15, Murder:Assault),
    max.col(x, "first"),
    rowsum(x, rep(1:2, 25L)),
    kronecker(x, 1:2),
    upper.tri(x),
    is.vector(x),
    grDevices::as.raster(x / 400)
  )
  for (call in calls) {
    expect_equal(
      host(eval(call, list(x = gpu(plain)))),
      eval(call, list(x = plain)),
      label = deparse1(call)
    )
  }
})

test_backends("generics go by dim, not by a class that base::drop() left stale", {
  plain <- c(2, 1, 2)
  stale <- base::drop(gpu(matrix(plain)))
  expect_s3_class(stale, "matrix")
  for (f in list(
    unique,
    duplicated,
    anyDuplicated,
    summary,
    utils::head,
    utils::tail,
    t,
    as.matrix,
    rev
  )) {
    expect_identical(host(f(stale)), f(plain))
  }
  expect_identical(as.data.frame(stale), data.frame(stale = plain))
  expect_identical(graphics::boxplot(stale, plot = FALSE), graphics::boxplot(plain, plot = FALSE))
  expect_identical(class(stale + 1), class(gpu(plain)))
})

test_that("every base generic with a matrix or array method has one for gpuarray", {
  generics <- function(class) {
    methods <- attr(utils::.S3methods(class = class), "info")
    home <- vapply(
      methods$generic,
      function(name) environmentName(topenv(environment(get(name)) %||% baseenv())),
      ""
    )
    methods$generic[home %in% c("base", "stats", "utils", "graphics", "grDevices")]
  }
  expect_identical(
    setdiff(c(generics("matrix"), generics("array")), generics("gpuarray")),
    character()
  )
})

test_backends("a Date, a difftime or a data frame can be the other operand", {
  skip_if(getRversion() < "4.3.0", "needs chooseOpsMethod()")
  others <- list(as.Date("2020-01-01"), as.difftime(1:2, units = "mins"), data.frame(a = 1:2))
  for (other in others) {
    expect_identical(host(gpu(c(1, 2)) + other), c(1, 2) + other)
    expect_identical(host(other - gpu(c(1, 2))), other - c(1, 2))
  }
  expect_error(gpu(1:2) + factor(1:2), class = "kiln_error_type")
})

test_backends("a subclass's method that calls NextMethod() runs once", {
  local_methods <- list(
    mean.percent = function(x, ...) 100 * NextMethod(),
    unique.percent = function(x, ...) 100 * NextMethod(),
    Math.percent = function(x, ...) 100 * NextMethod(),
    print.percent = function(x, ...) {
      cat("percent\n")
      NextMethod()
    }
  )
  for (name in names(local_methods)) {
    .S3method(sub("[.]percent$", "", name), "percent", local_methods[[name]])
  }
  plain <- structure(c(1, -2, 4), class = "percent")
  x <- gpu(c(1, -2, 4))
  class(x) <- c("percent", class(x))
  for (f in list(mean, unique, abs)) {
    expect_identical(host(f(x)), f(plain))
  }
  expect_length(grep("percent", capture.output(print(x))), 1L)
})
