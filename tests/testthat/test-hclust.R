# A compiler may fuse a product and a sum in stats, on the processors that always can. Its roundings
# and its ties are then its own.
skip_if_stats_may_fuse <- function() skip_if_not(R.version$arch == "x86_64")

expect_stats_trees <- function(d, members = NULL, methods = linkages) {
  label <- deparse1(substitute(d))
  held <- gpu(d)
  differs <- vapply(methods, FUN.VALUE = NA, function(method) {
    got <- hclust(held, method, members)
    want <- stats::hclust(d, method, host(members))
    got$call <- want$call
    !identical(got, want)
  })
  expect(!any(differs), sprintf("%s: other trees for %s", label, toString(methods[differs])))
}

random_points <- function(count, columns) base::matrix(stats::rnorm(count * columns), count)

drawn_dist <- function(count, values) {
  stats::as.dist(base::matrix(base::sample(values, count^2, replace = TRUE), count))
}

# The last point is every other's nearest.
inward_dist <- function(count) {
  x <- random_points(count, 30L) * stats::runif(count, 1, 3)
  stats::dist(x[base::order(base::rowSums(x^2), decreasing = TRUE), ])^2
}

test_backends("hclust() gives stats' trees of R's data sets", {
  skip_if_stats_may_fuse()
  expect_stats_trees(stats::dist(USArrests))
  expect_stats_trees(UScitiesD)
  expect_stats_trees(eurodist)
  skip_if(is_quick())
  expect_stats_trees(stats::dist(iris[1:4]))
  expect_stats_trees(stats::dist(faithful, "maximum"))
  expect_stats_trees(stats::dist(quakes[4:5], "manhattan"))
})

test_backends("ties go as in stats", {
  skip_if_stats_may_fuse()
  set.seed(1L)
  for (count in c(2:5, base::sample(6:60, if (is_quick()) 2L else 60L, replace = TRUE))) {
    expect_stats_trees(drawn_dist(count, 1:3))
    expect_stats_trees(drawn_dist(count, 0:40))
    expect_stats_trees(drawn_dist(count, -3:3 / 10))
    expect_stats_trees(stats::dist(round(random_points(count, 3L)), "manhattan"))
  }
  expect_stats_trees(stats::dist(expand.grid(1:7, 1:7)))
  expect_stats_trees(drawn_dist(40L, c(0.1, 0.1)))
})

test_backends("rows that span blocks and threads merge alike", {
  skip_if_stats_may_fuse()
  set.seed(2L)
  expect_stats_trees(drawn_dist(530L, 1:200), methods = c("single", "median"))
  skip_if(is_quick())
  expect_stats_trees(inward_dist(600L))
  expect_stats_trees(drawn_dist(1100L, 1:1000))
  # More than one batch.
  many <- stats::dist(round(random_points(4200L, 4L), 1L), "manhattan")
  expect_stats_trees(many, methods = c("single", "ward.D2", "centroid"))
})

test_that("every instruction set gives one tree", {
  set.seed(3L)
  d <- drawn_dist(150L, 1:300 / 7)
  with_executor("cpu", {
    trees <- function() lapply(linkages, hclust, d = gpu(d))
    expect_identical(with_setting("simd", "baseline", current_device()$simd, trees()), trees())
  })
})

test_backends("members weigh the clusters", {
  skip_if_stats_may_fuse()
  set.seed(4L)
  d <- stats::dist(random_points(40L, 3L))^2
  expect_stats_trees(d, exp(stats::rnorm(40L)))
  expect_stats_trees(d, gpu(base::sample(5L, 40L, replace = TRUE)))
  expect_stats_trees(d, base::table(c(1:40, 1:7)))
})

test_backends("the result is a standard hclust, and the distances stay as they were", {
  d <- dist(gpu(USArrests))
  before <- host(d + 0)
  tree <- hclust(d, "ave")
  want <- stats::hclust(before, "ave")
  expect_identical(host(d), before)
  expect_identical(tree$call, quote(hclust(d = d, method = "ave")))
  expect_identical(stats::cutree(tree, 2:5), stats::cutree(want, 2:5))
  expect_equal(stats::as.dendrogram(tree), stats::as.dendrogram(want))
  expect_equal(c(stats::cophenetic(tree)), c(stats::cophenetic(want)))
  grDevices::pdf(NULL)
  expect_silent(plot(tree))
  grDevices::dev.off()
})

test_that("plain distances go to stats, under the user's call", {
  want <- stats::hclust(eurodist, "single")
  want$call <- quote(hclust(d = eurodist, method = "single"))
  expect_identical(hclust(eurodist, "single"), want)
})

test_that("another package's version records the user's call", {
  expect_silent_process({
    others <- list(
      hclust = function(d, ...) list(call = match.call()),
      dist = function(x, ...) structure(sqrt(x), call = match.call())
    )
    attach(others, warn.conflicts = FALSE)
    library(kiln)
    stopifnot(
      identical(hclust(1)$call, quote(hclust(d = 1))),
      identical(attr(dist(4), "call"), quote(dist(x = 4))),
      inherits(try(dist("a"), silent = TRUE), "try-error")
    )
  })
})

test_backends("lazy, integer and float32 distances are clustered on the device", {
  set.seed(5L)
  plain <- drawn_dist(60L, 1:999)
  d <- gpu(plain)
  expect_type(d, "integer")
  expect_identical(hclust(d^2, "single")[1:3], stats::hclust(plain^2, "single")[1:3])
  expect_identical(hclust(gpu(plain, "float32"))[1:3], stats::hclust(plain)[1:3])
  events <- events_of(c("download", "host"), hclust(sqrt(d)))
  expect_identical(events$event, "download")
  expect_identical(events$bytes, 16 * 59)
})

test_backends("hclust() judges its arguments as stats does", {
  d <- stats::dist(c(a = 1, b = 3, c = 7, d = 15))
  flawed <- lapply(c(NA, NaN, Inf, -Inf), function(flaw) list(replace(d, 5L, flaw), "single"))
  long <- stats::dist(1:70)
  cases <- list(
    list(replace(long, 40L, Inf)),
    list(replace(long, length(long), NA), "ward.D2"),
    list(d, "m"),
    list(d, NA),
    list(d, c("single", "average")),
    list(d, "centroid", 1:3),
    list(d, "average", c(1, NA, 1, 1)),
    list(d, "average", letters[1:4]),
    list(stats::dist(1)),
    list(1:6),
    list(structure(1:5, Size = 4L, class = "dist")),
    list(structure(1:7, Size = 4L, class = "dist"))
  )
  summarise <- function(f, arguments) {
    found <- outcome(do.call(f, arguments)[1:5])
    if (inherits(found$value, "failed")) {
      found$value <- conditionMessage(found$value[[1L]])
    }
    found
  }
  for (case in c(flawed, cases)) {
    want <- summarise(stats::hclust, case)
    expect_identical(summarise(hclust, c(list(gpu(case[[1L]])), case[-1L])), want)
  }
  failure <- expect_error(hclust(gpu(d) / 0), class = "kiln_error_argument")
  expect_identical(conditionCall(failure), quote(hclust(gpu(d) / 0)))
  expect_message(tree <- hclust(gpu(d), "ward"), "renamed")
  expect_identical(tree$method, "ward.D")
})

test_backends("huge distances give a sound tree or an error", {
  d <- gpu(stats::dist(c(1, 3, 7, 15)))
  expect_identical(hclust(d * 2^1020)$height, c(2, 6, 14) * 2^1020)
  expect_error(hclust(d * 1e200, "ward.D2"), "No finite distance", class = "kiln_error_argument")
  expect_error(hclust(d, "average", numeric(4L)), "No finite distance")
})

test_backends("hclust() needs one working copy, and frees it even when interrupted", {
  skip_if(is_quick())
  d <- gpu_sync(dist(gpu(cbind(sqrt(1:4200)))))
  squares <- d^2
  bytes <- 8 * length(d)
  with_little_memory(bytes + 100 * 4200, {
    before <- current_device()$in_use
    expect_length(hclust(squares)$height, 4199L)
    expect_identical(current_device()$in_use, before)
    leave <- function(done) stop("left at ", done)
    expect_error(.Call(ffi_agglomerate, d, 0L, base::rep(1, 4200L), leave), "left at 3995")
    expect_identical(current_device()$in_use, before)
  })
  with_little_memory(bytes / 2, expect_error(hclust(d), class = "kiln_error_memory"))
})

test_that("more than 2^31 distances are clustered", {
  skip_if(is_quick())
  with_executor("interpreter", {
    skip_if(current_device()$memory < 60e9, "too little device memory")
    set.seed(6L)
    x <- base::sample(1e9, 70000L)
    d <- dist(gpu(cbind(x)), "manhattan")
    tree <- hclust(d, "single")
    discard(d)
    expect_identical(tree$height, base::sort(diff(base::sort(as.double(x)))))
  })
})
