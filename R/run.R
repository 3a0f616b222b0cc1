# gpu_run(): an unchanged script, with NVBLAS in front of R's BLAS.

gpu_run <- function(script, blas = TRUE, args = character()) {
  if (!is.character(script) || length(script) != 1L || !utils::file_test("-f", script)) {
    stop_kiln("argument", sprintf("`script` must name a file, and %s does not.", deparse1(script)))
  }
  if (!is_flag(blas)) {
    stop_kiln("argument", "`blas` must be TRUE or FALSE.")
  }
  if (!is.atomic(args) || anyNA(args)) {
    stop_kiln("argument", "`args` must be a vector with no NA.")
  }
  folder <- tempfile("kiln-run")
  dir.create(folder, mode = "0700")
  on.exit(unlink(folder, recursive = TRUE))
  obstacle <- if (blas) nvblas_obstacle()
  if (!is.null(obstacle)) {
    message("The script runs on R's own BLAS. ", obstacle)
  }
  status <- system2(
    file.path(R.home("bin"), "Rscript"),
    shQuote(c(without_byte_order_mark(normalizePath(script), folder), as.character(args))),
    env = if (blas && is.null(obstacle)) nvblas_settings(folder, gpu_device()) else character()
  )
  if (status != 0L) {
    stop_kiln("script", sprintf("The script %s ended with status %d.", deparse1(script), status))
  }
  invisible(status)
}

# NULL, or why NVBLAS cannot be used.
nvblas_obstacle <- function() {
  if (suppressMessages(gpu_backend()) != "cuda") gpu_info()$reason
}

# Rscript cannot parse one, so it gets a copy of such a script.
without_byte_order_mark <- function(script, folder) {
  bytes <- readBin(script, "raw", file.size(script))
  if (!identical(bytes[1:3], as.raw(c(0xef, 0xbb, 0xbf)))) {
    return(script)
  }
  copy <- file.path(folder, basename(script))
  writeBin(bytes[-(1:3)], copy)
  copy
}

# Writes NVBLAS's configuration, and gives the variables that put it to use. Neither that file nor
# LD_PRELOAD can hold a path with a space, so both name links.
nvblas_settings <- function(folder, device) {
  router <- file.path(dirname(getLoadedDLLs()$kiln[["path"]]), "blas_router.so")
  links <- file.path(folder, c("blas_router.so", "cpu_blas.so"))
  file.symlink(c(router, extSoftVersion()[["BLAS"]]), links)
  configuration <- file.path(folder, "nvblas.conf")
  writeLines(
    con = configuration,
    c(
      paste("NVBLAS_LOGFILE", file.path(folder, "nvblas.log")),
      paste("NVBLAS_CPU_BLAS_LIB", links[2L]),
      paste("NVBLAS_GPU_LIST", device),
      "NVBLAS_TILE_DIM 2048",
      "NVBLAS_AUTOPIN_MEM_ENABLED"
    )
  )
  preloads <- c(links[1L], Filter(nzchar, Sys.getenv("LD_PRELOAD")))
  values <- c(paste(preloads, collapse = ":"), configuration)
  paste0(c("LD_PRELOAD=", "NVBLAS_CONFIG_FILE="), shQuote(values))
}
