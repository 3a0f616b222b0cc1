# gpu_info(): what kiln runs on, and why.

gpu_info <- function() {
  # The report says why a GPU cannot be used, so that must be neither an error nor a message here.
  current <- tryCatch(suppressMessages(.Call(ffi_current_device)), kiln_error = identity)
  is_usable <- !inherits(current, "condition")
  cuda <- .Call(ffi_cuda_report)
  info <- list(
    backend = if (is_usable) current$backend else NA_character_,
    device = if (is_usable) current$name else NA_character_,
    reason = if (!is_usable) {
      conditionMessage(current)
    } else if (current$backend == "cpu") {
      cuda$problem %||%
        session$problem %||%
        "The CPU was chosen; gpu_backend(\"cuda\") selects the GPU."
    },
    memory = c(total = current$memory, in_use = current$in_use),
    threads = current$threads,
    simd = current$simd,
    compiler = cuda$compiler,
    architectures = cuda$architectures,
    runtime = cuda_version(cuda$runtime),
    driver = cuda_version(cuda$driver),
    libraries = c(
      NVRTC = cuda$nvrtc,
      cuBLAS = cuda$cublas,
      cuFFT = cuda$cufft,
      cuSOLVER = cuda$cusolver,
      cuSPARSE = cuda$cusparse
    ),
    gpus = data.frame(device = seq_along(cuda$gpus$name) - 1L, cuda$gpus),
    self_test = if (is_usable) self_test() else "not run"
  )
  structure(info, class = "gpu_info")
}

cuda_version <- function(number) {
  if (number > 0L) sprintf("%d.%d", number %/% 1000L, number %% 1000L %/% 10L)
}

self_test <- function() {
  x <- c(seq(-4, 4, length.out = 4999), NA)
  answers <- function(x) list(host(exp(x) * 2 > 1), sum(x^2, na.rm = TRUE))
  tryCatch(
    if (isTRUE(all.equal(answers(gpu(x)), answers(x)))) "passed" else "failed: wrong answers",
    kiln_error = function(problem) paste("failed:", conditionMessage(problem))
  )
}

print.gpu_info <- function(x, ...) {
  gigabytes <- function(bytes) sprintf("%.1f GB", bytes / 1e9)
  rows <- c(
    `Back end` = if (is.na(x$backend)) "none" else sprintf("%s, on %s", x$backend, x$device),
    Reason = x$reason,
    Memory = sprintf(
      "%s in arrays, of %s",
      gigabytes(x$memory["in_use"]),
      gigabytes(x$memory["total"])
    ),
    CPU = sprintf("%d threads, %s loops", x$threads, x$simd),
    Build = if (is.null(x$compiler)) {
      "without CUDA"
    } else {
      sprintf("%s, for %s", x$compiler, x$architectures)
    },
    Driver = sprintf("supports CUDA %s", x$driver),
    x$libraries,
    structure(
      sprintf("%s, sm_%d, %s", x$gpus$name, x$gpus$architecture, gigabytes(x$gpus$memory)),
      names = sprintf("GPU %d", x$gpus$device)
    ),
    `Self-test` = x$self_test
  )
  cat(sprintf("%-11s%s\n", paste0(names(rows), ":"), gsub("\n", "\n           ", rows)), sep = "")
  invisible(x)
}
