# cor(), cov() and var(): their arguments, and which rows they use.
#
# Past device_association(), `x` and `y` are matrices with no labels and at least two rows, a NULL
# `y` stands for `x`, and a result is a bare vector with a value for each pair of columns. `rows`
# holds the positions of the rows that count, or is NULL for all.

has_device_data <- bquote(.(gpu_among("x", "y")) || is_sparse(x) || is_sparse(y))

cor <- mask("cor", "stats", has_device_data, quote(device_association("cor")))
cov <- mask("cov", "stats", has_device_data, quote(device_association("cov")))
var <- mask("var", "stats", has_device_data, quote(device_var()))

missing_value_rules <- c(
  "all.obs",
  "complete.obs",
  "pairwise.complete.obs",
  "everything",
  "na.or.complete"
)

device_association <- function(name, x, y, use, method) {
  chosen <- chosen_from(method, c("pearson", "kendall", "spearman"))
  result <- if (!is.null(chosen) && (is.matrix(x) || !is.null(y))) {
    labelled_association(x, y, use, chosen, name == "cor")
  }
  result %||% association_on_host(name, list(x, y, use, method))
}

device_var <- function(x, y, na.rm, use) {
  if (is.null(y) && missing(use) && !is.matrix(x) && has_spread(x, na.rm)) {
    return(variance(x, na.rm))
  }
  rule <- if (!missing(use)) {
    use
  } else if (is_flag(na.rm)) {
    c("everything", "na.or")[1L + na.rm]
  }
  labelled_association(x, y, rule, "pearson", FALSE) %||%
    association_on_host("var", c(list(x, y, na.rm), if (!missing(use)) list(use)))
}

association_on_host <- function(name, arguments) {
  gives_matrix <- is_tabular(arguments[[1L]]) || is_tabular(arguments[[2L]])
  on_host(name, arguments, stays = gives_matrix, from = asNamespace("stats"))
}

is_tabular <- function(x) length(dim(x)) == 2L

# A data frame of numbers as a matrix, and anything else as it is.
frame_as_matrix <- function(x) {
  if (is.data.frame(x) && all(vapply(x, is_operand, NA))) data_frame_matrix(x) else x
}

# A matrix with no labels that is not float32. Any other array is one column.
as_observations <- function(x) {
  with_attributes(widened(x), dim = if (is.matrix(x)) unname(dim(x)) else c(length(x), 1L))
}

has_observations <- function(x) {
  rows <- if (is.matrix(x)) nrow(x) else length(x)
  is_operand(x) && length(x) > 0L && rows > 1L && rows <= .Machine$integer.max
}

# NULL where stats must answer.
labelled_association <- function(x, y, use, method, is_cor) {
  x <- frame_as_matrix(x)
  y <- frame_as_matrix(y)
  use <- if (length(use) == 1L) chosen_from(use, missing_value_rules)
  if (is.null(use) || !has_observations(x) || !(is.null(y) || has_observations(y))) {
    return(NULL)
  }
  ranks_each_pair <- use == "pairwise.complete.obs" && method != "pearson"
  if (ranks_each_pair && !is_cor) {
    stop_in_stats_words("argument", "cannot handle 'pairwise.complete.obs'")
  }
  left <- as_observations(x)
  right <- if (!is.null(y)) as_observations(y)
  if (nrow(left) != nrow(right %||% left)) {
    text <- "not all arguments have the same length"
    stop_in_stats_words("shape", if (ranks_each_pair) text else "incompatible dimensions")
  }
  result <- association(left, right, use, method, is_cor)
  if (!is.matrix(x) && !is.matrix(y)) {
    return(.Call(ffi_element, result, 0))
  }
  labels <- unname(c(side_labels(x, 2L), side_labels(y %||% x, 2L)))
  with_attributes(result, dim = pair_extents(left, right), dimnames = dense_labels(labels))
}

pair_extents <- function(x, y) c(ncol(x), ncol(y %||% x))

count_columns <- function(x, y) ncol(x) + if (is.null(y)) 0 else as.double(ncol(y))

association <- function(x, y, use, method, is_cor) {
  is_pairwise <- use == "pairwise.complete.obs"
  if (method == "pearson" && all(pair_extents(x, y) <= comoment_tile)) {
    found <- if (is_pairwise) pairwise_pearson(x, y, is_cor) else narrow_pearson(x, y, use, is_cor)
    if (!is.null(found)) {
      return(found)
    }
  }
  if (use == "everything" || !(anyNA(x) || anyNA(y))) {
    return(whole_association(x, y, NULL, method, is_cor, is_pairwise))
  }
  if (is_pairwise) {
    return(pairwise_association(x, y, method, is_cor))
  }
  complete_association(x, y, use, method, is_cor)
}

# Some value is missing.
complete_association <- function(x, y, use, method, is_cor) {
  if (use == "all.obs") {
    stop_in_stats_words("argument", "missing observations in cov/cor")
  }
  rows <- complete_rows(x, y)
  on.exit(discard(rows))
  if (length(rows) == 0L && use == "complete.obs") {
    stop_in_stats_words("argument", "no complete element pairs")
  }
  if (length(rows) < 2L) {
    return(recycle_values(NA_real_, prod(pair_extents(x, y))))
  }
  whole_association(x, y, rows, method, is_cor, FALSE)
}

complete_rows <- function(x, y) {
  gaps <- function(z) reduce_lanes(is.na(z), "sum", nrow(z), by_row = TRUE)
  counts <- if (is.null(y)) gaps(x) else consume_op("+", gaps(x), gaps(y))
  is_complete <- counts == 0
  on.exit(discard(counts, is_complete))
  which_values(is_complete)
}

# Every pair of columns has the same rows.
whole_association <- function(x, y, rows, method, is_cor, is_pairwise) {
  if (method == "pearson") {
    return(pearson(sample_of(x, rows), sample_of(y, rows), is_cor, is_pairwise))
  }
  x <- whole_ranks(x, rows, is_centred = method == "spearman")
  y <- whole_ranks(y, rows, is_centred = method == "spearman")
  on.exit(discard(x, y))
  if (method == "kendall") {
    return(kendall(x, y, is_cor, is_pairwise))
  }
  halved <- function(ranks) if (!is.null(ranks)) transformed(sample_of(ranks), function(z) z * 0.5)
  pearson(halved(x), halved(y), is_cor, is_pairwise)
}

# The columns' ranks as integers, which take half the memory. Ties get their least rank; or if it
# `is_centred`, twice the distance of their mean rank from the middle. NULL for NULL.
whole_ranks <- function(x, rows = NULL, is_centred = FALSE) {
  if (is.null(x)) {
    return(NULL)
  }
  height <- if (is.null(rows)) nrow(x) else length(rows)
  ranks <- stored(recycle_values(0L, as.double(height) * ncol(x)))
  # A sort takes several times the memory of its values. A GPU needs more of them to be busy.
  budget <- values_per_block(2 * length(x)) / if (is_on_cpu()) 8 else 2
  panels <- even_runs(ncol(x), budget / height)
  each_with_progress(panels, function(panel) {
    values <- cells_in(x, rows, c(0, height), panel)
    order <- order_lanes(values, panel[2L])
    found <- ranks_in_order(values, order, panel[2L], if (is_centred) "average" else "min", "keep")
    whole <- if (is_centred) consume_op("as.integer", consume_op("-", found * 2, height + 1))
    overwrite(ranks, as_layout(length(values), 1, panel[1L] * height), whole %||% found)
    discard(values, order, found, whole)
  })
  with_attributes(ranks, dim = c(height, ncol(x)))
}

# combine(left[i], right[j]) for each pair of columns, lazily.
for_each_pair <- function(left, right, combine) {
  extents <- c(length(left), length(right))
  combine(along_side(left, extents, 1L), along_side(right, extents, 2L))
}

warn_of_no_spread <- function() warn_in_stats_words("the standard deviation is zero")

# Turns the sums of products in `products`, which it gives up, into results. `left` and `right` may
# have `centres` and `factors` as kiln_variables has them, and `flaws`. Those mark the columns that
# hold a `missing` value, that hold an `infinite` one, and that are `constant`.
finish_products <- function(products, left, right, rows, is_cor, is_pairwise, divisor = rows - 1) {
  has_unit_diagonal <- is_cor && is.null(right) && !is_pairwise
  if (is_cor && meets_constant_column(left$flaws, (right %||% left)$flaws, has_unit_diagonal)) {
    warn_of_no_spread()
  }
  graded <- function(side) {
    flaws <- side$flaws
    if (!is.null(flaws)) {
      side$flaws <- 3 * (flaws$missing | (is_cor & flaws$constant)) + flaws$infinite
    }
    side
  }
  job <- comoment_job("finish", graded(left), graded(right), rows, is_cor)
  run_comoments(job, products, has_unit_diagonal = has_unit_diagonal, divisor = divisor)$result
}

# Whether stats warns. NULL stands for no flaws.
meets_constant_column <- function(left, right, skips_diagonal) {
  meets <- function(own, other) any(own$constant) && (is.null(other) || !all(other$missing))
  if (!skips_diagonal) {
    return(meets(left, right) || meets(right, left))
  }
  any(left$constant) && any(zero_based(length(left$constant)) > 0 & !left$missing)
}
