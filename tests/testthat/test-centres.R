# Squared distances, points by centres, with the roundings of stats.
scores_of <- function(x, centres) {
  scores <- 0
  for (k in seq_len(ncol(x))) {
    scores <- scores + base::outer(x[, k], centres[, k], "-")^2
  }
  replace(scores, is.na(scores), Inf)
}

first_least <- function(scores) base::max.col(-scores, "first")

points_of <- function(x) measured_points(stored(gpu(x)))

# Rows, columns and centres on both sides of each kernel's limits.
centre_shapes <- function() {
  shapes <- list(
    c(301, 1, 5),
    c(530, 2, 70),
    c(257, 5, 33),
    c(140, 16, 8),
    c(130, 17, 40),
    c(333, 64, 100),
    c(97, 65, 31),
    c(100, 129, 20),
    c(170, 150, 131),
    c(35, 1030, 9),
    c(9, 40, 3)
  )
  lapply(if (is_quick()) shapes[-c(4L, 10L)] else shapes, as.integer)
}

# Calls `check(x, centres, label)` on points that products would misjudge.
for_hard_points <- function(check) {
  for (shape in centre_shapes()) {
    kinds <- hard_points(shape[1L], shape[2L])
    kinds[c("tiny", "huge")] <- list(kinds$tiny * 1e20, kinds$huge / 1e20)
    kinds[c("wild", "equal")] <- NULL
    for (kind in if (is_quick()) c("random", "coarse") else names(kinds)) {
      x <- kinds[[kind]]
      check(x, x[seq_len(shape[3L]), , drop = FALSE], paste(kind, toString(shape)))
    }
  }
}

test_backends("the nearest centre is the first with the least sum of squared differences", {
  set.seed(1L)
  for_hard_points(function(x, centres, label) {
    # Points that are all but halfway between two centres.
    pairs <- base::matrix(sample.int(nrow(centres), 120L, TRUE), 60L)
    share <- 0.5 + 10^stats::runif(60L, -16, -2)
    x <- rbind(
      x,
      centres[pairs[, 1L], , drop = FALSE] * share + centres[pairs[, 2L], ] * (1 - share)
    )
    centres[2L, ] <- if (nrow(x) %% 2L == 0L) NaN else 1e139
    got <- nearest_centres(points_of(x), centres)$cluster
    expect_identical(host(got), first_least(scores_of(x, centres)), label = label)
  })
})

test_backends("a point is told to move just if another cluster would cost less", {
  set.seed(2L)
  for_hard_points(function(x, centres, label) {
    scores <- scores_of(x, centres)
    cluster <- first_least(scores)
    cluster[1:5] <- sample.int(nrow(centres), 5L, TRUE)
    sizes <- sample(c(1L, 2L, 5L, 1000L), nrow(centres), TRUE)
    own <- cbind(seq_len(nrow(x)), cluster)
    costs <- t(t(scores) * (sizes / (sizes + 1)))
    costs[own] <- scores[own] * base::ifelse(sizes > 1L, sizes / (sizes - 1), 0)[cluster]
    best <- first_least(costs)
    partition <- list(cluster = gpu(cluster), centres = centres, sizes = sizes)
    got <- host(move_margins(points_of(x), partition))
    expect_identical(base::ifelse(got$margins < 0L, got$rivals, cluster), best, label = label)
    expect_true(all(got$rivals != cluster & got$rivals %in% seq_along(sizes)), label = label)
    if (startsWith(label, "random")) {
      least <- base::apply(replace(costs, own, Inf), 1L, min)
      expect_lt(max(costs[cbind(own[, 1L], got$rivals)] - least), 0.01 * ncol(x))
    }
  })
})

test_backends("a search gives the same in runs of rows, and with every instruction set", {
  set.seed(3L)
  x <- random_matrix(1001L, 7L)
  partition <- list(cluster = gpu(rep_len(1:21, 1001L)), centres = x[1:21, ], sizes = rep(48L, 21L))
  search <- function() {
    host(list(nearest_centres(points_of(x), x[1:21, ]), move_margins(points_of(x), partition)))
  }
  want <- search()
  expect_identical(with_replaced("rows_per_search", function(...) 333, search()), want)
  for (simd in c("baseline", "avx2", "avx512")) {
    expect_identical(with_setting("simd", simd, current_device()$simd, search()), want)
  }
})

test_backends("sums by cluster are right, and in order they have the roundings of one loop", {
  set.seed(4L)
  shapes <- list(c(1, 1, 1), c(4096, 2, 2), c(9001, 7, 3), c(20000, 3, 256), c(9000, 5, 5000))
  for (shape in lapply(shapes, as.integer)) {
    x <- random_matrix(shape[1L], shape[2L])
    centres <- random_matrix(shape[3L], shape[2L])
    mixed <- sample.int(shape[3L], shape[1L], TRUE)
    for (cluster in list(mixed, base::sort(mixed))) {
      sums_of <- function(x) {
        sums <- base::matrix(0, shape[3L], shape[2L])
        sums[base::sort(unique(cluster)), ] <- base::rowsum(x, cluster)
        sums
      }
      points <- list(x = gpu(x))
      sizes <- base::tabulate(cluster, shape[3L])
      means <- function(in_order) cluster_means(points, gpu(cluster), shape[3L], in_order)[-1L]
      want <- list(centres = sums_of(x) / sizes, sizes = sizes)
      expect_identical(means(TRUE), want)
      expect_equal(means(FALSE), want, tolerance = 1e-13)
      gaps <- x - centres[cluster, ]
      want <- list(sizes = sizes, sums = sums_of(gaps), squares = base::rowSums(sums_of(gaps^2)))
      expect_equal(cluster_gaps(points, gpu(cluster), centres), want, tolerance = 1e-13)
    }
  }
})
