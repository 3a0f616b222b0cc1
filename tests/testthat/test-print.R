test_backends("a small array prints its device, and then as base R prints it", {
  for (plain in shaped_values()) {
    shown <- capture.output(print(gpu(plain)))
    expect_match(shown[1L], if (gpu_backend() == "cpu") "on the CPU>$" else "on GPU 0, .*>$")
    expect_identical(shown[-1L], capture.output(print(plain)))
  }
})

test_backends("print() and str() of a large array fetch only what they show", {
  plain <- matrix(as.double(1:60000), 300L, dimnames = list(NULL, paste0("c", 1:200)))
  x <- gpu(plain) + 0
  expect_identical(events_of("download", shown <- capture.output(print(x)))$bytes, 640)
  expect_match(shown[1L], "<gpuarray: double [300 x 200] on ", fixed = TRUE)
  expect_identical(shown[2:12], capture.output(print(plain[1:10, 1:8])))
  expect_match(shown[13L], "59920 more values")

  expect_identical(events_of("download", shown <- capture.output(str(x)))$bytes, 40)
  expect_match(shown[1L], "^ gpuarray on .*: num \\[1:300, 1:200\\] 1 2 3 4 5 \\.\\.\\.$")
  expect_identical(shown[-1L], capture.output(str(plain))[-1L])
})

test_backends("vectors, arrays and empty values print and str", {
  named <- structure(1:500, names = paste0("n", 1:500))
  expect_identical(utils::head(capture.output(gpu(named))[-1L], -1L), capture.output(named[1:80]))
  cube <- array(1:600, c(3L, 20L, 10L))
  expect_identical(
    utils::head(capture.output(gpu(cube))[-1L], -1L),
    capture.output(cube[, 1:8, 1L, drop = FALSE])
  )
  expect_output(str(list(a = gpu(logical()), b = gpu(NA))), "logi \\[0\\].*logi \\[1:1\\] NA")
})
