test_backends("every Euclidean distance keeps its digits", {
  set.seed(1L)
  for (columns in c(2L, 17L, 150L)) {
    inputs <- hard_points(90L, columns)
    for (name in names(inputs)) {
      got <- triangle_distances(gpu(inputs[[name]]), "euclidean", 2, cells = 2000)
      expect_base(got, as.vector(stats::dist(inputs[[name]])), ulps = 450, label = name)
    }
  }
})

test_backends("the size of a panel changes nothing", {
  set.seed(2L)
  x <- matrix(stats::rpois(13L * 20L, 1), 13L)
  x[5L, 2L] <- NA
  for (method in c("euclidean", "binary", "maximum")) {
    for (cells in c(1, 30, 150)) {
      expect_base(triangle_distances(gpu(x), method, 2, cells), as.vector(stats::dist(x, method)))
    }
  }
})

test_backends("a triangle is read rightly beyond 2^31 cells", {
  height <- 70001
  positions <- below_diagonal_positions(height, height)
  for (column in c(1, 2, 45000, height - 2)) {
    start <- column * height - column * (column + 1) / 2
    expect_base(view_values(positions, 2, 1, start - 1), column * height + c(0, column + 2))
    expect_identical(dist_positions(column, column + 1, height), start + 1)
  }
})

test_backends("panels stay on the device, and leave nothing behind", {
  set.seed(3L)
  for (columns in c(10L, 30L)) {
    plain <- hard_points(400L, columns)$near_duplicates
    x <- gpu(plain)
    for (method in c("euclidean", "canberra")) {
      gc()
      before <- current_device()$in_use
      expect_matrix_stays(d <- triangle_distances(x, method, 2, cells = 2^14), 1L)
      expect_lt(current_device()$in_use - before, 8 * (length(d) + length(x)))
      rm(d)
    }
    expect_base(x, plain)
  }
})
