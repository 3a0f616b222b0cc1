special <- c(-Inf, -3, -1, 0, 0.25, 1, 2, Inf, NaN, NA)
flags <- list(TRUE, FALSE)

test_executors("distribution functions match base R on special values", {
  grid <- all_combinations(special, c(-Inf, 0, 1, Inf, NA), c(-1, 0, 2, Inf, NaN))
  for (f in list(pnorm, qnorm, plogis, qlogis)) {
    expect_like_base(f, cases_of(list(special), lower.tail = flags, log.p = flags), ulps = 8)
    cases <- cases_of(grid[1L], grid[2L], grid[3L], flags, flags)
    expect_like_base(f, cases, 1:3, ulps = 16)
  }
  expect_like_base(dnorm, cases_of(list(special), log = flags), ulps = 8)
  expect_like_base(dnorm, cases_of(grid[1L], grid[2L], grid[3L], flags), 1:3, ulps = 8)
})

test_backends("distribution functions warn just where base R does", {
  few <- list(-Inf, 0, 0.25, 2, Inf, NA_real_)
  cases <- cases_of(few, list(0, Inf, NA_real_), list(-1, 0, 2, Inf))
  for (f in list(pnorm, qnorm, plogis, qlogis, dnorm)) {
    expect_like_base(f, cases, ulps = 16)
  }
  x <- gpu(c(0.5, 2))
  warnings <- capture_warnings(host(qnorm(x, 0, -1)))
  expect_identical(warnings, "NaNs produced")
})

test_backends("any argument can be the gpuarray, and attributes follow base R", {
  values <- shaped_values()[c(1L, 3L, 4L, 7L, 12L, 17L)]
  for (on_device in 1:3) {
    expect_like_base(pnorm, cases_of(values, values, list(2, 6:1)), on_device, ulps = 8)
  }
  location <- gpu(c(1, 2))
  expect_on_device(gpu_sync(dnorm(0, location, log = TRUE)))
})
