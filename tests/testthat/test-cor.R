all_methods <- list("pearson", "spearman", "kendall")
all_rules <- as.list(missing_value_rules)

test_backends("R's data sets give stats' answers, by every method and rule", {
  sets <- lapply(list(datasets::mtcars, datasets::longley, datasets::swiss), as.matrix)
  air <- as.matrix(datasets::airquality)
  for (name in c("cor", "cov")) {
    expect_like_stats(name, cases_of(sets, list(NULL), list("everything"), all_methods))
    expect_like_stats(name, cases_of(list(air), list(air[, 2:4]), all_rules, all_methods))
    expect_like_stats(name, cases_of(list(air), list(NULL), all_rules[-4L], all_methods))
    expect_like_stats(name, cases_of(list(air[, 1L]), list(air[, 2L]), all_rules, all_methods))
  }
  expect_like_stats("var", cases_of(list(air, air[, 1L]), list(NULL, air[, 2L]), list(TRUE, FALSE)))
  expect_like_stats("var", cases_of(list(air, air[, 1L]), list(NULL), list(TRUE), all_rules))
})

test_backends("shapes, types and labels are those of stats", {
  x <- matrix(
    c(1, 3, 2, 5, 2, 1, 7, 3),
    4L,
    dimnames = list(case = letters[1:4], part = c("a", "b"))
  )
  operands <- list(
    x,
    unname(x) > 2,
    matrix(c(4L, 1L, 1L, 9L), dimnames = list(letters[1:4], NULL)),
    c(p = 2, q = 1, r = 8, s = 3),
    array(c(1, 5, 2, 2), c(2L, 1L, 2L)),
    stats::ts(x)
  )
  others <- c(operands, list(NULL, as.data.frame(x), 1:3))
  for (name in c("cor", "cov", "var")) {
    expect_like_stats(name, cases_of(operands, others))
  }
  expect_like_stats("cor", cases_of(list(x, as.data.frame(x), x[, 1L]), list(x, x[, 2L])), 2L)
  expect_s3_class(cor(gpu(x), 1:4), "gpuarray")
  expect_identical(cov(gpu(1:3), gpu(c(2L, 4L, 6L))), 2)
  expect_equal(host(cor(gpu(x, "float32"))), stats::cor(x), tolerance = 1e-15)
  expect_false(is_float(cov(gpu(x, "float32"))))
})

test_backends("missing, infinite and constant columns give stats' marks and warning", {
  x <- flawed_columns()
  rules <- all_rules[3:5]
  pairs <- all_combinations(list(x[, 1L], x[, 2L], x[, 5L]), asplit(unname(x), 2L))
  pairs <- Map(function(a, b) list(a, as.vector(b)), pairs[[1L]], pairs[[2L]])
  for (name in c("cor", "cov")) {
    expect_like_stats(name, cases_of(list(x), list(NULL, x[, 1:5]), rules, all_methods))
    expect_like_stats(
      name,
      cases_of(list(x[, 1:2], x[, c(1L, 5L)]), list(NULL), rules, all_methods)
    )
    for (rule in rules) {
      expect_like_stats(name, lapply(pairs, c, rule))
    }
  }
  expect_like_stats("cor", list(list(x[, 2L, drop = FALSE]), list(x[, 2:3]), list(x[, 3:2])))
})

test_backends("too few rows, and mistakes, are judged as stats judges them", {
  scarce <- list(
    matrix(0, 0L, 2L),
    matrix(0, 3L, 0L),
    matrix(1:2, 1L),
    cbind(c(1, NA, 3), c(NA, 2, NA)),
    cbind(c(1, NA, 3), c(NA, 2, 4))
  )
  expect_like_stats("cor", cases_of(scarce, list(NULL), all_rules, all_methods[1:2]))
  x <- cbind(1:3, c(2, 9, 4))
  mistakes <- list(
    list(1:3),
    list(x, use = "nonsense"),
    list(x, method = "nonsense"),
    list(x, letters[1:3]),
    list(x, factor(1:3)),
    list(x, data.frame(letters[1:3])),
    list(x, 1:4, "pair", "kendall"),
    list(x + 1i)
  )
  expect_like_stats("cor", mistakes)
  expect_like_stats("var", list(list(x, na.rm = NA), list(x, use = "nonsense"), list(1)))
  failure <- tryCatch(cor(gpu(x), 1:4), error = identity)
  expect_s3_class(failure, "kiln_error_shape")
  expect_identical(conditionCall(failure), quote(cor(gpu(x), 1:4)))
})

test_backends("every route stays on the device, and leaves its input alone", {
  set.seed(1L)
  for (plain in list(random_matrix(30L, 5L), with_holes(random_matrix(30L, 5L), 0.1))) {
    x <- gpu(plain)
    for (method in all_methods) {
      for (rule in all_rules[2:4]) {
        expect_on_device(gpu_sync(list(cor(x, NULL, rule, method), cor(x, x, rule, method))))
      }
    }
    expect_on_device(gpu_sync(var(x, na.rm = TRUE)))
    expect_identical(host(x), plain)
  }
})

test_backends("a sparse matrix is not made dense", {
  skip_if_not_installed("Matrix")
  sparse <- gpu(Matrix::sparseMatrix(1:3, 1:3, x = c(1, 2, 3)))
  for (f in list(cor, cov, var, cov.wt, cov2cor, function(x) mahalanobis(x, 0, diag(3L)))) {
    expect_error(f(sparse), class = "kiln_error_dense")
  }
  expect_error(cor(1:3, sparse), class = "kiln_error_dense")
})

test_that("plain input gets stats' own answers", {
  x <- as.matrix(datasets::swiss)
  calls <- alist(
    cor(datasets::swiss, method = "k"),
    cor(1:3),
    cov(x, x[, 1L], "pair"),
    cov.wt(x),
    cov.wt(x, x[, 1L], cor = TRUE),
    cov2cor(stats::cov(x)),
    mahalanobis(x, x[1L, ], stats::cov(x), tol = 1e-20)
  )
  for (call in calls) {
    run <- function(home) tryCatch(eval(call, list(x = x), asNamespace(home)), condition = identity)
    expect_identical(run("kiln"), run("stats"), label = deparse1(call))
  }
})
