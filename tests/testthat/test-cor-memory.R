# The least size of a block is lowered, so that small inputs are cut up as large ones are. That
# leaves out the GPU, whose fixed work areas would dwarf them.
expect_within_bound <- function(call, x, output_bytes = 8 * ncol(x)^2) {
  call <- substitute(call)
  x <- gpu_sync(x)
  peak <- with_replaced("values_per_block", function(values) values / 16, {
    peak_bytes(suppressWarnings(eval(call, list(x = x))))
  })
  expect_lte(peak, 8 * length(x) + output_bytes + 1e6, label = deparse1(call))
}

uniform_matrix <- function(rows, columns) `dim<-`(gpu_runif(rows * columns), c(rows, columns))

test_executors(executors = "cpu", "correlations hold at most their input again, and the result", {
  skip_if(is_quick())
  set.seed(1L)
  for (shape in list(c(30000L, 24L), c(60L, 1500L))) {
    x <- uniform_matrix(shape[1L], shape[2L])
    holed <- ifelse(x < 0.2 / shape[2L], NA, x)
    expect_within_bound(cor(x), x + 10)
    expect_within_bound(cor(x), holed)
    expect_within_bound(cov(x, use = "complete"), holed)
    expect_within_bound(cor(x, use = "pairwise"), holed)
    expect_within_bound(cor(x, use = "complete", method = "spearman"), holed)
    expect_within_bound(cov.wt(x), x)
  }
  holed <- ifelse(uniform_matrix(30000L, 12L) < 0.1, NA, uniform_matrix(30000L, 12L))
  expect_within_bound(cor(x, method = "kendall"), uniform_matrix(30000L, 12L))
  expect_within_bound(cor(x, use = "pairwise", method = "spearman"), holed)
})

test_executors(executors = "cpu", "so do tall components, Granger tests and mutual information", {
  skip_if(is_quick())
  set.seed(2L)
  tall <- uniform_matrix(60000L, 20L)
  expect_within_bound(prcomp(x), tall, 8 * length(tall))
  expect_within_bound(gpu_granger(x, 2L), tall)
  expect_within_bound(gpu_mutual_info(x), tall)
  expect_within_bound(gpu_granger(x, 3L), uniform_matrix(3000L, 200L), 24 * 200^2)
})
