# cor(), cov() and var(): their arguments, and which rows they use.
#
# Past device_association(), `x` and `y` are matrices with no labels and at least two rows, a NULL
# `y` stands for `x`, and a result is a bare vector with a value for each pair of columns.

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
  if (!is.matrix(x) && !is.matrix(y)) {
    return(association_of_two(left, right, use, method, is_cor))
  }
  result <- association(left, right, use, method, is_cor)
  labels <- unname(c(side_labels(x, 2L), side_labels(y %||% x, 2L)))
  with_attributes(result, dim = pair_extents(left, right), dimnames = dense_labels(labels))
}

association_of_two <- function(x, y, use, method, is_cor) {
  found <- if (method == "pearson") pearson_of_two(x, y %||% x, use, is_cor)
  found %||% .Call(ffi_element, association(x, y, use, method, is_cor), 0)
}

pair_extents <- function(x, y) c(ncol(x), ncol(y %||% x))

association <- function(x, y, use, method, is_cor) {
  is_pairwise <- use == "pairwise.complete.obs"
  if (use != "everything" && (anyNA(x) || anyNA(y))) {
    if (use == "all.obs") {
      stop_in_stats_words("argument", "missing observations in cov/cor")
    }
    if (is_pairwise) {
      return(pairwise_association(x, y, method, is_cor))
    }
    rows <- which_values(complete_marks(without_null(x, y)))
    if (length(rows) == 0L && use == "complete.obs") {
      stop_in_stats_words("argument", "no complete element pairs")
    }
    if (length(rows) < 2L) {
      return(recycle_values(NA_real_, prod(pair_extents(x, y))))
    }
    x <- stored(cases_at(x, rows))
    y <- if (!is.null(y)) stored(cases_at(y, rows))
    on.exit(discard(x, y))
  }
  whole_association(x, y, method, is_cor, is_pairwise)
}

# From every row.
whole_association <- function(x, y, method, is_cor, is_pairwise) {
  if (method == "kendall") {
    return(kendall(x, y, is_cor, is_pairwise))
  }
  if (method == "spearman") {
    x <- column_ranks(x)
    y <- if (!is.null(y)) column_ranks(y)
    on.exit(discard(x, y))
  }
  pearson(x, y, is_cor, is_pairwise)
}

column_ranks <- function(x, ties.method = "average") {
  with_attributes(rank_lanes(x, ncol(x), ties.method, "keep"), dim = dim(x))
}

# combine(left[i], right[j]) for each pair of columns, lazily.
for_each_pair <- function(left, right, combine) {
  extents <- c(length(left), length(right))
  combine(along_side(left, extents, 1L), along_side(right, extents, 2L))
}

warn_of_no_spread <- function() warn_in_stats_words("the standard deviation is zero")

# Overwrites the rows and columns of `result` that have no number. `left` and `right` mark the
# columns that hold a missing value, that hold an infinite one, and that are constant.
mark_flawed_columns <- function(result, left, right, is_cor, is_pairwise) {
  is_self <- is.null(right)
  right <- right %||% left
  has_unit_diagonal <- is_cor && is_self && !is_pairwise
  if (is_cor && meets_constant_column(left, right, has_unit_diagonal)) {
    warn_of_no_spread()
  }
  # NA wins over NaN.
  gravity <- function(flaws) 3 * (flaws$missing | (is_cor & flaws$constant)) + flaws$infinite
  both <- for_each_pair(gravity(left), gravity(right), `+`)
  result <- select_values(both == 0, result, select_values(both < 3, NaN, NA_real_))
  if (has_unit_diagonal) with_unit_diagonal(result, length(left$missing)) else result
}

with_unit_diagonal <- function(x, order) select_values(compare_indices(c(order, order), `==`), 1, x)

# Whether stats warns.
meets_constant_column <- function(left, right, skips_diagonal) {
  if (!skips_diagonal) {
    return(any(left$constant) && !all(right$missing) || any(right$constant) && !all(left$missing))
  }
  is_later <- zero_based(length(left$constant)) > 0
  any(left$constant) && any(is_later & !left$missing)
}

nearly_one <- 1 - 4 * .Machine$double.eps

# Correlations of at least `sure` in magnitude become 1 or -1. That clamps them, and gives a unit
# diagonal without asking where a cell is. Gives up `r`.
snap_to_one <- function(r, sure = nearly_one) {
  size <- abs(r)
  is_one <- size >= sure
  one <- sign(r)
  on.exit(discard(r, size, is_one, one))
  apply_op("replace_where", is_one, one, r, like = r)
}
