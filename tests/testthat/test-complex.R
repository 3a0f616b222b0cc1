grid_of <- function(parts) {
  pairs <- all_combinations(parts, parts)
  base::complex(real = pairs[[1L]], imaginary = pairs[[2L]])
}

# Arithmetic has made this NA quiet. The C library treats a signalling one apart.
quiet_na <- c(NA_real_, 0)[1L] + 0
special <- grid_of(c(-Inf, -2, -0, 0, 0.5, 3, Inf, NaN, quiet_na))
extreme <- grid_of(c(-1e308, -1e-160, 0, 5e-324, 1e-310, 0.6, 0.8, 1, 1e-9, 1e160, 1.5e308))

test_backends("complex values go to the device and back", {
  set.seed(1)
  values <- list(
    base::complex(),
    1i,
    c(a = 1i, b = NA),
    special,
    matrix(random_complex(600), 20L, dimnames = list(letters[1:20], NULL)),
    structure(array(random_complex(8), c(2L, 2L, 2L)), unit = "V"),
    stats::ts(random_complex(3))
  )
  for (z in values) {
    expect_s3_class(gpu(z), "gpuarray")
    expect_true(identical(host(gpu_sync(gpu(z))), z, num.eq = FALSE))
    expect_identical(host(unserialize(serialize(gpu(z), NULL))), z)
  }
  expect_identical(class(gpu(1i)), c("gpucomplex", "gpuarray", "complex"))
  expect_true(methods::is(gpu(1i), "complex"))
})

test_backends("a complex gpuarray is an R vector", {
  set.seed(2)
  z <- random_complex(100)
  x <- gpu(z) + 1
  expect_identical(
    events_of(
      "download",
      for (value in x) {
        NULL
      }
    )$bytes,
    1600
  )
  expect_on_device(
    for (value in x) {
      NULL
    }
  )
  expect_identical(value, z[100L] + 1)

  wrapped <- structure(gpu(z), unit = "V")
  expect_identical(nrow(events_of(c("upload", "download", "host"), gpu_sync(wrapped * 2))), 0L)

  original <- gpu(z)
  written <- unclass(original)
  written[2L] <- 0i
  expect_identical(host(original), z)
  class(written) <- class(original)
  expect_identical(host(written * 2), replace(z, 2L, 0i) * 2)
  expect_identical(sum(written != original), 1L)
})

test_backends("interleaved values are read with no kernel, and others with no free memory", {
  set.seed(3)
  z <- random_complex(1e4)
  x <- gpu(z)
  expect_identical(nrow(events_of("kernel", host(gpu_sync(x)))), 0L)
  lazy <- -x
  gc()
  device <- current_device()
  with_setting("memory", device$in_use, device$memory, expect_identical(host(lazy), -z))
})

test_executors("products and quotients have C99's infinities", {
  pairs <- all_combinations(special, special)
  for (name in c("*", "/")) {
    got <- get(name)(gpu(pairs[[1L]]), gpu(pairs[[2L]]))
    has_na <- lapply(pairs, function(z) is.na(z) & !(is.nan(Re(z)) & is.nan(Im(z))))
    want <- get(name)(pairs[[1L]], pairs[[2L]])
    expect_parts(got, want, 2, either_missing = has_na[[1L]] | has_na[[2L]])
  }
})

test_backends("sums, differences and comparisons are base R's", {
  pairs <- all_combinations(special, special)
  for (name in c("+", "-", "==", "!=")) {
    got <- get(name)(gpu(pairs[[1L]]), gpu(pairs[[2L]]))
    expect_parts(got, get(name)(pairs[[1L]], pairs[[2L]]), either_missing = TRUE)
  }
  expect_true(identical(host(-gpu(c(0i, 1i))), -c(0i, 1i), num.eq = FALSE))
})

test_backends("a quotient neither overflows nor underflows needlessly", {
  set.seed(4)
  z <- random_complex(500)
  w <- random_complex(500)
  for (scale in 2^c(0, -1000, -400, 400, 1021)) {
    expect_parts(gpu(z * scale) / gpu(w * scale), z / w, 4, normwise = TRUE)
  }
  expect_identical(host(gpu(1.5e308 + 1.5e308i) / (2 + 2i)), 7.5e307 + 0i)
  expect_identical(host(gpu(2^1023 + 2^-1023 * 1i) / (2^677 + 2^-677 * 1i)), 2^346 - 2^-1008 * 1i)
})

test_backends("whole powers are multiplied out as base R does", {
  set.seed(5)
  z <- c(special, random_complex(50))
  for (power in list(0, 1, 2, 3L, 7, 100, -1, -2, -5, 2 + 0i)) {
    expect_parts(gpu(z)^power, z^power, 8, normwise = TRUE, either_missing = is.na(z))
  }
  turns <- exp(1i * 1:20)
  expect_parts(gpu(turns)^65536, turns^65536, 2^18, normwise = TRUE)
  expect_identical(host(gpu(c(1i, 1 + 1i))^c(2, 8)), c(-1 + 0i, 16 + 0i))
})

test_executors("other powers go through logarithms", {
  set.seed(6)
  z <- c(0, 0, 0, 0, random_complex(300))
  w <- c(0, 0.5, -0.5, 1i, random_complex(280), -10:9)
  expect_parts(gpu(z)^gpu(w), z^w, 32, normwise = TRUE)
})

test_executors("functions of one complex number are base R's, to the ends of the range", {
  set.seed(7)
  near_circle <- exp(1i * stats::runif(50)) * (1 + stats::rnorm(50) * 1e-9)
  z <- c(
    special,
    extreme,
    random_complex(500) * 10^stats::runif(500, -3, 2),
    near_circle,
    710 + 1.5i
  )
  mixed <- mixes_na_and_nan(Re(z), Im(z))
  for (f in c(Mod, Arg, sqrt, log, exp)) {
    suppressWarnings(expect_parts(f(gpu(z)), f(z), 6, either_missing = mixed))
  }
})

test_backends("exp() warns once of the NaNs that it makes", {
  z <- base::complex(real = 1, imaginary = c(Inf, 1))
  expect_identical(capture_warnings(host(exp(gpu(z)))), capture_warnings(exp(z)))
  expect_silent(host(exp(gpu(c(NA, NaN, -Inf) + z[2L]))))
})

test_backends("operators mix types, shapes and attributes as base R does", {
  real <- Filter(Negate(stats::is.ts), shaped_values())
  imaginary <- lapply(real, function(x) suppressWarnings(x * 1i + 1))
  cases <- c(cases_of(real, imaginary), cases_of(imaginary, imaginary))
  set.seed(8)
  for (name in c("+", "-", "*", "==")) {
    for (on_device in list(1L, 2L, 1:2)) {
      expect_like_base(name, sample(cases, if (is_quick()) 15L else 60L), on_device)
    }
  }
  for (name in c("/", "^", "!=", "<", "%%", "&")) {
    expect_like_base(name, cases_of(list(c(a = 2i, b = 4), matrix(1i, 2L, 2L)), list(2, 1:2, 1:3)))
  }
  for (x in edge_values) {
    expect_parts(gpu(x) + 1i, x + 1i)
    expect_parts(as.complex(gpu(x)), as.complex(x))
  }
  expect_parts(gpu(c(0.5, 2), "float32") * 0.1i, c(0.5, 2) * 0.1i)
})

test_backends("parts and predicates keep base R's attributes, for real arrays too", {
  real <- c(shaped_values(), edge_values)
  values <- c(real, lapply(shaped_values(), `*`, 1i))
  for (name in c("Re", "Im", "Mod", "Arg", "Conj", "abs", "-", "as.complex", "as.vector", "t")) {
    expect_like_base(name, cases_of(values))
  }
  for (name in c("is.na", "is.nan", "is.finite", "is.infinite", "anyNA")) {
    expect_like_base(name, cases_of(c(values[-seq_along(real)], list(special))))
  }
})

test_backends("complex() takes parts, or a modulus and an argument", {
  parts <- list(numeric(), c(a = 2), c(1L, NA), matrix(c(NaN, 0, Inf, 1, 2, 3), 2L))
  for (case in some_of(cases_of(list(0, 7.5), parts, parts))) {
    got <- complex(case[[1L]], gpu(case[[2L]]), case[[3L]])
    expect_parts(got, do.call(base::complex, case))
  }
  expect_parts(complex(imaginary = gpu(1:3)), base::complex(imaginary = 1:3))
  expect_parts(complex(3, argument = gpu(1:2)), base::complex(3, argument = 1:2), 4)
  expect_parts(complex(real = 9, modulus = gpu(c(1, Inf))), base::complex(modulus = c(1, Inf)))
  expect_error(complex(-1, gpu(1)), class = "kiln_error")
  expect_identical(complex(2, imaginary = 1), c(1i, 1i))
  expect_identical(complex(modulus = 2), 2 + 0i)
})

test_backends("reductions treat a value that is missing in one part as base R does", {
  clean <- matrix(base::complex(real = 1:12, imaginary = 12:1 / 4), 4L, dimnames = list(NULL, 1:3))
  holed <- replace(clean, c(2L, 7L), base::complex(real = c(NA, 1), imaginary = c(1, NaN)))
  for (z in list(clean, holed, clean[0L, ])) {
    for (f in c(sum, mean, colSums, rowSums, colMeans, rowMeans)) {
      for (na.rm in c(FALSE, TRUE)) {
        expect_parts(f(gpu(z), na.rm = na.rm), f(z, na.rm = na.rm), 1, either_missing = TRUE)
      }
    }
  }
  expect_identical(sum(gpu(clean), 1:3, 2i), sum(clean, 1:3, 2i))
  expect_identical(sum(gpu(1:3), 2i), 6 + 2i)
})

moves <- alist(
  z[c(2, NA, 40, 1)],
  z[-1, , drop = FALSE],
  z[, "b"],
  z[Re(z) > 3],
  z[0],
  `[<-`(z, 2:3, value = c(NA, 5)),
  `[<-`(z, , 2, value = 1i),
  `[<-`(z, 15, value = NA),
  `[<-`(x, x > 10, value = 2i),
  `[[<-`(z, 2, 2, value = 3i),
  `dim<-`(z, c(2, 6)),
  t(z),
  as.matrix(z[, 1]),
  c(z, NULL, a = 1L, NA, x),
  c(x, 1i),
  cbind(z, 1:4, b = 2i),
  rbind(x, z),
  rep(z, each = 2),
  rep_len(z, 5),
  rev(z),
  head(z, 2),
  tail(z, 2),
  aperm(z),
  matrix(z, 6, byrow = TRUE),
  array(z, c(2, 2, 6)),
  diag(z[, 1]),
  outer(x[, 1], c(a = 1i, b = 2), "+"),
  outer(z, 1:2),
  cumsum(z),
  diff(z),
  ifelse(x > 4 | NA, z, 0),
  ifelse(x > 4, x, 1i)
)
moved <- list(x = matrix(1:12, 4L, dimnames = list(NULL, c("a", "b", "c"))))
moved$z <- moved$x + 1i / moved$x

test_backends("values move part by part", {
  for (move in c(moves, alist(z[5], z[[2, 3]]))) {
    expect_parts(eval(move, lapply(moved, gpu)), eval(move, moved), 1)
  }
  expect_error(gpu(moved$z)[5, 1], class = "kiln_error")
  expect_length(capture_warnings(`[<-`(gpu(moved$z), 1:3, value = c(1i, 2))), 1L)
})

test_backends("complex work stays on the device", {
  work <- alist(
    -z * x / (2i - z)^2 + z^x - 2^z,
    z == 1i,
    exp(z) + log(z) + sqrt(Conj(z)),
    Mod(z) + Arg(z) + Re(z) * Im(z) + abs(z) + Arg(x) + Mod(x),
    is.na(z) | is.finite(z),
    complex(real = x, imaginary = 1) + complex(modulus = 2, argument = x) + as.complex(x),
    sum(z) + mean(z) + colSums(z)
  )
  arrays <- lapply(moved, gpu)
  for (call in c(work, moves)) {
    events <- events_of(c("download", "host"), gpu_sync(eval(call, arrays)))
    expect_identical(events$event, character(), label = deparse1(call))
  }
})

test_backends("other functions give base R's answer from the host", {
  z <- matrix(c(2 + 1i, 1, -1i, 3), 2L)
  for (name in c(
    "sin",
    "prod",
    "round",
    "sort",
    "max",
    "as.double",
    "cumprod",
    "unique"
  )) {
    expect_like_base(name, list(list(z)))
  }
  expect_like_base("%*%", list(list(z, z), list(z, 1:2)))
})

test_backends("print() and str() fetch only what they show", {
  z <- gpu(matrix(1:1e4 + 2i, 100L))
  expect_lt(sum(events_of("download", shown <- capture.output(print(z), str(z)))$bytes), 2000)
  expect_match(shown[1L], "<gpuarray: complex [100 x 100] on", fixed = TRUE)
  expect_match(shown[3L], "1+2i 101+2i", fixed = TRUE)
  expect_match(shown[length(shown)], "cplx [1:100, 1:100] 1+2i 2+2i", fixed = TRUE)
  expect_identical(capture.output(gpu(c(a = 1i)))[-1L], capture.output(c(a = 1i)))
})
