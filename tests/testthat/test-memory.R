# Gives the device room for just `bytes` more.
with_room <- function(bytes, code) {
  for (round in 1:2) {
    gc()
  }
  device <- current_device()
  with_setting("memory", device$in_use + bytes, device$memory, code)
}

test_backends("a loop that allocates many times the device's memory needs no gc()", {
  x <- gpu(as.double(1:125000))
  with_room(
    10e6,
    for (i in 1:200) {
      y <- gpu_sync(x + i)
    }
  )
  expect_identical(max(y), 125200)
})

test_backends("garbage is collected long before memory runs out", {
  skip_if(is_quick())
  x <- gpu(as.double(1:2e6))
  before <- current_device()$in_use
  count <- ceiling(current_device()$memory / if (gpu_backend() == "cpu") 8 else 2) %/% 16e6
  most <- 0
  for (i in seq_len(min(count, 3000L))) {
    gpu_sync(x + i)
    most <- max(most, current_device()$in_use - before)
  }
  expect_lt(most, 0.6 * min(count, 3000L) * 16e6)
})

test_backends("running out of memory is a classed error that loses nothing", {
  x <- gpu(as.double(1:125000))
  lazy <- x * 2
  with_room(
    1e5,
    expect_error(gpu_sync(lazy), "Cannot allocate 0.001 GB", class = "kiln_error_memory")
  )
  expect_base(lazy, 2 * as.double(1:125000))
})

test_backends("a lazy array can be read with no room to store it", {
  plain <- as.double(1:1200000)
  x <- gpu(plain)
  lazy <- sqrt(x - 2) + 1:3
  with_room(1e5, values <- .subset(lazy, seq_along(plain)))
  expect_warning(gpu_sync(), "NaNs produced")
  expect_base(values, suppressWarnings(sqrt(plain - 2)) + 1:3)
})

test_backends("fused work makes no full-size temporary, and everything is given back", {
  x <- gpu(seq(0, 1, length.out = 125000L))
  with_room(1e4, expect_gt(sum(x * log1p(exp(x)) - x^2 / 3), 0))
  gc()
  before <- current_device()$in_use
  local(host(t(x) %*% gpu_sync(x + 1) + rowSums(as.matrix(x)) %*% x))
  gc()
  expect_identical(current_device()$in_use, before)
})

test_backends("the peak counts what has been freed again, and starts afresh", {
  expect_gte(peak_bytes(discard(stored(zero_based(1e5) + 0.5))), 8e5)
  expect_identical(peak_bytes(NULL), 0)
})
