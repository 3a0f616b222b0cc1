# Products of these are exact, in any order of addition.
whole_matrix <- function(rows, columns) {
  base::matrix(floor(stats::runif(rows * columns, -9, 10)), rows)
}
