# The functions of a GLM family, for gpuarrays.
#
# Most of the standard ones are plain vector code, which runs on the device once it sees kiln's
# masks. A family is taken part by part: a part that is not a standard one gets plain values.

link_parts <- c("linkfun", "linkinv", "mu.eta", "valideta")
distribution_parts <- c("variance", "dev.resids", "aic", "validmu")

# The standard link that has the name of this family's, or NULL.
standard_link <- function(family) {
  if (!is.character(family$link) || length(family$link) != 1L) {
    return(NULL)
  }
  if (startsWith(family$link, "mu^")) {
    # The exponent is in the functions' environment, and not in their code.
    return(stats::power(1 / 3))
  }
  tryCatch(stats::make.link(family$link), error = function(condition) NULL)
}

standard_distribution <- function(family) {
  known <- c("gaussian", "binomial", "poisson", "Gamma", "inverse.gaussian")
  if (identical(family$family, "quasi") && is.character(family$varfun)) {
    tryCatch(do.call(stats::quasi, list(variance = family$varfun)), error = function(e) NULL)
  } else if (isTRUE(family$family %among% c(known, "quasibinomial", "quasipoisson"))) {
    getExportedValue("stats", family$family)()
  }
}

is_standard_part <- function(part, standard) {
  is.function(part) &&
    identical(part, standard, ignore.environment = TRUE) &&
    identical(topenv(environment(part)), asNamespace("stats"))
}

# What the standard parts call that has no mask, or that would make a vector on the host.
family_helpers <- list(
  rep.int = function(x, times) recycle_values(x, times),
  pcauchy = function(q) select_values(abs(q) > 1, (q > 0) - atan(1 / q) / pi, 0.5 + atan(q) / pi),
  qcauchy = function(p) {
    tail <- pmin(p, 1 - p)
    select_values(p == 0.5, 0, sign(p - 0.5) * cospi(tail) / sinpi(tail))
  }
)

# An environment with these variables, in which vector code runs on the device.
device_scope <- function(variables) list2env(c(variables, family_helpers), parent = topenv())

y_log_ratio <- function(y, mu) select_values(y != 0, y * log(y / mu), 0)

# Parts that stats has in C, or that work through subscripts.
logit_parts <- list(
  linkfun = function(mu) {
    seen <- extremes(mu)[1:2]
    if (seen[1L] < 0 || seen[2L] > 1) {
      outside <- mu[[which_values(mu < 0 | mu > 1)[[1L]]]]
      as_own_conditions(stats::make.link("logit")$linkfun(outside)) # For its error.
    }
    log(mu / (1 - mu))
  },
  linkinv = function(eta) {
    tiny <- .Machine$double.eps
    odds <- select_values(eta < -30, tiny, select_values(eta > 30, 1 / tiny, exp(eta)))
    odds / (1 + odds)
  },
  mu.eta = function(eta) {
    odds <- exp(eta)
    select_values(abs(eta) > 30, .Machine$double.eps, odds / ((1 + odds) * (1 + odds)))
  }
)

binomial_deviances <- function(y, mu, wt) {
  suppressWarnings(2 * wt * (y_log_ratio(y, mu) + y_log_ratio(1 - y, 1 - mu)))
}

poisson_deviances <- function(y, mu, wt) 2 * (wt * (y_log_ratio(y, mu) - (y - mu)))

variance_names <- c(
  gaussian = "constant",
  binomial = "mu(1-mu)",
  poisson = "mu",
  Gamma = "mu^2",
  inverse.gaussian = "mu^3"
)

# The names of the link and of the variance function of a family whose parts are all standard.
family_form <- function(family) {
  variance <- unname(variance_names[sub("^quasi", "", family$family)])
  c(family$link, if (family$family == "quasi") family$varfun else variance)
}

own_parts <- function(family) {
  name <- toString(family$family)
  is_binomial <- endsWith(name, "binomial") || identical(family$varfun, "mu(1-mu)")
  c(
    if (identical(family$link, "logit")) logit_parts,
    if (is_binomial) list(dev.resids = binomial_deviances),
    if (endsWith(name, "poisson")) list(dev.resids = poisson_deviances)
  )
}

host_part <- function(name, part) {
  function(...) {
    arguments <- lapply(list(...), host_vector)
    started <- Sys.time()
    result <- do.call(part, arguments)
    record_host_work(name, started)
    if (name %among% c("valideta", "validmu", "aic")) result else bare_doubles(result)
  }
}

# The family's functions, and `initialize`: a function from the variables that the family's
# expression may read to an environment with those that it has set. If all the functions are
# standard, it has their `form` too.
device_family <- function(family) {
  usual_scope <- device_scope(list())
  scope_of <- function(part) {
    lambda <- environment(part)[["lambda"]]
    if (is.null(lambda)) usual_scope else device_scope(list(lambda = lambda))
  }
  distribution <- standard_distribution(family)
  standard <- c(standard_link(family)[link_parts], distribution[distribution_parts])
  own <- own_parts(family)
  names <- c(link_parts, distribution_parts)
  is_standard <- vapply(
    names,
    function(name) is_standard_part(family[[name]], standard[[name]]),
    NA
  )
  parts <- sapply(names, simplify = FALSE, function(name) {
    part <- family[[name]]
    if (is.null(part) && startsWith(name, "valid")) {
      function(values) TRUE
    } else if (is_standard[[name]]) {
      # Rebuilt, since byte code would not look the masks up.
      own[[name]] %||% as.function(c(formals(part), body(part)), envir = scope_of(part))
    } else {
      host_part(name, part)
    }
  })
  parts$form <- if (all(is_standard)) family_form(family)
  parts$initialize <- function(variables) {
    scope <- if (!is.null(distribution) && identical(family$initialize, distribution$initialize)) {
      device_scope(variables)
    } else {
      plain <- c(lapply(variables[names(variables) != "x"], host_vector), variables["x"])
      list2env(plain, parent = asNamespace("stats"))
    }
    as_own_conditions(eval(family$initialize, scope))
    scope
  }
  parts
}
