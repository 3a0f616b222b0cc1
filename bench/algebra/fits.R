alist(
  lm_fit = lm.fit(X, y),
  lm_wfit = lm.wfit(X, y, y^2),
  lm_many = lm.fit(X[, 1:4], X),
  lsfit = lsfit(X, y),
  glm_logit = glm.fit(X, y > 0, family = binomial()),
  glm_probit = glm.fit(X[, 1:4], y > 0, family = binomial("probit")),
  glm_gamma = glm.fit(X[, 1:4], y^2 + 1, family = Gamma("log")),
  front_lm = gpu_lm(y ~ X),
  front_glm = gpu_glm(y > 0 ~ X, binomial)
)
