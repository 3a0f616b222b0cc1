# The design matrix of a model frame, built on the device. stats::model.matrix() of a frame with no
# cases gives its labels and contrasts.

# Text becomes a factor, and what is on the device a plain vector with no cases.
without_cases <- function(x) {
  if (is_device_variable(x)) {
    x <- if (is.matrix(x)) {
      base::matrix(vector(typeof(x)), 0L, ncol(x), dimnames = list(NULL, colnames(x)))
    } else {
      vector(typeof(x))
    }
  }
  cases_at(x, integer())
}

is_categorical <- function(x) is.factor(x) || is.logical(x)

# A categorical variable's columns: its contrasts, or an indicator for each level.
coded_columns <- function(x, contrast, has_all_levels) {
  codes <- if (is.factor(x)) with_attributes(unclass(x)) else with_attributes(x) + 1L
  empty <- if (is.factor(x)) x[0L] else factor(logical(), c(FALSE, TRUE))
  if (has_all_levels) {
    extents <- c(length(x), nlevels(empty))
    return(along_side(codes, extents, 1L) == along_side(zero_based(extents[2L]) + 1, extents, 2L))
  }
  attr(empty, "contrasts") <- contrast
  coding <- as.matrix(stats::contrasts(empty))
  with_attributes(gpu(unname(coding))[codes, , drop = FALSE])
}

# Each column of `left` times each of `right`, with those of `left` changing faster.
crossed_columns <- function(left, right, rows) {
  widths <- c(length(left), length(right)) / rows
  view_values(left, c(length(left), widths[2L]), c(1, 0)) *
    view_values(right, c(rows, widths), c(1, 0, rows))
}

# For each variable and term: 0 if it is absent, 2 if it has a column for each level, and else 1.
term_codings <- function(terms, variables) {
  codings <- attr(terms, "factors")
  if (attr(terms, "intercept") == 0L && length(codings) > 0L) {
    # The first factor stands in for the intercept.
    has_levels <- vapply(variables, is_categorical, NA)
    has_levels[attr(terms, "response")] <- FALSE
    codings[utils::head(base::which(codings > 0L & has_levels), 1L)] <- 2L
  }
  codings
}

design_matrix <- function(frame, contrasts) {
  terms <- attr(frame, "terms")
  rows <- nrow(frame)
  variables <- .subset(frame, seq_len(length(attr(terms, "variables")) - 1L))
  variables <- lapply(variables, function(x) if (is.character(x)) factor(x) else x)
  empty <- structure(as_frame(lapply(variables, without_cases), integer()), terms = terms)
  layout <- stats::model.matrix(terms, empty, contrasts)
  codings <- term_codings(terms, variables)
  columns_of <- function(place, term) {
    x <- variables[[place]]
    if (!is_categorical(x)) {
      return(bare_doubles(x))
    }
    contrast <- attr(layout, "contrasts")[[names(variables)[place]]]
    as_doubles(coded_columns(x, contrast, codings[place, term] == 2L))
  }
  blocks <- lapply(unique(attr(layout, "assign")), function(term) {
    if (term == 0L) {
      return(recycle_values(1, rows))
    }
    parts <- lapply(base::which(codings[, term] > 0L), columns_of, term)
    Reduce(function(left, right) crossed_columns(left, right, rows), parts)
  })
  with_attributes(
    join_values(c(list(numeric()), blocks)),
    dim = c(rows, ncol(layout)),
    dimnames = list(as.character(attr(frame, "row.names")), colnames(layout)),
    assign = attr(layout, "assign"),
    contrasts = attr(layout, "contrasts")
  )
}
