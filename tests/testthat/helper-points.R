# Rows whose distances lose digits, overflow or tie, when they are taken from products.
hard_points <- function(rows, columns) {
  noise <- function() random_matrix(rows, columns)
  copies_of <- function(count) noise()[sample.int(count, rows, replace = TRUE), , drop = FALSE]
  list(
    random = noise(),
    far = noise() + 1e12,
    duplicates = copies_of(rows %/% 3L),
    near_duplicates = copies_of(rows %/% 6L) + noise() * 10^stats::runif(rows, -14, 0),
    clusters = copies_of(2L) * 1e9 + noise(),
    outlier = noise() * c(1e15, rep(1, rows - 1L)),
    tiny = noise() * 1e-150,
    huge = noise() * 1e150,
    wild = noise() * wild_scales(rows),
    coarse = round(noise()),
    equal = noise() * 0 + 0.1
  )
}
