with_script <- function(bytes, code) {
  folder <- tempfile("a folder's name; ")
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  script <- file.path(folder, "my $script.R")
  writeBin(bytes, script)
  code(script, file.path(folder, "out put"))
}

script_bytes <- function(code, line_end = "\n") {
  charToRaw(paste0(deparse(substitute(code)), line_end, collapse = ""))
}

test_that("gpu_run() with no GPU runs the script as it is, and says so", {
  bytes <- script_bytes(line_end = "\r\n", {
    given <- commandArgs(TRUE)
    saveRDS(
      list(given[-1L], Sys.getenv("NVBLAS_CONFIG_FILE"), "package:kiln" %in% search()),
      given[1L]
    )
  })
  words <- c("two words", "$HOME `id`; it's", "")
  for (mark in list(raw(), as.raw(c(0xef, 0xbb, 0xbf)))) {
    with_script(c(mark, bytes), function(script, out) {
      with_executor("cpu", expect_message(gpu_run(script, args = c(out, words)), "R's own BLAS"))
      expect_identical(readRDS(out), list(words, "", FALSE))
    })
  }
})

test_that("gpu_run() reports bad arguments, and a script that fails", {
  expect_error(gpu_run(tempfile()), "must name a file", class = "kiln_error_argument")
  expect_error(gpu_run(tempdir()), "must name a file", class = "kiln_error_argument")
  with_script(script_bytes(quit(status = 3L)), function(script, out) {
    expect_error(gpu_run(script, blas = NA), class = "kiln_error_argument")
    expect_error(gpu_run(script, args = list(1)), class = "kiln_error_argument")
    expect_error(gpu_run(script, blas = FALSE), "status 3", class = "kiln_error_script")
  })
})

# Without a GPU, NVBLAS fails at every product, which is the case that must not give a wrong result.
test_that("products behind NVBLAS are right, in a forked child too, and where the GPU fails", {
  skip_if(is.null(gpu_info()$compiler), "built without CUDA")
  skip_if(is_quick())
  bytes <- script_bytes({
    x <- outer(1:1100, 1:1100, function(i, j) (i * i + 3 * j) %% 7 - 3)
    v <- x[, 1L]
    is_right <- function(...) {
      identical((x %*% x) %*% v, x %*% (x %*% v)) &&
        identical(crossprod(x) %*% v, crossprod(x, x %*% v))
    }
    z <- x + 1i
    stopifnot(is_right(), identical((z %*% z) %*% v, z %*% (z %*% v)))
    stopifnot(identical(parallel::mclapply(1:2, is_right, mc.cores = 2L), list(TRUE, TRUE)))
    is_loaded <- any(grepl("libnvblas", readLines("/proc/self/maps")))
    log <- readLines(file.path(dirname(Sys.getenv("NVBLAS_CONFIG_FILE")), "nvblas.log"))
    saveRDS(list(is_loaded, grepl("router", Sys.getenv("LD_PRELOAD")), log), commandArgs(TRUE))
  })
  with_script(bytes, function(script, out) {
    if (has_gpu()) {
      with_executor("interpreter", expect_silent(gpu_run(script, args = out)))
      expect_false(any(grepl("failed|Cannot", readRDS(out)[[3L]], ignore.case = TRUE)))
    } else {
      rscript <- file.path(R.home("bin"), "Rscript")
      folder <- tempfile()
      dir.create(folder)
      settings <- nvblas_settings(folder, 0L)
      expect_identical(
        system2(rscript, shQuote(c(script, out)), env = settings, stderr = FALSE),
        0L
      )
    }
    expect_identical(readRDS(out)[1:2], list(TRUE, FALSE))
  })
})
