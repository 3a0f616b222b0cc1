mixed_data <- function(rows = 120L) {
  data <- data.frame(
    y = stats::rnorm(rows),
    u = stats::rnorm(rows),
    k = stats::rpois(rows, 4),
    yes = stats::runif(rows) < 0.5,
    f = factor(sample(c("a", "b", "c"), rows, TRUE), c("c", "unused", "a", "b")),
    o = ordered(sample(1:3, rows, TRUE)),
    text = sample(c("p", "q"), rows, TRUE),
    day = as.Date("2020-01-01") + sample(30L, rows, TRUE)
  )
  data$m <- cbind(left = stats::rnorm(rows), right = stats::runif(rows))
  data
}

test_backends("random formulas give the design matrix of stats", {
  set.seed(1L)
  data <- mixed_data(40L)
  held <- device_frame(data)
  variables <- c("u", "k", "yes", "f", "o", "text", "day", "m", "I(u^2)", "log(k + 1)", "(u > 0)")
  for (trial in seq_len(if (is_quick()) 25L else 120L)) {
    terms <- replicate(sample(3L, 1L), {
      paste(sample(variables, sample(3L, 1L)), collapse = sample(c(":", "*", "/"), 1L))
    })
    formula <- stats::reformulate(terms, "y", intercept = trial %% 2L == 0L)
    contrasts <- if (trial %% 3L == 0L && "f" %in% all.vars(formula)) {
      list(f = sample(list("contr.sum", stats::contr.helmert, cbind(c(1, 5, 2))), 1L)[[1L]])
    }
    frame <- stats::model.frame(formula, data, drop.unused.levels = TRUE)
    expect_base(
      design_matrix(gpu_lm(formula, held, method = "model.frame"), contrasts),
      stats::model.matrix(formula, frame, contrasts),
      ulps = 8,
      label = deparse1(formula)
    )
  }
})

test_backends("gpu_lm() gives the object of lm()", {
  set.seed(2L)
  data <- mixed_data()
  expect_front_like_stats(lm(mpg ~ ., mtcars))
  expect_front_like_stats(lm(yield ~ block + N * P * K, npk))
  expect_front_like_stats(lm(cbind(mpg, hp) ~ wt + factor(cyl), mtcars, weights = gear - 3))
  expect_front_like_stats(lm(Ozone ~ Solar.R + poly(Wind, 2), airquality, x = TRUE, y = TRUE))
  expect_front_like_stats(lm(Ozone ~ Wind, airquality, Month > 5, na.action = "na.exclude"))
  expect_front_like_stats(lm(Ozone ~ Wind, airquality, Solar.R > 99, na.action = na.omit))
  expect_front_like_stats(lm(Ozone ~ Wind, airquality, na.action = na.fail))
  expect_front_like_stats(lm(Ozone ~ Wind, airquality, na.action = NULL))
  expect_front_like_stats(lm(Ozone ~ Wind, airquality, na.action = function(d) {
    replace(d, is.na(d), 1)
  }))
  expect_front_like_stats(lm(y ~ f * u + offset(k), data, offset = u / 2, weights = k))
  expect_front_like_stats(lm(y ~ scale(u) + m + f, data, subset = f != "a", model = FALSE))
  expect_front_like_stats(lm(yes ~ o, data, c(1:20, 1:20), qr = FALSE))
  expect_front_like_stats(lm(y ~ 0 + offset(u), data))
  expect_front_like_stats(lm(y ~ 1, data, subset = -1L))
  expect_front_like_stats(lm("y ~ u + I(2 * u)", data, singular.ok = FALSE))
  expect_front_like_stats(lm(y ~ u, data, subset = u > 9))
  expect_front_like_stats(lm(y ~ u, data, weights = u))
  expect_front_like_stats(lm(y ~ u, data, weights = text))
  expect_front_like_stats(lm(y ~ nothing, data))
  expect_front_like_stats(lm(y ~ f, data, subset = f == "a"))
  expect_error(gpu_lm(f ~ u, data), "must be numeric", class = "kiln_error_type")
  expect_error(gpu_lm(~u, data), "response", class = "kiln_error_argument")
  expect_error(gpu_lm(y ~ u, gpu(1:3)), "column names", class = "kiln_error_argument")
})

test_backends("gpu_glm() gives the object of glm()", {
  set.seed(3L)
  data <- mixed_data()
  expect_front_like_stats(glm(am ~ wt + hp, binomial, mtcars))
  expect_front_like_stats(glm(cbind(ncases, ncontrols) ~ agegp + tobgp, binomial("probit"), esoph))
  expect_front_like_stats(glm(breaks ~ wool * tension, "poisson", warpbreaks, x = TRUE))
  expect_front_like_stats(glm(
    Ozone ~ Wind + Temp,
    Gamma("log"),
    airquality,
    na.action = na.exclude
  ))
  expect_front_like_stats(glm(f ~ u + yes, binomial, data, weights = k, y = FALSE))
  expect_front_like_stats(glm(k ~ o + offset(u / 9), quasipoisson, data, mustart = k + 1))
  expect_front_like_stats(glm(k ~ u, poisson, data, offset = y / 9, maxit = 1L))
  expect_front_like_stats(glm(k ~ 0 + offset(u), poisson, data))
  expect_front_like_stats(glm(yes ~ u + I(-u), binomial, data, start = numeric(3L)))
  expect_front_like_stats(glm(k ~ u, poisson, data, weights = y))
  expect_error(gpu_glm(k ~ u, list(), data), "family", class = "kiln_error_argument")
})

test_backends("tables and time series serve as data", {
  expect_same_fit(
    gpu_glm(Freq ~ ., poisson, HairEyeColor),
    stats::glm(Freq ~ ., poisson, HairEyeColor)
  )
  expect_same_fit(gpu_lm(DAX ~ ., EuStockMarkets), stats::lm(DAX ~ ., EuStockMarkets))
  expect_front_like_stats(lm(y ~ ., freeny))
  expect_same_fit(gpu_lm(dist ~ ., as.matrix(cars)), stats::lm(dist ~ ., as.matrix(cars)))
})

test_backends("a data frame, a model frame or a fit serves as the formula", {
  speed <- dist <- 1:50 # Not to be taken for the columns.
  want <- stats::lm(cars)
  expect_same_fit(gpu_lm(cars), want)
  expect_same_fit(gpu_lm(want), want)
  expect_same_fit(gpu_lm(data = device_frame(cars)), want)
  expect_equal(coef(gpu_lm(gpu(cars))), coef(want))
  expect_same_fit(gpu_glm(cars), stats::glm(cars))
  frame <- stats::model.frame(log(dist) ~ speed, cars, weights = speed)
  expect_same_fit(gpu_lm(frame), stats::lm(frame))
  expect_error(gpu_lm(), class = "kiln_error_argument")
})

test_backends("dates, durations and tables of one side serve as numbers", {
  set.seed(5L)
  data <- mixed_data(20L)
  data$wait <- data$day - as.Date("2020-01-01")
  data$means <- tapply(data$y, 1:20, mean)
  numbers <- function(fit) lapply(host(fit)[c("coefficients", "fitted.values")], as.vector)
  for (formula in c(day ~ u, wait ~ u, means ~ u)) {
    expect_equal(numbers(gpu_lm(formula, data)), numbers(stats::lm(formula, data)))
    expect_equal(numbers(gpu_glm(formula, data = data)), numbers(stats::lm(formula, data)))
  }
  expect_front_like_stats(lm(y ~ u + offset(yes), data, weights = wait))
  expect_front_like_stats(lm(y ~ u, data, offset = yes))
})

test_backends("the methods of stats agree on fits of gpuarrays", {
  held <- device_frame(airquality)
  new <- airquality[c(1L, 7L, 70L), ]
  formula <- Ozone ~ Wind + factor(Month) + I(2 * Wind) + log(Temp)
  fits <- list(
    list(gpu_lm(formula, held), stats::lm(formula, airquality)),
    list(
      gpu_lm(formula, held, weights = Day, na.action = na.exclude),
      stats::lm(formula, airquality, weights = Day, na.action = na.exclude)
    ),
    list(gpu_glm(formula, poisson, held), stats::glm(formula, poisson, airquality))
  )
  uses <- alist(
    summary(fit)[c("coefficients", "cov.unscaled", "df", "aliased")],
    utils::capture.output(print(summary(`$<-`(fit, "call", quote(f()))), digits = 4L)),
    anova(fit),
    drop1(fit),
    vcov(fit),
    confint.default(fit),
    residuals(fit),
    residuals(fit, "pearson"),
    residuals(fit, "partial"),
    fitted(fit),
    predict(fit),
    predict(fit, new, se.fit = TRUE),
    predict(fit, device_frame(new), type = "response"),
    logLik(fit),
    nobs(fit),
    hatvalues(fit),
    cooks.distance(fit),
    rstudent(fit),
    dfbetas(fit),
    model.matrix(fit),
    coef(update(fit, . ~ . - Wind))
  )
  for (pair in fits) {
    for (use in uses) {
      results <- lapply(pair, function(fit) outcome(eval(use)))
      expect_false(inherits(results[[2L]]$value, "failed"))
      expect_equal(results[[1L]], results[[2L]], tolerance = 1e-9, label = deparse1(use))
    }
    grDevices::pdf(NULL)
    expect_silent(plot(pair[[1L]], which = 1:6, ask = FALSE))
    grDevices::dev.off()
  }
})

test_backends("gpuarrays stay on the device, from a matrix, a list or an environment", {
  set.seed(4L)
  plain <- as.data.frame(tall_design()[, -1L])
  plain$y <- as.numeric(plain$V1 + stats::rnorm(nrow(plain)) > 0)
  held <- gpu(plain)
  columns <- on_device(plain)
  want <- stats::lm(y ~ . + V1:V2, plain)
  for (data in list(held, columns)) {
    expect_matrix_stays(fit <- gpu_lm(y ~ . + V1:V2, data), 17^2)
    expect_matrix_stays(summary(fit), nrow(plain))
    expect_true(all(vapply(fit[c("residuals", "fitted.values", "effects")], is_gpu, NA)))
    expect_same_fit(fit, want)
  }
  x <- held[, 1:15]
  y <- columns$y
  expect_matrix_stays(fit <- gpu_glm(y ~ 0 + x, binomial), 17^2)
  expect_equal(unname(coef(fit)), unname(coef(stats::glm(y ~ 0 + ., binomial, plain))))
  expect_identical(host(x), as.matrix(plain[1:15]))
  expect_false(any(rapply(gpu_lm(y ~ V1, plain), is_gpu)))
})
