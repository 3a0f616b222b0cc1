# To and from the device.

gpu <- function(x, type = NULL) {
  if (is_sparse(x) || is_matrix_sparse(x)) {
    return(gpu_sparse(x, type))
  }
  if (is.data.frame(x)) {
    x <- data_frame_matrix(x)
  }
  if (!can_store(x)) {
    stop_kiln(
      "type",
      sprintf(
        "`x` must be logical, integer, double or complex, not %s.%s",
        describe_type(x),
        if (is.factor(x)) {
          "\nFor its codes use `as.integer(x)`; for contrasts, `model.matrix()`."
        } else {
          ""
        }
      )
    )
  }
  if (is.null(type)) .Call(ffi_gpu, x) else convert_type(x, type)
}

convert_type <- function(x, type) {
  types <- c("logical", "integer", "float32", "double")
  if (!is.character(type) || length(type) != 1L || !type %among% types) {
    stop_kiln("argument", sprintf("`type` must be one of %s.", toString(dQuote(types, FALSE))))
  }
  if (is.complex(x)) {
    stop_kiln("type", "A complex `x` takes no `type`.\nUse Re(), Im() or Mod() first.")
  }
  if (type == "float32" || type == "double") {
    return(.Call(ffi_with_precision, x, type == "float32"))
  }
  .Call(ffi_like, coerce_to(with_attributes(x), type, entry_call()), x)
}

host <- function(x) {
  if (is_sparse(x)) {
    return(host_sparse(x))
  }
  if (typeof(x) != "list") {
    return(host_whole(x))
  }
  if (!.Call(ffi_holds_sparse, x)) {
    return(rapply(x, host_whole, how = "replace"))
  }
  # rapply() would look inside a sparse matrix.
  result <- unclass(x)
  result[] <- lapply(result, host)
  `oldClass<-`(result, oldClass(x))
}

# An attribute may wait on the device until it is read, as scale()'s centres and rowsum()'s labels
# do. A forked process could not read it there.
host_whole <- function(x) {
  if (is_gpu(x)) {
    rapply(attributes(x), function(value) is.atomic(value) && is.null(.subset(value, 1L)))
  }
  host_vector(x)
}

gpu_sync <- function(x = NULL) {
  if (is_sparse(x)) {
    held_parts(x)
  }
  if (typeof(x) == "list") {
    rapply(x, function(element) is.null(gpu_sync(element)))
  }
  invisible(.Call(ffi_sync, x))
}

host_vector <- function(x) .Call(ffi_host, x)

is_gpu <- function(x) .Call(ffi_is_gpu, x)

is_float <- function(x) .Call(ffi_is_float, x)

any_float <- function(values) !is.null(Find(is_float, values))

without_class <- function(x) if (is_gpu(x)) .Call(ffi_set_classed, x, FALSE) else x

is_operand <- function(x) .Call(ffi_is_operand, x)

# Dates, time differences and factors are stored as numbers, but say that they are none.
can_store <- function(x) {
  is.atomic(x) && !isS4(x) && (is.numeric(x) || is.logical(x) || is.complex(x))
}

data_frame_matrix <- function(x) {
  unfit <- !vapply(x, can_store, NA)
  if (any(unfit)) {
    column <- base::which(unfit)[1L]
    stop_kiln(
      "type",
      sprintf(
        "Every column of `x` must be logical, integer, double or complex, but `%s` is %s.",
        names(x)[column],
        describe_type(x[[column]])
      )
    )
  }
  as.matrix(host(x))
}

describe_type <- function(x) {
  x <- without_class(x)
  if (is.object(x)) sprintf("of class <%s>", class(x)[1L]) else typeof(x)
}

# Base R's answer, for arguments that have no device path. Its conditions name the user's call.
# An array result goes back to the device, unless `stays` is FALSE.
on_host <- function(name, arguments, stays = TRUE, from = baseenv()) {
  if (.Call(ffi_holds_sparse, arguments)) {
    stop_dense(sprintf("`%s`", name))
  }
  result <- complex_on_device(name, arguments) %||% dist_on_device(name, arguments)
  if (!is.null(result)) {
    return(result)
  }
  float <- sole_precision(arguments)
  arguments <- lapply(arguments, if (came_by_next_method()) host_for_next_method else host_vector)
  started <- Sys.time()
  result <- as_own_conditions(
    do.call(get(name, from), lapply(arguments, as_argument)),
    kind = if (all(vapply(arguments, can_store, NA))) "argument" else "type"
  )
  record_host_work(name, started)
  if (any(startsWith(class(result), passed_prefix))) {
    class(result) <- sub(paste0("^", passed_prefix), "", class(result))
  }
  if (stays && can_store(result)) in_precision_of(.Call(ffi_gpu, result), float) else result
}

# An empty subscript must stay empty.
as_argument <- function(x) if (is_empty_subscript(x)) quote(expr = ) else enquote(x) # nolint

# One of the float32 arrays among `values`, unless a double array is there to promote them.
sole_precision <- function(values) {
  float <- Find(is_float, values)
  promotes <- function(x) is.double(x) && !is_float(x) && (length(x) != 1L || is_gpu(x))
  if (!is.null(float) && is.null(Find(promotes, values))) float
}

# Dispatching again on the host would run a subclass's method a second time. So for that call the
# classes that dispatch has passed go by another name.
passed_prefix <- "passed by kiln: "

came_by_next_method <- function() {
  frame <- entry_frame() %||% 1L
  frame > 1L && identical(sys.function(frame - 1L), NextMethod)
}

# Which of an array's classes are those of a subclass.
is_subclass_name <- function(x) {
  seq_along(class(x)) < base::match("gpuarray", class(x), 0L) &
    !class(x) %among% names(leading_classes)
}

host_for_next_method <- function(x) {
  passed <- is_subclass_name(x)
  if (any(passed)) {
    class(x)[passed] <- paste0(passed_prefix, class(x)[passed])
  }
  host_vector(x)
}
