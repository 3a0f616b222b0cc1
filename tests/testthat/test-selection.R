test_executors("ifelse() matches base R on edge values", {
  expect_like_base(
    ifelse,
    list(all_combinations(edge_values$double, c(1, NA, NaN), c(-Inf, NA))),
    1:3
  )
})

test_backends("ifelse() takes its type from the data, and its attributes from the test", {
  tests <- c(
    shaped_values(),
    list(c(NA, NA), c(TRUE, NA), c(FALSE, FALSE), c(0, 2, NaN), c(rep(TRUE, 3000L), FALSE))
  )
  branches <- list(1.5, 1:2, NA, c(a = 1, b = 2, c = 3, d = 4, e = 5), "text", NULL)
  expect_like_base(ifelse, cases_of(tests, branches, branches))
  expect_like_base(ifelse, cases_of(tests, branches[1:4], branches[1:4]), 2:3)
})

test_backends("ifelse() evaluates only the branches that it needs", {
  x <- gpu(c(1, 2))
  expect_base(ifelse(x > 0, x, stop("unneeded")), c(1, 2))
  expect_base(ifelse(c(FALSE, NA), stop("unneeded"), x), c(1, NA))
  expect_on_device(gpu_sync(ifelse(c(TRUE, FALSE), 0, x)))
})

test_executors("pmin() and pmax() match base R on edge values", {
  pair <- all_combinations(edge_values$double, edge_values$double)
  for (f in list(pmin, pmax)) {
    for (na_rm in c(FALSE, TRUE)) {
      expect_like_base(f, list(c(pair, na.rm = na_rm)), 1:2)
    }
  }
})

test_backends("pmin() and pmax() follow base R's types, recycling and attributes", {
  values <- shaped_values()[1:16]
  for (on_device in list(1L, 2L)) {
    expect_like_base(pmax, cases_of(values, values), on_device)
  }
  expect_like_base(
    pmin,
    cases_of(list(0, 1:2), list(1:3, NA), list(6:1, c(2.5, NA)), na.rm = list(TRUE, FALSE)),
    3L
  )
  x <- gpu(c(-1, 1))
  expect_on_device(gpu_sync(pmax(0, x)))
})
