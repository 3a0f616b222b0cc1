# Two jobs, each written once in ordinary R and run twice: on plain input, and on gpu() input.

library(kiln)

# Runs job(inputs) both ways and prints the answers side by side. kiln's time includes gpu().
compare <- function(job, inputs, tolerance) {
  base_time <- system.time(base <- job(inputs))[["elapsed"]]
  kiln_time <- system.time(kiln <- job(lapply(inputs, gpu)))[["elapsed"]]
  column <- function(answer, time) c(sprintf("%.8g", answer), sprintf("%.3f", time))
  print(data.frame(
    `base R` = column(base, base_time), kiln = column(kiln, kiln_time),
    row.names = paste(" ", c(names(base), "seconds")), check.names = FALSE
  ))
  difference <- max(abs(kiln / base - 1))
  cat(sprintf(
    "  kiln ran at %.1f times base R's speed; the largest relative difference is %.1g.\n\n",
    base_time / kiln_time, difference
  ))
  if (!isTRUE(difference <= tolerance)) stop("kiln and base R disagree.")
}

start_time <- system.time(sum(gpu(c(1, 2))))[["elapsed"]]
info <- gpu_info()
cat(sprintf(
  "kiln runs on %s, and took %.2f s to start.\n\n",
  if (info$backend == "cuda") info$device else sprintf("the CPU (threads: %d)", info$threads),
  start_time
))

## 1. A likelihood --------------------------------------------------------------------------------
cat(
  "1. Where do earthquakes near Fiji strike? optim() fits the bandwidths of a kernel density to",
  "   the 1,000 events of `quakes`. Each leave-one-out likelihood sums over a million pairs.",
  sep = "\n"
)

events <- datasets::quakes[c("lat", "long", "depth")]
squared_gaps <- lapply(events, function(x) {
  gaps <- outer(x, x, "-")^2
  diag(gaps) <- Inf # An event says nothing about itself.
  gaps
})

log_likelihood <- function(log_width, gaps) {
  width <- exp(log_width)
  weight <- -0.5 / width^2
  kernel <- exp(weight[1] * gaps$lat + weight[2] * gaps$long + weight[3] * gaps$depth)
  sum(log(colSums(kernel) / ((nrow(kernel) - 1) * prod(width) * (2 * pi)^1.5)))
}

fit_widths <- function(gaps) {
  start <- log(unname(vapply(events, stats::bw.nrd0, 0)))
  fit <- stats::optim(start, log_likelihood, gaps = gaps, control = list(fnscale = -1))
  width <- exp(fit$par)
  c(
    `latitude, degrees` = width[1], `longitude, degrees` = width[2], `depth, km` = width[3],
    `log-likelihood` = fit$value
  )
}

# A last-digit difference in the likelihood can send the search down another path to the optimum.
compare(fit_widths, squared_gaps, tolerance = 1e-2)

## 2. A Monte Carlo valuation ---------------------------------------------------------------------
cat(
  "2. What is a one-year call on a basket of DAX, SMI, CAC and FTSE worth? Volatilities and",
  "   correlations come from `EuStockMarkets`. Five valuations share 5 million paths, which R's",
  "   generator draws beforehand for both.",
  sep = "\n"
)

returns <- diff(log(datasets::EuStockMarkets))
volatility <- apply(returns, 2, stats::sd) * sqrt(stats::frequency(returns))
loadings <- chol(stats::cor(returns))
set.seed(1)
draws <- replicate(4, stats::rnorm(5e6), simplify = FALSE)

# The discounted payoff on each path, for a basket that starts at 100.
payoff <- function(draws, volatility, strike = 100, rate = 0.04) {
  basket <- 0
  for (j in 1:4) {
    shock <- 0
    for (k in 1:j) shock <- shock + loadings[k, j] * draws[[k]]
    basket <- basket + 25 * exp(rate - volatility[[j]]^2 / 2 + volatility[[j]] * shock)
  }
  exp(-rate) * pmax(basket - strike, 0)
}

value_option <- function(draws) {
  paths <- payoff(draws, volatility)
  price <- mean(paths)
  # What one more point of each index's volatility adds to the price.
  vega <- vapply(1:4, function(j) mean(payoff(draws, volatility + 0.01 * (1:4 == j))) - price, 0)
  names(vega) <- paste("vega,", names(volatility))
  c(price = price, `standard error` = sd(paths) / sqrt(length(paths)), vega)
}

compare(value_option, draws, tolerance = 1e-9)
