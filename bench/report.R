# usage, from bench/: Rscript report.R TIMES.csv WORKLOAD...
# Prints the table of bench/run. The exit status tells of a wrong or missing result from kiln,
# not of a missed goal: timings depend on the machine.

source("workloads.R")

args <- commandArgs(trailingOnly = TRUE)
times <- utils::read.csv(args[1L], comment.char = "#")
asked <- args[-1L]
peers <- setdiff(times$who, "kiln")
backend <- if (on_gpu) "cuda" else "cpu"

value <- function(who, name, column = "median_ms") {
  times[[column]][times$who == who & times$workload == name][1L]
}
fastest <- function(name) {
  ms <- vapply(peers, function(peer) as.double(value(peer, name)), 0)
  if (all(is.na(ms))) NA else min(ms, na.rm = TRUE)
}
figure <- function(x) if (is.na(x)) "" else format(signif(x, 3L), scientific = FALSE)
verdict <- function(met) if (is.na(met)) "" else if (met) "met" else "MISSED"

table_row <- function(name) {
  workload <- workloads[[name]]
  kiln <- value("kiln", name)
  versus <- if (on_gpu) workload$versus
  goal <- unname(workload$goal[backend])
  rival <- if (is.null(versus)) fastest(name) else value(versus, name)
  status <- value("kiln", name, "status")
  c(
    workload = name, kiln = figure(kiln), mean = figure(value("kiln", name, "mean_ms")),
    first = figure(value("kiln", name, "first_ms")),
    vapply(peers, function(peer) figure(value(peer, name)), ""),
    ratio = figure(fastest(name) / kiln),
    if ("inductor" %in% peers) c(`vs inductor` = figure(value("inductor", name) / kiln)),
    goal = paste0(figure(goal), if (!is.null(versus)) "*"),
    ` ` = if (identical(status, "ok")) verdict(rival / kiln >= goal) else "FAILED",
    if (!on_gpu) {
      c(
        `kiln MB` = figure(value("kiln", name, "extra_mb")),
        `base MB` = figure(value("base", name, "extra_mb"))
      )
    }
  )
}

cat("\n", sub("^# ", "", grep("^# ", readLines(args[1L]), value = TRUE)[1L]), "\n", sep = "")
cat("Medians in ms; mean and first are kiln's. A ratio is the fastest peer's time over kiln's.\n")
if (on_gpu) {
  cat("A goal with * is set against inductor (torch.compile).\n\n")
} else {
  cat("MB is a call's peak extra memory, result included; a vector is", 8 * n / 1e6, "MB.\n\n")
}
rows <- intersect(asked, names(workloads))
if (length(rows) > 0L) {
  options(width = 200L)
  print(as.data.frame(do.call(rbind, lapply(rows, table_row))), row.names = FALSE)
  cat("\n")
}

copy_rate <- 16 * n / fastest("copy") / 1e6
for (name in rows) {
  if (is.null(workloads[[name]]$bytes)) next
  rate <- workloads[[name]]$bytes / value("kiln", name) / 1e6
  cat(sprintf("%s: %.0f GB/s", name, rate))
  if (!is.na(copy_rate)) {
    cat(sprintf(
      ", %.2f of a copy's %.0f GB/s; goal %g %s",
      rate / copy_rate, copy_rate, bandwidth_goal, verdict(rate / copy_rate >= bandwidth_goal)
    ))
  }
  cat("\n")
}
if ("first_run" %in% asked) {
  extra <- value("kiln", "first_run", "first_ms") - value("kiln", "first_run")
  cat(sprintf(
    "first run: %.2f ms more than later ones, at worst of %d new expressions",
    extra, length(new_expressions)
  ))
  if (on_gpu) cat("; goal", first_run_goal_ms, "ms", verdict(extra <= first_run_goal_ms))
  cat("\n")
}

passed <- times$workload[times$who == "kiln" & times$status == "ok"]
quit(status = as.integer(!all(asked %in% passed)))
