# Model frames whose numeric variables stay on the device.

# The numbers of a variable, with no attributes but its dimensions.
variable_values <- function(x) with_attributes(x, dim = if (is.matrix(x)) unname(dim(x)))

is_device_variable <- function(x) is_gpu(x) && !is.factor(x) && !is.complex(x)

# Whether each case has no missing value in these vectors and matrices; NULL if all are complete.
complete_marks <- function(variables) {
  gaps <- lapply(Filter(anyNA, lapply(variables, variable_values)), function(x) {
    if (is.matrix(x)) rowSums(is.na(x)) > 0 else is.na(x)
  })
  if (length(gaps) > 0L) !Reduce(`|`, gaps)
}

as_frame <- function(columns, row.names) {
  structure(columns, row.names = row.names, class = "data.frame")
}

# A list, an environment or NULL.
model_data <- function(data) {
  if (is_gpu(data)) {
    frame_of_columns(data)
  } else if (is.object(data) && !is.data.frame(data) && !is.environment(data)) {
    as.data.frame(data)
  } else if (is.array(data)) {
    stop(stats_message("'data' must be a data.frame, not a matrix or an array"), domain = NA)
  } else {
    data
  }
}

# gpu() makes a matrix of a data frame. This undoes that, with views.
frame_of_columns <- function(data) {
  if (!is.matrix(data) || is.null(colnames(data))) {
    stop_kiln("argument", "A gpuarray in `data` must be a matrix with column names.")
  }
  columns <- lapply(seq_len(ncol(data)) - 1L, function(skipped) {
    with_attributes(column_range(data, skipped, 1L))
  })
  labels <- rownames(data)
  if (anyDuplicated(labels) || anyNA(labels)) {
    labels <- make.names(labels, unique = TRUE)
  }
  as_frame(stats::setNames(columns, colnames(data)), labels %||% .set_row_names(nrow(data)))
}

# The rule of ?model.frame.
default_na_action <- function(data) {
  own <- attr(data, "na.action")
  if (!is.null(own) && mode(own) != "numeric") own else getOption("na.action", stats::na.fail)
}

# Takes the `subset` of a frame, and then applies `action`, which may be NULL. Base R does both on
# the host's variables, and on two that stand for the device's.
choose_cases <- function(frame, subset, action) {
  usual <- list(NULL, stats::na.omit, stats::na.exclude, stats::na.fail, stats::na.pass)
  choose <- function(frame) {
    if (!is.null(subset)) {
      frame <- frame[subset, , drop = FALSE]
    }
    if (is.null(action)) frame else action(frame)
  }
  if (!any(vapply(usual, identical, NA, action))) {
    return(choose(host(frame)))
  }
  is_held <- vapply(frame, is_device_variable, NA)
  columns <- unclass(frame)
  complete <- complete_marks(columns[is_held])
  # Even with nothing to omit, na.omit() makes plain vectors of time series.
  is_ready <- function(x) !anyNA(x) && !stats::is.ts(x)
  if (is.null(subset) && is.null(complete) && all(vapply(columns[!is_held], is_ready, NA))) {
    return(frame)
  }
  stand_ins <- list(seq_len(nrow(frame)), if (!is.null(complete)) host_vector(complete | NA))
  stand_ins <- Filter(Negate(is.null), stand_ins)
  chosen <- choose(as_frame(c(columns[!is_held], stand_ins), .row_names_info(frame, 0L)))
  positions <- gpu(chosen[[sum(!is_held) + 1L]])
  columns[!is_held] <- .subset(chosen, seq_len(sum(!is_held)))
  columns[is_held] <- lapply(columns[is_held], function(x) {
    labelled <- with_attributes(x, dim = dim(x), dimnames = dimnames(x), names = names(x))
    cases_at(labelled, positions)
  })
  structure(as_frame(columns, .row_names_info(chosen, 0L)), na.action = attr(chosen, "na.action"))
}

# The model frame for a `call` of gpu_lm() or gpu_glm(), given the values of some of its arguments.
# `formula` and `data` are NULL where they are missing.
model_frame <- function(call, formula, data, na.action, caller) {
  if (is.null(data) && inherits(formula, "lm")) {
    return(stats::model.frame(formula))
  }
  # Data that come alone are their own formula.
  is_alone <- is.null(formula) || is.null(data) && (is.data.frame(formula) || is_gpu(formula))
  data <- model_data(if (is_alone) data %||% formula else data)
  if (is_alone && is.data.frame(data) && !is.null(attr(data, "terms"))) {
    return(data)
  }
  formula <- stats::as.formula(if (is_alone) data else formula, caller)
  # terms() would make a data frame of a list, and so download it.
  names_only <- if (is.list(data) && !is.data.frame(data)) {
    as_frame(lapply(data[nzchar(names(data))], function(x) logical()), integer())
  } else {
    data
  }
  terms <- stats::terms(formula, data = names_only)
  data <- data %||% environment(formula)
  subset <- host_vector(eval(call$subset, data, environment(formula)))
  if (is.character(na.action)) {
    na.action <- get(na.action[1L], asNamespace("stats"), mode = "function")
  }
  choose <- function(frame) choose_cases(frame, subset, na.action)
  extras <- as.list(call)[names(call) %among% c("weights", "etastart", "mustart", "offset")]
  framing <- quote(stats::model.frame(terms, data, na.action = choose, drop.unused.levels = TRUE))
  eval(as.call(c(as.list(framing), extras)), list(terms = terms, data = data, choose = choose))
}

# With the frame's row names, and a matrix only if it has several columns.
frame_response <- function(frame) {
  if (attr(attr(frame, "terms"), "response") == 0L) {
    stop_kiln("argument", "The formula must have a response, to the left of `~`.")
  }
  y <- frame[[1L]]
  if (!is_device_variable(y)) {
    y <- stats::model.response(frame)
    if (is.factor(y)) {
      return(y)
    }
    y <- `attr<-`(unclass(y), "tsp", NULL)
    return(if (length(dim(y)) == 1L) c(y) else y)
  }
  labels <- as.character(attr(frame, "row.names"))
  if (NCOL(y) == 1L) {
    with_attributes(y, names = labels)
  } else {
    with_attributes(y, dim = dim(y), dimnames = list(rownames(y) %||% labels, colnames(y)))
  }
}

# A variable such as "(weights)", as a bare vector or NULL.
frame_numbers <- function(frame, name) {
  values <- frame[[sprintf("(%s)", name)]]
  if (!is_gpu(values)) {
    values <- as.vector(values)
  }
  if (!is.null(values) && !is.numeric(values)) {
    stop_kiln("type", sprintf(stats_message("'%s' must be a numeric vector"), name))
  }
  if (!is.null(values)) widened(values)
}

frame_offset <- function(frame) {
  in_formula <- lapply(.subset(frame, attr(attr(frame, "terms"), "offset")), function(x) {
    if (is.logical(x)) x + 0 else x
  })
  parts <- lapply(c(.subset(frame, names(frame) == "(offset)"), in_formula), function(x) {
    if (!is.numeric(x)) {
      stop_in_stats_words("type", "'offset' must be numeric")
    }
    without_float(with_attributes(x, dim = if (NCOL(x) > 1L) dim(x)))
  })
  Reduce(`+`, parts)
}
