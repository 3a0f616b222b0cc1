# tapply() and ave().

# FUN is found here, where the caller's frame is the one that match.fun() looks in.
tapply <- mask(
  "tapply",
  "base",
  bquote({
    FUN <- if (!is.null(FUN)) match.fun(FUN)
    .(gpu_among("X")) || has_device_index(INDEX)
  }),
  quote(device_tapply())
)

ave <- mask(
  "ave",
  "stats",
  bquote(.(gpu_among("x")) || any(vapply(list(...), has_device_index, NA))),
  quote(device_ave())
)

is_groupable <- function(x) is_operand(x) && length(x) > 0L && length(x) <= .Machine$integer.max

device_tapply <- function(X, INDEX, FUN, ..., default, simplify) {
  is_usual <- is_groupable(X) && is_flag(simplify) && is_operand(default) && length(default) == 1L
  sides <- if (is_usual) sides_of(INDEX, length(X))
  extents <- vapply(sides, function(side) side$count, 0, USE.NAMES = FALSE)
  if (length(sides) > 0L && prod(extents) > 0 && prod(extents) <= .Machine$integer.max) {
    groups <- Reduce(crossed_groups, sides)
    if (is.null(FUN)) {
      return(groups$codes)
    }
    call_each <- function(slices, f) lapply(slices, f, ...)
    name <- group_function_name(FUN)
    # which.max() names its result, which shows only in a list.
    is_at_once <- (simplify || is.null(names(X))) && !prefers_slices(name, X, groups)
    reduce <- if (is_at_once) group_reducers[[name]]
    result <- if (!is.null(reduce)) reduce(widened(X), groups, ...)
    cells <- reduced_cells(result, groups, X, host_vector(default), simplify) %||%
      sliced_cells(apply_to_slices(X, groups, FUN, call_each), groups, default, simplify)
    if (!is.null(cells)) {
      dim(cells) <- extents
      dimnames(cells) <- lapply(sides, function(side) side$labels)
      return(cells)
    }
  }
  index <- host(INDEX)
  on_host("tapply", list(X, index, FUN, ..., default = default, simplify = simplify))
}

# The groups of each factor in tapply()'s index. NULL unless each has `count` values.
sides_of <- function(index, count) {
  indices <- if (is.list(index)) as.list(index) else list(index)
  fits <- function(index) is.atomic(index) && length(index) == count
  if (all(vapply(indices, fits, NA))) lapply(indices, as_groups)
}

# On the CPU, selecting within each long group costs less than sorting them all.
prefers_slices <- function(name, x, groups) {
  any(name == c("median", "mad", "quantile")) &&
    can_slice(x, groups$count) &&
    is_on_cpu()
}

can_slice <- function(x, count) is_gpu(x) && is.null(names(x)) && length(x) / count >= long_slice

# tapply()'s values for a group_result(), or NULL.
reduced_cells <- function(result, groups, x, default, simplify) {
  is_filled <- if (!is.null(result)) group_sizes(groups) > 0
  if (!any(is_filled) || (result$is_mixed && !simplify)) {
    return(NULL)
  }
  each <- length(result$values) / groups$count
  if (simplify && each == 1) {
    default <- if (is.na(default)) NA else as.vector(default)
    return(in_precision_of(select_values(is_filled, result$values, default), x))
  }
  values <- host_vector(result$values)
  if (!is.null(result$labels)) {
    names(values) <- rep(result$labels, each = groups$count)
  }
  cells <- unname(split(values, numbered_factor(rep(seq_len(groups$count), each), groups$count)))
  cells[!host_vector(is_filled)] <- list(NULL)
  cells
}

numbered_factor <- function(codes, count) {
  structure(codes, levels = as.character(seq_len(count)), class = "factor")
}

# Calls `f`, through `call_each`, on a gpuarray for each group that is not empty. Returns those
# groups, their sizes and their results; or NULL if the host should do it.
apply_to_slices <- function(x, groups, f, call_each = lapply) {
  filled <- if (can_slice(x, 1)) which_values(group_sizes(groups) > 0)
  if (length(filled) == 0L || !can_slice(x, length(filled))) {
    return(NULL)
  }
  sizes <- host_vector(gather_values(group_sizes(groups), filled))
  arranged <- gpu_sync(gather_values(x, arrangement_of(groups)))
  slice <- function(size, offset) in_precision_of(view_values(arranged, size, 1, offset), x)
  # R's own rank() and the like would download.
  name <- group_function_name(f)
  if (nzchar(name)) {
    f <- get0(name, topenv(), inherits = FALSE) %||% f
  }
  results <- call_each(Map(slice, sizes, cumsum(sizes) - sizes), f)
  list(groups = host_vector(filled), sizes = sizes, results = results)
}

# tapply()'s values for what apply_to_slices() returned.
sliced_cells <- function(applied, groups, default, simplify) {
  if (is.null(applied)) {
    return(NULL)
  }
  results <- applied$results
  if (simplify && all(lengths(results) == 1L)) {
    results <- host(results)
  }
  cells <- base::tapply(
    seq_along(results),
    numbered_factor(applied$groups, groups$count),
    function(i) results[[i]],
    default = host_vector(default),
    simplify = simplify
  )
  if (can_store(cells)) gpu(cells) else cells
}

device_ave <- function(x, ..., FUN) {
  if (...length() == 0L) {
    x[] <- FUN(x)
    return(x)
  }
  indices <- list(...)
  groups <- if (is_groupable(x)) interaction_groups(indices, length(x))
  if (!is.null(groups)) {
    FUN <- match.fun(FUN)
    values <- ave_at_once(widened(x), groups, group_function_name(FUN))
    if (is.null(values) && !visits_empty_group(groups)) {
      applied <- apply_to_slices(x, groups, FUN)
      if (!is.null(applied) && !all(mapply(fills_group, applied$results, applied$sizes))) {
        return(replace_groups_on_host(x, groups, applied))
      }
      values <- if (!is.null(applied)) spread_slices(applied, groups)
    }
    if (!is.null(values)) {
      values <- select_values(is.na(groups$codes), widened(x), values)
      return(in_precision_of(.Call(ffi_like, values, x), x))
    }
  }
  on_host("ave", c(list(x), host(indices), list(FUN = FUN)), from = asNamespace("stats"))
}

# The groups of interaction(), recycled to `count` values, with `cells`, the number of its levels.
# NULL where base R must answer.
interaction_groups <- function(indices, count) {
  has_options <- any(names(indices) %among% c("drop", "sep", "lex.order"))
  if (length(indices) == 1L && is.list(indices[[1L]])) {
    indices <- as.list(indices[[1L]])
  }
  sizes <- vapply(indices, function(index) if (is.atomic(index)) length(index) else 0, 0)
  longest <- max(sizes, 1)
  if (
    has_options || length(sizes) == 0L || !all(sizes %among% c(1, longest)) || count %% longest > 0
  ) {
    return(NULL)
  }
  sides <- lapply(indices, as_groups)
  if (length(sides) > 1L && labels_collide(sides[!vapply(indices, is_whole_type, NA)])) {
    return(NULL)
  }
  cross_sides(sides, count)
}

cross_sides <- function(sides, count) {
  groups <- NULL
  for (side in sides) {
    side <- new_groups(recycle_values(side$codes, count), side$count)
    cells <- as.double(groups$count %||% 1) * side$count
    groups <- if (is.null(groups)) {
      side
    } else if (cells < 1e15) {
      crossed_groups(groups, side, cells > count)
    }
    if (is.null(groups) || all(is.na(groups$codes))) {
      return(NULL)
    }
  }
  groups$cells <- prod(vapply(sides, function(side) side$count, 0))
  groups
}

is_whole_type <- function(index) is_operand(index) && !is.double(index)

# interaction() joins labels with dots, and merges the groups whose labels then agree. That takes
# two sides whose labels differ in their number of dots.
labels_collide <- function(sides) {
  dots_vary <- function(side) {
    length(unique(nchar(gsub("[^.]", "", side$labels, useBytes = TRUE)))) > 1L
  }
  if (length(sides) < 2L || sum(vapply(sides, dots_vary, NA)) < 2L) {
    return(FALSE)
  }
  labels <- lapply(sides, function(side) side$labels)
  if (prod(lengths(labels)) > 1e6) {
    return(TRUE)
  }
  base::anyDuplicated(do.call(paste, c(unname(expand.grid(labels)), sep = "."))) > 0L
}

# Whether ave() would call FUN for a group that is empty, as older versions of R do.
visits_empty_group <- function(groups) {
  calls <- 0L
  stats::ave(1, factor(1L, 1:2), FUN = function(x) calls <<- calls + 1L)
  calls > 1L && sum(group_sizes(groups) > 0) < groups$cells
}

# ave()'s values for a function that runs on all groups at once, or NULL.
ave_at_once <- function(x, groups, name) {
  if (!is.null(group_transforms[[name]])) {
    return(group_transforms[[name]](x, groups))
  }
  values <- if (!is.null(group_reducers[[name]])) group_reducers[[name]](x, groups)$values
  if (length(values) != groups$count) {
    return(NULL)
  }
  if ((name == "min" || name == "max") && visits_empty_group(groups)) {
    as_own_conditions(get(name, baseenv())(numeric()))
    values <- as.double(values)
  }
  gather_values(values, groups$codes)
}

fills_group <- function(result, size) {
  is_operand(result) && length(result) > 0L && size %% length(result) == 0
}

spread_slices <- function(applied, groups) {
  outside <- recycle_values(NA, length(groups$codes) - sum(applied$sizes))
  arranged <- join_values(c(Map(recycle_values, applied$results, applied$sizes), list(outside)))
  unarranged(arranged, arrangement_of(groups))
}

replace_groups_on_host <- function(x, groups, applied) {
  x <- host_vector(x)
  codes <- host_vector(groups$codes)
  for (i in seq_along(applied$groups)) {
    x[base::which(codes == applied$groups[i])] <- host(applied$results[[i]])
  }
  if (can_store(x)) gpu(x) else x
}
