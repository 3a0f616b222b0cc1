# hclust().

hclust <- mask(
  "hclust",
  "stats",
  gpu_among("d"),
  quote(device_hclust()),
  records_call = TRUE,
  call_setter = quote(`[[<-`)
)

# In the order of kiln_linkage.
linkages <- c(
  "ward.D",
  "ward.D2",
  "single",
  "complete",
  "average",
  "mcquitty",
  "median",
  "centroid"
)

device_hclust <- function(d, method, members) {
  count <- attr(d, "Size", exact = TRUE)
  if (!is_whole_dist(d) || !is_count(count)) {
    return(on_host_in_stats("hclust", d, method, members))
  }
  # Stats judges the method, and gives the form of the result.
  tree <- as_own_conditions(stats::hclust(stats::dist(0:1), host(method)))
  sizes <- cluster_sizes(members, count)
  bar <- progress_bar(count - 1)
  on.exit(bar$close())
  found <- .Call(ffi_agglomerate, d, base::match(tree$method, linkages) - 1L, sizes, bar$reach)
  if (identical(found, "given")) {
    stop_not_finite_in_hclust(10L)
  }
  if (identical(found, "stuck")) {
    text <- paste(
      "No finite distance is left between the clusters.",
      "Scale `d` down if it is huge, and check that `members` is positive.",
      sep = "\n"
    )
    stop_kiln("argument", text)
  }
  tree[names(found)] <- found
  tree[c("labels", "dist.method")] <- list(attr(d, "Labels"), attr(d, "method"))
  tree
}

cluster_sizes <- function(members, count) {
  if (is.null(members)) {
    return(base::rep(1, count))
  }
  if (length(members) != count) {
    stop_in_stats_words("argument", "invalid length of members")
  }
  sizes <- as_own_conditions(as.double(host(members)))
  if (!all(is.finite(sizes))) {
    stop_not_finite_in_hclust(7L)
  }
  sizes
}

# Stats names the argument by its place in a call to Fortran.
stop_not_finite_in_hclust <- function(place) {
  text <- base_message("NA/NaN/Inf in foreign function call (arg %d)")
  stop_kiln("argument", sprintf(text, place))
}
