# A GPU takes Euclidean distances from products from 737 rows of 17 columns on.
rows_for_products <- 741L

expect_distances <- function(x, method = "euclidean", p = 2, ulps = 0, most = NULL, type = NULL) {
  held <- if (is.null(type)) gpu(x) else gpu(x, type)
  got <- triangle_distances(held, method, p, most)
  want <- as.vector(suppressWarnings(stats::dist(host(held), method, p = p)))
  label <- sprintf("%s of %s[%d, %d]", method, typeof(x), nrow(x), ncol(x))
  expect_base(got, want, ulps = ulps, label = label)
}

counts_matrix <- function(rows, columns) matrix(stats::rpois(rows * columns, 1), rows)

with_holes <- function(x) {
  x[sample(length(x), 8L)] <- c(NA, NaN, Inf, -Inf, NA, Inf, NA, NA)
  x[nrow(x) - 1L, ] <- NA
  x
}

test_backends("every Euclidean distance keeps its digits", {
  set.seed(1L)
  shapes <- list(c(90L, 2L), c(90L, 150L), c(rows_for_products, 17L), c(rows_for_products, 70L))
  for (shape in shapes[
    if (is_on_cpu()) {
      1:2
    } else if (is_quick()) {
      3L
    } else {
      1:4
    }
  ]) {
    inputs <- hard_points(shape[1L], shape[2L])
    for (name in names(inputs)) {
      got <- triangle_distances(gpu(inputs[[name]]), "euclidean", 2)
      expect_base(got, as.vector(stats::dist(inputs[[name]])), ulps = 450, label = name)
    }
  }
})

test_backends("few columns give stats' very bits", {
  set.seed(2L)
  for (columns in c(1L, 5L, 16L)) {
    x <- random_matrix(if (columns == 5L) 600L else 70L, columns)
    for (method in dist_methods[1:5]) {
      expect_distances(x, method)
      expect_distances(with_holes(x), method)
    }
  }
})

test_backends("whole numbers stay exact, of any type and at any width", {
  set.seed(3L)
  x <- counts_matrix(rows_for_products, 41L) * 37L + 100000L
  x[seq(1L, 700L, by = 2L), ] <- x[2L, col(x)[1:350, ]]
  expect_distances(x)
  expect_distances(x + 1e12)
  expect_distances(x, type = "float32")
  expect_distances(x > 100000L)
  expect_distances(replace(x, 900L, NA))
})

test_backends("products give way to differences where a row is not finite or could overflow", {
  set.seed(4L)
  x <- random_matrix(rows_for_products, 20L)
  for (value in c(NA, Inf, 1e154, 1e300)) {
    expect_distances(replace(x, cbind(rows_for_products, 19:20), value), ulps = 8)
  }
})

test_backends("equal rows are equally far from every other, wherever they lie", {
  set.seed(5L)
  x <- hard_points(rows_for_products, 30L)$near_duplicates
  x[1:200, ] <- x[rep(rows_for_products, 200L), ]
  square <- unname(host(as.matrix(dist(gpu(x)))))
  expect_identical(square[1:200, ], square[rep(rows_for_products, 200L), ])
})

test_backends("long rows are cut into parts, for every method", {
  set.seed(6L)
  for (shape in list(c(2L, 1501L), c(3L, 9001L), c(16L, 1000L), c(21L, 1100L), c(131L, 790L))) {
    x <- counts_matrix(shape[1L], shape[2L])
    holed <- with_holes(x + 0)
    for (method in dist_methods) {
      ulps <- switch(method, canberra = 200, minkowski = 2, 0)
      expect_distances(x, method, p = 3, ulps = ulps)
      expect_distances(holed, method, p = 3, ulps = ulps)
    }
  }
})

test_backends("every power follows stats", {
  set.seed(7L)
  x <- with_holes(random_matrix(20L, 19L))
  for (p in c(0.3, 1:8, 2.5)) {
    expect_distances(x, "minkowski", p, ulps = 16)
  }
})

test_backends("the length of a run changes nothing", {
  set.seed(8L)
  x <- counts_matrix(13L, 700L)
  x[5L, 2L] <- NA
  for (method in c("euclidean", "binary", "maximum")) {
    for (most in c(1, 5)) {
      expect_distances(x, method, most = most)
      expect_distances(x[, 1:3], method, most = most)
    }
  }
  expect_distances(counts_matrix(1300L, 20L), most = 601)
})

test_that("every instruction set and number of threads gives stats' distances", {
  set.seed(9L)
  with_executor("cpu", {
    usual <- current_device()$simd
    inputs <- lapply(list(c(140L, 150L), c(5L, 999L)), function(shape) {
      with_holes(counts_matrix(shape[1L], shape[2L]) + 0)
    })
    for (simd in unique(c("baseline", if (usual != "baseline") "avx2", usual))) {
      with_setting("simd", simd, usual, {
        for (method in dist_methods) {
          lapply(inputs, expect_distances, method, 1.5, if (method %in% "binary") 0 else 100)
        }
      })
    }
    for (x in list(gpu(random_matrix(600L, 40L)), gpu(random_matrix(4L, 1e5)))) {
      run <- function() host(triangle_distances(x, "euclidean", 2))
      expect_identical(with_setting("threads", 1, current_device()$threads, run()), run())
    }
  })
})

test_backends("a triangle is read rightly beyond 2^31 cells", {
  size <- 70001
  positions <- below_diagonal_positions(size)
  for (column in c(1, 2, 45000, size - 2)) {
    start <- column * size - column * (column + 1) / 2
    expect_base(view_values(positions, 2, 1, start - 1), column * size + c(0, column + 2))
    expect_identical(dist_positions(column, column + 1, size), start + 1)
  }
})

test_that("a triangle is written rightly beyond 2^32 cells", {
  with_executor("interpreter", {
    skip_if(is_quick() || current_device()$memory < 5e10, "needs 35 GB")
    set.seed(10L)
    size <- 93001
    x <- counts_matrix(size, 17L)
    rows <- c(1, 2, 30000, 50001, 80000, size - 1, size)
    x[size, ] <- x[80000, ]
    for (method in c("euclidean", "manhattan")) {
      d <- triangle_distances(gpu(x), method, 2)
      pairs <- utils::combn(rows - 1, 2L)
      got <- gather_values(d, dist_positions(pairs[1L, ], pairs[2L, ], size))
      expect_base(got, as.vector(stats::dist(x[rows, ], method)))
      rm(d, got)
      gc()
    }
  })
})

test_backends("dist() and as.matrix() need no more than twice the input and the output", {
  set.seed(11L)
  for (shape in list(c(rows_for_products, 32L), c(40L, 20000L), c(3L, 200000L))) {
    x <- gpu(counts_matrix(shape[1L], shape[2L]) + 0)
    # The input is already counted once. The rest is for rounding to whole tiles.
    room <- 8 * (1.1 * length(x) + choose(nrow(x), 2L))
    for (method in c("euclidean", "canberra")) {
      expect_matrix_stays(d <- with_little_memory(room, gpu_sync(dist(x, method))), 1L)
      square <- with_little_memory(8 * nrow(x)^2 + 1000, gpu_sync(as.matrix(d)))
      expect_base(square, as.matrix(host(d)))
    }
  }
})
