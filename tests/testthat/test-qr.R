test_backends("every route gives base R's compact form", {
  set.seed(1)
  shapes <- list(c(1, 1), c(5, 1), c(1, 5), c(2, 2), c(9, 9), c(7, 12), c(100, 10), c(33, 34))
  larger <- list(c(182, 180), c(182, 181), c(60, 600), c(1023, 32), c(1024, 32), c(1024, 33))
  for (shape in c(shapes, if (!is_quick()) larger)) {
    x <- random_matrix(shape[1L], shape[2L])
    # Triangular columns need no reflector, and a pivot of -0 counts as positive.
    cases <- list(x, x * (row(x) <= col(x)) + 9 * (row(x) == col(x)), replace(x, 1L, -0))
    for (i in seq_along(cases)) {
      x <- cases[[i]]
      want <- base::qr(x)
      expect_same_outcome(qr(gpu(x)), want, paste(toString(shape), i), 1e-10)
      for (route in names(qr_routes(x))) {
        label <- paste(route, toString(shape), i)
        got <- qr_routes(x)[[route]](gpu(x), 1e-7)
        if (i == 2L && route == "cholesky") {
          expect_null(got)
        } else {
          expect_same_outcome(got, want, label, 1e-10)
        }
        if (i == 1L) {
          got <- qr_routes(x)[[route]](gpu(x), NULL)
          expect_same_outcome(got, base::qr(x, LAPACK = TRUE), paste("LAPACK", label), 1e-10)
        }
      }
    }
  }
})

test_backends("zero columns and any tolerance leave what base R leaves", {
  set.seed(2)
  for (shape in c(list(c(3, 7)), if (!is_quick()) list(c(1, 4), c(6, 6), c(40, 6)))) {
    x <- random_matrix(shape[1L], shape[2L])
    x[, 3L] <- x[, 2L] + 0.01 * x[, 3L]
    for (x in list(x, 0 * x, x * (col(x) != 1L), x * (col(x) != 2L))) {
      for (tol in c(-1, 0, 1e-7, 0.1, 0.9, 2)) {
        for (got in list(qr(gpu(x), tol), factor_then_pivot(gpu(x), tol))) {
          want <- base::qr(x, tol)
          # Nothing reads qraux from the last row on. After a zero column LINPACK's is out of date.
          is_unused <- seq_len(ncol(x)) >= nrow(x)
          want$qraux[is_unused] <- abs(want$qr[nrow(x), is_unused])
          expect_same_outcome(got, want, paste(toString(shape), tol))
        }
      }
    }
  }
})

test_backends("aliased columns get base R's rank and pivots", {
  set.seed(3)
  larger <- list(c(190, 190), c(70, 500), c(1100, 28))
  for (shape in c(list(c(30, 12), c(12, 30)), if (!is_quick()) larger)) {
    cases <- aliased_matrices(shape[1L], shape[2L])
    for (name in names(cases)) {
      x <- cases[[name]]
      want <- base::qr(x)[c("rank", "pivot")]
      for (route in names(qr_routes(x))) {
        got <- qr_routes(x)[[route]](gpu(x), 1e-7)
        if (route == "cholesky" && is.null(got)) {
          next
        }
        expect_identical(got[c("rank", "pivot")], want, label = paste(name, route, toString(shape)))
        expect_small_errors(qr_errors(x, got), x, paste(name, route))
      }
    }
  }
  hilbert <- 1 / outer(0:8, 1:9, `+`)
  expect_identical(c(qr(gpu(hilbert))$rank, qr(gpu(hilbert), 1e-10)$rank), c(7L, 9L))
})

test_backends("hard matrices have LAPACK's backward errors", {
  set.seed(4)
  for (shape in c(list(c(60, 12)), if (!is_quick()) list(c(200, 170), c(1200, 30)))) {
    cases <- hard_matrices(shape[1L], shape[2L])
    # The inverse of this triangle is large, though no pivot is small.
    triangle <- diag(shape[2L]) - min(1, 15 / shape[2L]) * upper.tri(diag(shape[2L]))
    cases$kahan <- orthonormal_columns(shape[1L], shape[2L]) %*% triangle
    cases$huge <- cases$random * 1e300
    cases$tiny <- cases$random * 1e-300
    for (name in names(cases)) {
      x <- cases[[name]]
      for (route in names(qr_routes(x))) {
        got <- qr_routes(x)[[route]](gpu(x), 1e-7)
        if (route == "cholesky" && is.null(got) && !name %in% c("random", "condition_1e5")) {
          next
        }
        expect_small_errors(qr_errors(x, got, qr.Q), x, paste(name, route))
      }
      got <- qr(gpu(x), LAPACK = TRUE)
      expect_small_errors(qr_errors(x, got, qr.Q), x, paste(name, "LAPACK"))
      if (name %in% c("condition_1e5", "scaled", "huge", "tiny")) {
        expect_identical(got$pivot, base::qr(x, LAPACK = TRUE)$pivot)
      }
      thin <- host(thin_qr(gpu(x)))
      expect_small_errors(factor_errors(x, thin$q, thin$r), x, paste(name, "thin"))
      thin <- host(cholesky_qr(gpu(x)))
      if (!is.null(thin) || name %in% c("random", "condition_1e5")) {
        expect_small_errors(factor_errors(x, thin$q, thin$r), x, paste(name, "thin cholesky"))
      }
    }
  }
})

test_backends("the rounding errors of equal columns do not add up", {
  for (shape in c(list(c(200, 170)), if (!is_quick()) list(c(333, 100)))) {
    x <- base::matrix(1, shape[1L], shape[2L])
    expect_small_errors(qr_errors(x, factor_once(gpu(x), 1e-7)), x, "ones")
  }
})

test_backends("what is left of equal columns may shrink until it underflows", {
  for (shape in list(c(60, 50), c(200, 170), c(900, 60), c(1100, 30))) {
    for (type in c("double", "float32")) {
      x <- base::matrix(1, shape[1L], shape[2L])
      got <- qr(gpu(x, type), tol = 1e-4)
      tolerance <- if (type == "double") 1e-12 else 1e-4
      expect_identical(got$rank, 1L)
      expect_same_outcome(qr.X(got), x, "X", tolerance)
      q <- thin_qr(gpu(x, type))$q
      expect_same_outcome(crossprod(q), base::diag(shape[2L]), "Q", tolerance)
    }
  }
})

test_backends("tall matrices are factored on the device, on either side of the fast path", {
  set.seed(5)
  for (rows in c(if (!is_quick()) 32767L, 32768L)) {
    x <- cbind(1, random_matrix(rows, 7L) + 100)
    cases <- list(x, cbind(x[, 1:3], 2 * x[, 1L], x[, 4:7]), replace(x, cbind(2L, 5L), 1e9))
    for (x in cases[if (is_quick()) 1L else 1:3]) {
      on_device <- gpu(x)
      events <- events_of(c("download", "host"), got <- qr(on_device))
      expect_true(all(events$event == "download" & events$bytes <= 8 * ncol(x)))
      expect_identical(got[c("rank", "pivot")], base::qr(x)[c("rank", "pivot")])
      expect_small_errors(qr_errors(x, got, qr.Q), x, "design")
    }
  }
})

test_backends("float32 stays float32", {
  set.seed(6)
  for (shape in c(list(c(50, 8), c(8, 20)), if (!is_quick()) list(c(300, 270), c(20000, 16)))) {
    random <- random_matrix(shape[1L], shape[2L])
    cases <- list(
      random = random,
      condition_1e3 = conditioned_matrix(shape[1L], shape[2L], 1e3),
      scaled = random * rep(wild_scales(shape[2L])^0.2, each = shape[1L]),
      repeats = random[, c(1L, seq_len(shape[2L] - 1L))]
    )
    for (name in names(cases)) {
      x <- gpu(cases[[name]], "float32")
      got <- qr(x, tol = 1e-5)
      expect_true(is_float(got$qr))
      expect_identical(got$pivot, base::qr(host(x), tol = 1e-5)$pivot)
      expect_small_errors(qr_errors(host(x), got, qr.Q), host(x), paste(name, "float32"), float_eps)
    }
  }
})

test_backends("qr() treats odd input as base R does", {
  x <- structure(cbind(a = 1:4, b = 0, c = c(1, 5, 2, 2)), unit = "m")
  dimnames(x) <- list(row = LETTERS[1:4], column = colnames(x))
  inputs <- list(
    x,
    x > 1,
    matrix(c(1L, 7L, 2L, 4L), 2L),
    c(a = 1, b = 2),
    array(1:4, c(2L, 1L, 2L)),
    stats::ts(x),
    x + 1i,
    numeric(),
    matrix(0, 2L, 0L),
    replace(x, 2L, NA),
    replace(x, 12L, -Inf),
    c(1L, NA)
  )
  options <- list(list(), list(LAPACK = TRUE), list(tol = NA), list(tol = c(0.9, 0)))
  for (case in cases_of(inputs, options)) {
    expect_same_outcome(
      do.call(qr, c(list(gpu(case[[1L]])), case[[2L]])),
      do.call(qr, c(case[1L], case[[2L]])),
      deparse1(case)
    )
  }
  expect_same_outcome(qr(gpu(x)[0L, ]), qr(x[0L, ]), "no rows")
  expect_same_outcome(qr(t(gpu(x) + 1:12 %% 5)), qr(t(x + 1:12 %% 5)), "lazy")
  expect_same_outcome(qr(unserialize(serialize(gpu(x), NULL))), qr(x), "only the class")
  for (rows in c(5000L, 40000L)) {
    spoiled <- replace(gpu_rnorm(rows * 8L), 99L, NaN)
    dim(spoiled) <- c(rows, 8L)
    expect_error(qr(spoiled), "NA/NaN/Inf", class = "kiln_error")
    expect_null(thin_qr(spoiled))
  }
})
