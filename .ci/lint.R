# usage, from the top folder: Rscript .ci/lint.R
# Runs lintr on all R code, with the settings in .lintr.

files <- list.files(
  c("R", "tests", "demo", "inst", "bench", "tools", ".ci"), "[.]R$",
  recursive = TRUE, full.names = TRUE
)

# kiln's functions and methods take their names, and their arguments' names, from R's own.
packages <- lapply(c("base", "stats", "utils", "methods", "graphics"), asNamespace)
newer_names <- c("chooseOpsMethod", "matrixOps") # Not yet in R 4.2.
r_names <- unique(c(".conflicts.OK", newer_names, unlist(lapply(packages, function(package) {
  functions <- Filter(is.function, as.list(package, all.names = TRUE))
  c(names(functions), unlist(lapply(functions, function(f) names(formals(f)))))
}))))

allowed <- function(lint, file) {
  if (lint$linter == "object_name_linter") {
    name <- gsub("[`\"]", "", substr(lint$line, lint$ranges[[1L]][1L], lint$ranges[[1L]][2L]))
    name %in% r_names || sub("[.][a-z0-9_]+$", "", name) %in% r_names # generic.class
  } else {
    # lintr does not see what a test gets from its helpers, a script from source(), or a method
    # from dispatch.
    grepl("^no visible", lint$message) &&
      (grepl("^(tests|bench)/", file) || grepl(".Generic", lint$message, fixed = TRUE))
  }
}

count <- 0L
for (file in files) {
  for (lint in lintr::lint(file)) {
    if (allowed(lint, file)) next
    count <- count + 1L
    cat(sprintf(
      "%s:%d:%d: %s [%s]\n", file, lint$line_number, lint$column_number, lint$message, lint$linter
    ))
  }
}

# A second definition would silently replace the first. A later `name$part <-` is no definition.
for (pattern in c("^R/", "^tests/testthat/helper")) {
  code <- unlist(lapply(grep(pattern, files, value = TRUE), function(file) as.list(parse(file))))
  is_definition <- function(x) is.call(x) && identical(x[[1L]], quote(`<-`)) && is.name(x[[2L]])
  defined <- vapply(Filter(is_definition, code), function(x) as.character(x[[2L]]), "")
  twice <- unique(defined[duplicated(defined)])
  count <- count + length(twice)
  cat(sprintf("`%s` is defined more than once\n", twice), sep = "")
}
cat(count, "lints in", length(files), "files\n")
quit(status = as.integer(count > 0L))
