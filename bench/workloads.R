# The workloads of bench/run. peers.py defines the same ones, under the same names.
#
# inputs  a function that gives the plain arguments of `run`
# run     the R code that is timed: the same for kiln and for base R
# sample  function(got, run, ...): a part of the result `got` beside base R's value for it
# check   function(got): whether a random result is plausible
# goal    the least ratio of the fastest peer's time to kiln's, on each back end
# versus  the one GPU peer that the goal is set against, if it is not the fastest
# rivals  other packages' fastest ways to the same result, for the CPU
# bytes   what the workload must move, for those that memory bandwidth bounds
# prepare how kiln gets its arguments, once; `renew` makes one afresh before each call

on_gpu <- Sys.getenv("KILN_BACKEND") == "cuda"
n <- if (on_gpu) 1e8 else 1e7
side <- if (on_gpu) 8192 else 2048

# Drawing 1e8 values takes seconds, so an input repeats a tile of them. A prime period lines up
# with no block, chunk or column, so a wrong index still shows.
period <- 1000003
tiled <- function(draw, dim) {
  x <- rep_len(draw(min(period, prod(dim))), prod(dim))
  if (length(dim) > 1L) {
    dim(x) <- dim
  }
  x
}
normal <- function(...) tiled(stats::rnorm, c(...))
vectors <- local({
  made <- list()
  function(count) {
    while (length(made) < count) {
      made[[length(made) + 1L]] <<- tiled(function(k) stats::runif(k, 0.5, 1.5), n)
    }
    made[seq_len(count)]
  }
})

positive_definite <- function(order) list(tcrossprod(normal(order, order + 64)))

# Repeats would change the cost of ordering.
distinct_vector <- local({
  made <- NULL
  function() {
    if (is.null(made)) {
      made <<- list(stats::runif(n, 0.5, 1.5) + stats::runif(n, 0, 2^-32))
    }
    made
  }
})

# time.R makes these kiln's.
draw_uniform <- stats::runif
draw_normal <- stats::rnorm

some_of <- function(count) unique(c(1, count, sample.int(count, 200L)))
run_at <- function(run, inputs, at) do.call(run, lapply(inputs, `[`, at))
sample_elements <- function(got, run, ...) {
  at <- some_of(length(got))
  list(got[at], run_at(run, list(...), at))
}
sample_sum <- function(got, run, ...) {
  over <- function(count) run_at(run, list(...), seq_len(count))
  list(got, n %/% period * over(period) + over(n %% period))
}
sample_whole <- function(got, run, x) {
  at <- if (length(got) > 1L) some_of(length(got)) else 1L
  list(got[at], run(x)[at])
}
sample_svd <- function(got, run, x) {
  rows <- some_of(nrow(x))
  list(got$u[rows, ] %*% (got$d * t(got$v)), x[rows, ])
}
sample_copy <- function(got, run, x) sample_elements(got, identity, x)

workloads <- list(
  upload = list(
    inputs = function() vectors(1L),
    prepare = identity,
    run = function(x) gpu(x),
    sample = sample_copy,
    goal = c(cuda = 3.5),
    kiln_only = TRUE
  ),
  download = list(
    # An array that has been read may keep its host copy, so each call gets a new one.
    inputs = function() vectors(1L),
    renew = function(x) gpu_sync(x / 2 * 2),
    run = function(x) host(x),
    sample = sample_copy,
    goal = c(cuda = 6),
    kiln_only = TRUE
  ),
  add = list(
    inputs = function() vectors(2L),
    run = function(x, y) x + y,
    sample = sample_elements,
    goal = c(cuda = 0.95, cpu = 1.5),
    bytes = 24 * n
  ),
  sum = list(
    inputs = function() vectors(1L),
    run = function(x) sum(x),
    sample = sample_sum,
    goal = c(cpu = 1.5),
    bytes = 8 * n
  ),
  black_scholes = list(
    inputs = function() vectors(3L),
    run = function(s, k, t) {
      sd <- 0.3 * sqrt(t)
      d1 <- (log(s / k) + 0.065 * t) / sd
      s * pnorm(d1) - k * exp(-0.02 * t) * pnorm(d1 - sd)
    },
    sample = sample_elements,
    goal = c(cuda = 0.7, cpu = 5),
    versus = "inductor"
  ),
  loglik = list(
    inputs = function() vectors(2L),
    run = function(e, y) sum(y * e - log1p(exp(e))),
    sample = sample_sum,
    goal = c(cuda = 0.7, cpu = 3),
    versus = "inductor"
  ),
  mc_pi = list(
    inputs = function() list(),
    run = function() sum(draw_uniform(n)^2 + draw_uniform(n)^2 < 1),
    check = function(got) abs(got / n - pi / 4) < 6 * 0.41 / sqrt(n),
    goal = c(cuda = 1.5, cpu = 1.5)
  ),
  rnorm = list(
    inputs = function() list(),
    run = function() draw_normal(n),
    check = function(got) max(abs(mean(got)), abs(stats::sd(got) - 1)) < 6 / sqrt(n),
    goal = c(cuda = 0.8, cpu = 1.5)
  ),
  small_loop = list(
    inputs = function() list(normal(1000), normal(1000)),
    run = function(x, y) {
      for (i in 1:1000) {
        x <- x * 0.99 + sin(y) * 0.01
      }
      x
    },
    sample = sample_elements,
    goal = c(cuda = 2.5, cpu = 1.5)
  ),
  scale = list(
    inputs = function() list(normal(n / 100, 100)),
    run = function(x) scale(x),
    sample = function(got, run, x) list(got[, c(1, 100)], run(x[, c(1, 100)])),
    rivals = list(collapse = function(x) collapse::fscale(x)),
    goal = c(cuda = 1.3, cpu = 1.5)
  ),
  softmax = list(
    inputs = function() list(normal(n / 100, 100)),
    run = function(x) {
      e <- exp(x)
      e / rowSums(e)
    },
    sample = function(got, run, x) {
      rows <- some_of(nrow(x))
      list(got[rows, ], run(x[rows, ]))
    },
    goal = c(cuda = 0.7, cpu = 1.5),
    versus = "inductor"
  ),
  cumsum = list(
    inputs = function() vectors(1L),
    run = function(x) cumsum(x),
    sample = sample_whole,
    rivals = list(collapse = function(x) collapse::fcumsum(x)),
    goal = c(cuda = 0.85, cpu = 1.5)
  ),
  sort = list(
    inputs = distinct_vector,
    run = function(x) sort(x),
    sample = function(got, run, x) {
      at <- some_of(n)[1:5]
      list(c(got[at], is.unsorted(got)), c(sort(x, partial = at)[at], FALSE))
    },
    rivals = list(collapse = function(x) x[collapse::radixorder(x)]),
    goal = c(cuda = 0.95, cpu = 1.5)
  ),
  median = list(
    inputs = distinct_vector,
    run = function(x) median(x),
    sample = sample_whole,
    rivals = list(collapse = function(x) collapse::fmedian(x)),
    goal = c(cuda = 8, cpu = 1.5)
  ),
  col_medians = list(
    inputs = function() list(normal(5000, n / 5000)),
    run = function(x) apply(x, 2, median),
    sample = function(got, run, x) {
      columns <- some_of(ncol(x))
      list(got[columns], run(x[, columns]))
    },
    rivals = list(
      matrixStats = function(x) matrixStats::colMedians(x),
      collapse = function(x) collapse::fmedian(x)
    ),
    goal = c(cuda = 2.5, cpu = 1.5)
  ),
  matmul = list(
    inputs = function() list(normal(side, side), normal(side, side)),
    run = function(a, b) a %*% b,
    sample = function(got, run, a, b) {
      at <- some_of(side)
      list(got[at, at], run(a[at, ], b[, at]))
    },
    goal = c(cuda = 0.95, cpu = 0.95)
  ),
  crossprod = list(
    inputs = function() list(normal(if (on_gpu) 1e6 else 1e5, 512)),
    run = function(x) crossprod(x),
    sample = function(got, run, x) {
      at <- some_of(512)[1:8]
      list(got[at, at], run(x[, at]))
    },
    goal = c(cuda = 1.5, cpu = 0.95)
  ),
  chol = list(
    inputs = function() positive_definite(side),
    run = function(s) chol(s),
    sample = function(got, run, s) {
      at <- some_of(side)
      list(crossprod(got[, at]), s[at, at])
    },
    goal = c(cuda = 0.95, cpu = 0.95)
  ),
  solve = list(
    inputs = function() list(normal(side, side), normal(side, 64)),
    run = function(a, b) solve(a, b),
    sample = function(got, run, a, b) list(a %*% got + 100, b + 100), # To 1e-8 of b's size.
    goal = c(cuda = 0.95, cpu = 0.95)
  ),
  eigen = list(
    inputs = function() positive_definite(side / 2),
    run = function(s) eigen(s),
    sample = function(got, run, s) {
      at <- some_of(side / 2)
      list(got$vectors[at, ] %*% (got$values * t(got$vectors[at, ])), s[at, at])
    },
    goal = c(cuda = 0.95, cpu = 0.95)
  ),
  svd = list(
    inputs = function() list(normal(side / 2, side / 2)),
    run = function(x) svd(x),
    sample = sample_svd,
    goal = c(cuda = 5, cpu = 0.95)
  ),
  svd_tall = list(
    inputs = function() list(normal(n / 200, 200)),
    run = function(x) svd(x),
    sample = sample_svd,
    goal = c(cuda = 2, cpu = 0.95)
  ),
  cor = list(
    inputs = function() list(normal(2000, if (on_gpu) 20000 else 2000)),
    run = function(x) cor(x),
    sample = function(got, run, x) {
      at <- some_of(ncol(x))
      list(got[at, at], run(x[, at]))
    },
    goal = c(cuda = 1.5, cpu = 4)
  ),
  dist = list(
    inputs = function() list(normal(if (on_gpu) 30000 else 4000, 100)), run = function(x) dist(x),
    sample = function(got, run, x) {
      at <- sort(some_of(nrow(x)))
      pairs <- utils::combn(at, 2L)
      before <- (pairs[1L, ] - 1) * (nrow(x) - pairs[1L, ] / 2)
      list(got[before + pairs[2L, ] - pairs[1L, ]], as.vector(run(x[at, ])))
    },
    goal = c(cuda = 2, cpu = 4)
  ),
  kmeans = list(
    inputs = function() list(normal(if (on_gpu) 2e6 else 5e4, 64)),
    run = function(x) suppressWarnings(kmeans(x, x[1:256, ], iter.max = 10, algorithm = "Lloyd")),
    sample = function(got, run, x) {
      members <- x[got$cluster == 7L, ]
      centre <- colMeans(members)
      list(
        c(got$iter, got$centers[7L, ], got$withinss[7L] / nrow(members)),
        c(11, centre, sum((t(members) - centre)^2) / nrow(members))
      )
    },
    goal = c(cuda = 3, cpu = 4)
  ),
  logistic = list(
    # An effect this strong takes all six steps from zero.
    inputs = function() {
      x <- normal(if (on_gpu) 5e6 else 2e5, 100)
      list(x, as.double(stats::runif(nrow(x)) < stats::plogis(3 * x[, 1L])))
    },
    # The peers give the coefficients alone. bench/statistics.R also asks for the decomposition.
    run = function(x, y) {
      fit <- suppressWarnings(
        glm.fit(x, y, start = numeric(100), family = binomial(), control = list(maxit = 6))
      )
      fit[c("coefficients", "iter", "fitted.values")]
    },
    check = function(got) got$iter == 6L && max(abs(got$coefficients - c(3, numeric(99)))) < 0.1,
    goal = c(cuda = 3, cpu = 4)
  )
)

# The workload `first_run`: programs that no other workload compiles.
new_expressions <- list(
  function(x, y) sqrt(x * x + y * y) - tanh(x / y),
  function(x, y) sum(abs(cos(x) - y) * expm1(-x)),
  function(x, y) pmax(plogis(x - y), 0.5) * log2(y + 1)
)
first_run_goal_ms <- 10
bandwidth_goal <- 0.9

choose_workloads <- function(asked) {
  known <- c(names(workloads), "first_run")
  if (!all(asked %in% known)) {
    stop("the workloads are ", toString(known), call. = FALSE)
  }
  if (length(asked) > 0L) asked else known
}
