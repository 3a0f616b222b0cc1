neighbours_by_stats <- function(x, k, query = NULL) {
  distances <- unname(as.matrix(stats::dist(rbind(x, query))))
  diag(distances) <- Inf
  distances <- distances[
    if (is.null(query)) TRUE else -seq_len(nrow(x)),
    seq_len(nrow(x)),
    drop = FALSE
  ]
  index <- matrix(
    apply(distances, 1L, function(row) order(row)[seq_len(k)]),
    ncol = k,
    byrow = TRUE
  )
  list(index = index, distance = matrix(distances[cbind(c(row(index)), c(index))], ncol = k))
}

expect_neighbours <- function(got, want, label = "neighbours") {
  expect_base(got$index, want$index, label = label)
  expect_base(got$distance, want$distance, ulps = 8, label = label)
}

test_backends("neighbours are exact on hard data", {
  set.seed(1L)
  # These are sorted, bounded by differences, and on a GPU bounded by products.
  shapes <- list(c(100L, 3L), c(260L, 1L), c(260L, 20L), c(741L, 3L), c(741L, 20L))
  for (shape in shapes[
    if (is_on_cpu()) {
      1:3
    } else if (is_quick()) {
      c(1L, 3L, 5L)
    } else {
      1:5
    }
  ]) {
    inputs <- hard_points(shape[1L], shape[2L])
    for (name in names(inputs)) {
      got <- gpu_knn(inputs[[name]], 4L)
      # Stats' squares of tiny gaps would underflow.
      scale <- if (name == "tiny") 2^400 else 1
      want <- neighbours_by_stats(inputs[[name]] * scale, 4L)
      want$distance <- want$distance / scale
      # Rounding alone orders a far row's neighbours, and stats rounds a long sum more often.
      if (shape[2L] > 16L && name %in% c("wild", "outlier")) {
        expect_base(got$distance, want$distance, ulps = 8, label = name)
      } else {
        expect_neighbours(got, want, name)
      }
    }
  }
})

test_backends("long lists of neighbours are those of a sort, for any types", {
  set.seed(6L)
  x <- matrix(stats::rpois(66000L * 3L, 20), ncol = 3L)
  query <- matrix(stats::rpois(33L * 3L, 20), ncol = 3L)
  distances <- apply(query, 1L, function(point) sqrt(base::colSums((t(x) - point)^2)))
  index <- apply(distances, 2L, order)[1:1025, ]
  sorted <- list(
    index = t(index),
    distance = t(matrix(distances[cbind(c(index), c(col(index)))], 1025L))
  )
  nearest <- function(k) lapply(sorted, function(part) part[, seq_len(k), drop = FALSE])
  for (k in if (is_quick()) 70L else c(1L, 33L, 70L, 1024L, 1025L)) {
    expect_neighbours(gpu_knn(x, k, query), nearest(k))
  }
  expect_neighbours(gpu_knn(gpu(x, "float32"), 5L, query + 0), nearest(5L))
  expect_neighbours(gpu_knn(gpu(x, "float32"), 5L, gpu(query, "float32")), nearest(5L))
})

test_backends("queries may lie anywhere, and k may be all the rows", {
  set.seed(2L)
  x <- random_matrix(150L, 4L)
  query <- rbind(x[1:3, ], random_matrix(5L, 4L), 1e9)
  for (k in c(1L, 7L, 150L)) {
    expect_neighbours(gpu_knn(x, k, query), neighbours_by_stats(x, k, query))
  }
  expect_neighbours(gpu_knn(x, 149L), neighbours_by_stats(x, 149L))
  expect_neighbours(gpu_knn(x[1:2, ], 1L), neighbours_by_stats(x[1:2, ], 1L))
  one <- x[1L, , drop = FALSE]
  expect_neighbours(gpu_knn(one, 1L, one), neighbours_by_stats(one, 1L, one))
})

test_backends("ties go to the lower index, in runs of any length", {
  set.seed(3L)
  for (x in hard_points(201L, 3L)[c("random", "coarse", "equal")]) {
    for (k in c(2L, 30L)) {
      got <- all_neighbours(gpu(x), gpu(x), k, TRUE, most = 70)
      expect_neighbours(got, lapply(neighbours_by_stats(x, k), as.vector))
    }
  }
})

test_backends("values whose squares overflow or underflow have neighbours too", {
  set.seed(4L)
  x <- random_matrix(60L, 3L)
  want <- neighbours_by_stats(x, 2L)
  for (scale in 2^c(-900, 1000)) {
    expect_neighbours(
      gpu_knn(x * scale, 2L),
      list(index = want$index, distance = want$distance * scale)
    )
  }
})

test_backends("any real input is taken, and queries label the result", {
  x <- as.matrix(USArrests[2:3])
  want <- lapply(neighbours_by_stats(x, 3L), `rownames<-`, rownames(x))
  for (input in list(x, USArrests[2:3], gpu(x), gpu(x, "float32"))) {
    expect_neighbours(gpu_knn(input, 3L), want)
  }
  expect_base(gpu_knn(c(1, 5, 2), 1L)$index, matrix(c(3L, 3L, 1L)))
  expect_base(gpu_knn(x, 2L, x[0L, ])$index, matrix(0L, 0L, 2L))
})

test_backends("the search stays on the device, and leaves nothing large behind", {
  set.seed(5L)
  for (plain in hard_points(1000L, 3L)[c("random", "equal")]) {
    x <- gpu(plain)
    gc()
    before <- current_device()$in_use
    expect_matrix_stays(gpu_knn(x, 2L), 1L)
    expect_lt(current_device()$in_use - before, 500 * nrow(x))
    expect_base(x, plain)
  }
})

test_backends("mistakes are named", {
  x <- matrix(1:12, 4L)
  for (k in list(0, 4, 1.5, NA, 1:2, "1")) {
    expect_error(gpu_knn(x, k), "`k` must be a whole number from 1 to 3", class = "kiln_error")
  }
  expect_error(gpu_knn(replace(x, 2L, NA), 1), "`x` .* missing", class = "kiln_error_argument")
  expect_error(gpu_knn(x, 1, x / 0), "`query` .* infinite", class = "kiln_error_argument")
  expect_error(gpu_knn(x, 1, 1:3), "3 columns of `x`, not 1", class = "kiln_error_shape")
  expect_error(gpu_knn(1, 1), "two rows", class = "kiln_error_shape")
  expect_error(gpu_knn(x[, 0L], 1), "one column", class = "kiln_error_shape")
  expect_error(gpu_knn(iris, 1), "Species", class = "kiln_error_type")
  for (bad in list(x + 1i, letters, array(0, c(2L, 2L, 2L)), NULL)) {
    expect_error(gpu_knn(bad, 1), "real matrix", class = "kiln_error_type")
  }
})
