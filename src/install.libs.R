# R installs only the package's own shared object. A build with CUDA has another, for gpu_run().
built <- c(paste0(R_PACKAGE_NAME, SHLIB_EXT), "symbols.rds", "preload/blas_router.so")
libs <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(libs, recursive = TRUE, showWarnings = FALSE)
stopifnot(file.copy(built[file.exists(built)], libs, overwrite = TRUE))
