test_backends("gpu_info() reports the back end, and passes its self-test", {
  info <- gpu_info()
  expect_identical(info$backend, gpu_backend())
  expect_identical(info$self_test, "passed")
  expect_identical(is.null(info$reason), info$backend == "cuda")
  expect_identical(gpu_device(), if (info$backend == "cuda") 0L else NA_integer_)
  expect_output(print(info), "Back end: .*Self-test: passed")
})

test_that("a device that does not exist is an error, and changes nothing", {
  before <- suppressMessages(gpu_backend())
  expect_error(gpu_device(99), class = "kiln_error_backend")
  expect_error(gpu_device(-1), class = "kiln_error_backend")
  expect_identical(gpu_backend(), before)
})

test_that("arrays outlive a change of back end", {
  on_gpu <- with_executor("interpreter", gpu(1:300) * 2)
  on_cpu <- with_executor("cpu", gpu(1:300) + on_gpu)
  expect_identical(.Call(ffi_residence, on_cpu)$backend, "cpu")
  expect_base(with_executor("interpreter", on_cpu - on_gpu), as.double(1:300))
})

test_that("with no usable GPU, a CUDA build says why once and runs on the CPU", {
  result <- run_r(variables = c(KILN_BACKEND = "", CUDA_VISIBLE_DEVICES = "-1"), {
    library(kiln)
    cat(sum(gpu(1:3)), sum(gpu(1:4)), gpu_backend(), "\n")
  })
  expect_identical(utils::tail(result$output, 1L), "6 10 cpu ")
  notices <- grep("running on the CPU. No (NVIDIA driver|GPU)", result$output)
  expect_length(notices, as.integer(.Call(ffi_built_with_cuda)))
})

test_that("KILN_BACKEND=cuda with no usable GPU is an error", {
  expect_silent_process(variables = c(KILN_BACKEND = "cuda", CUDA_VISIBLE_DEVICES = "-1"), {
    library(kiln)
    stopifnot(
      inherits(tryCatch(gpu(1), error = identity), "kiln_error_backend"),
      nzchar(gpu_info()$reason)
    )
  })
})

test_that("R exits cleanly with arrays alive, and with work and a compile in flight", {
  expect_silent_process(variables = c(KILN_CACHE_DIR = tempfile()), {
    library(kiln)
    x <- suppressMessages(gpu(as.double(1:1000)))
    lazy <- x + 1
    for (i in 1:1100) {
      y <- gpu_sync(exp(-x))
    }
    z <- rowSums(as.matrix(lazy))
  })
})

test_that("arrays outlive the namespace", {
  expect_silent_process({
    library(kiln)
    x <- suppressMessages(gpu(1:100) * 2)
    unloadNamespace("kiln")
    invisible(gc())
    library(kiln)
    stopifnot(sum(x + 1) == 10200)
  })
})

test_that("a forked child computes on the CPU, and cannot reach a GPU's arrays", {
  skip_on_os("windows")
  expect_silent_process({
    library(kiln)
    x <- suppressMessages(gpu(as.double(1:1e6)))
    stopifnot(sum(sqrt(x)) > 0)
    results <- parallel::mclapply(1:2, mc.cores = 2L, function(i) {
      list(
        sum(gpu(1:1e6) * 2),
        gpu_backend(),
        tryCatch(max(x), kiln_error_backend = function(e) "refused")
      )
    })
    stopifnot(identical(
      results[[2L]],
      list(1e12 + 1e6, "cpu", if (gpu_backend() == "cpu") 1e6 else "refused")
    ))
  })
})
