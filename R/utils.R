# Small helpers that the other files use as they are defined.

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# In the namespace `%in%` is a mask, which costs time and cannot run while the package is built.
`%among%` <- function(x, set) base::match(x, set, 0L) > 0L

without_null <- function(...) Filter(Negate(is.null), list(...))

is_flag <- function(x) is.logical(x) && length(x) == 1L && !is.object(x) && !is.na(x)

is_one_number <- function(x) is.numeric(x) && length(x) == 1L && !is.object(x) && !is.na(x)

# The choice that match.arg() would make, or NULL.
chosen_from <- function(choice, choices) {
  if (identical(choice, choices)) {
    return(choices[1L])
  }
  found <- if (is.character(choice) && length(choice) == 1L) pmatch(choice, choices, 0L)
  if (isTRUE(found > 0L)) choices[found]
}

# `template` with the given values written into its body. Unlike a closure, the result belongs to
# the namespace, as R expects of a package's methods.
specialise <- function(template, ...) {
  body(template) <- do.call(substitute, list(body(template), list(...)))
  environment(template) <- topenv()
  template
}
