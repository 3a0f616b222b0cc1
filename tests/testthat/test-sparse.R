skip_if_not_installed("Matrix")

test_backends("every sparse class of Matrix goes to the device, and a dgCMatrix comes back", {
  set.seed(1L)
  for (m in sparse_shapes()) {
    expect_identical(host(gpu(m)), m)
  }
  m <- whole_sparse(6L, 6L, labelled = TRUE)
  others <- list(
    Matrix::forceSymmetric(m),
    Matrix::diagN2U(Matrix::triu(m, 1L) + Matrix::Diagonal(6L)),
    methods::as(m, "nMatrix"),
    m > 1,
    methods::as(m, "RsparseMatrix"),
    Matrix::sparseMatrix(c(2, 1, 2), c(1, 1, 1), x = c(1, 2, 4), repr = "T"),
    Matrix::Diagonal(3L),
    Matrix::Diagonal(x = c(2, 0, NA)),
    methods::as(c(2L, 2L, 1L), "indMatrix"),
    methods::as(c(2L, 3L, 1L), "pMatrix")
  )
  for (other in others) {
    expect_s4_class(host(gpu(other)), "dgCMatrix")
    expect_base(as.matrix(gpu(other)), as.matrix(other) + 0)
  }
  nested <- structure(list(a = NULL, b = list(gpu(m), gpu(1:2))), class = "fit")
  expect_identical(
    host(gpu_sync(nested)),
    structure(list(a = NULL, b = list(m, 1:2)), class = "fit")
  )
})

test_backends("an invalid matrix is refused before any kernel follows its indices", {
  m <- Matrix::sparseMatrix(c(1, 3, 2, 3), c(1, 1, 3, 3), x = c(1, 2, 3, 4))
  damage <- list(
    i = c(0L, 3L, 1L, 2L),
    i = c(-1L, 2L, 1L, 2L),
    i = c(0L, NA, 1L, 2L),
    i = c(2L, 0L, 1L, 2L),
    i = c(0L, 2L, 1L, 1L),
    i = c(0, 2, 1, 2),
    p = c(1L, 2L, 2L, 4L),
    p = c(0L, 2L, 2L, 5L),
    p = c(0L, 9L, 2L, 4L),
    p = c(0L, NA, 2L, 4L),
    p = c(0L, 3L, 3L, 4L),
    p = c(0L, 2L, 4L),
    x = c(1, 2, 3),
    Dim = c(2L, 3L),
    Dim = c(3L, 4L),
    Dimnames = list("a", NULL)
  )
  for (k in seq_along(damage)) {
    name <- names(damage)[k]
    plain <- m
    methods::slot(plain, name, check = FALSE) <- damage[[k]]
    expect_error(gpu(plain), class = "kiln_error_argument")
    x <- unclass(gpu(m))
    if (name %in% names(x)) {
      x[[name]] <- gpu(damage[[k]])
    } else {
      attr(x, name) <- damage[[k]]
    }
    class(x) <- "gpusparse"
    if (name != "Dimnames") {
      expect_error(rowSums(x), class = "kiln_error_argument")
    }
    expect_error(host(x), class = "kiln_error_argument")
  }
  x <- gpu(m)
  x$i[2L] <- 7L
  expect_error(x %*% 1:3, "Invalid sparse matrix")
})

test_backends("a saved matrix is a plain list, and is uploaded and checked once", {
  m <- seeded(whole_sparse(30L, 20L, labelled = TRUE))
  x <- gpu(m, "float32")
  copy <- unserialize(serialize(x, NULL))
  expect_identical(names(attributes(copy)), c("names", "Dim", "Dimnames", "class"))
  expect_identical(host(copy), m)
  for (matrix in list(x, copy)) {
    expect_true(is_float(colSums(matrix)))
    expect_identical(events_of(c("upload", "kernel"), colSums(matrix))$name, "sparse column sums")
  }
})

test_that("a matrix follows a change of back end", {
  m <- seeded(whole_sparse(30L, 20L))
  x <- with_executor("interpreter", gpu(m))
  expect_identical(with_executor("cpu", host(x)), m)
  for (executor in c("cpu", "interpreter")) {
    with_executor(executor, expect_base(rowSums(x), Matrix::rowSums(m)))
  }
})

test_backends("work on the entries fits in three times the matrix", {
  skip_if(is_quick(), "it collects garbage")
  x <- gpu(seeded(whole_sparse(500L, 500L, 1e5)))
  for (call in alist(
    rowSums(x),
    colSums(x > 0),
    x * 1:500,
    sweep(x, 2L, 1:500, "/"),
    x[-7L, ],
    x[, 500:1]
  )) {
    expect_error(with_little_memory(2 * 12e5, gpu_sync(eval(call))), NA)
  }
})

test_backends("scaling the columns keeps only its result, and leaves the factors alone", {
  x <- gpu(seeded(whole_sparse(100L, 100L, 1e4)))
  factors <- gpu(1:100 + 0)
  before <- current_device()$in_use
  scaled <- gpu_sync(sweep(x, 2L, factors, "*"))
  expect_lt(current_device()$in_use - before, 1.5 * 8e4)
  expect_base(colSums(scaled), Matrix::colSums(host(x)) * 1:100)
  one <- gpu(2)
  expect_identical(sum(scale(x[1L, 1L, drop = FALSE], FALSE, one)), x[1L, 1L] / 2)
  expect_identical(host(list(factors, one)), list(1:100 + 0, 2))
})

test_that("a saved matrix opens in a new process, with Matrix in either order or without", {
  skip_if(is_quick(), "it starts processes")
  file <- tempfile()
  on.exit(unlink(file))
  m <- seeded(whole_sparse(4L, 4L, 9L, labelled = TRUE))
  saveRDS(list(x = gpu(m), d = as.matrix(m)), file)
  for (order in c("kiln Matrix", "Matrix kiln", "kiln")) {
    expect_silent_process(variables = c(ORDER = order, FILE = file, KILN_BACKEND = "cpu"), {
      for (package in strsplit(Sys.getenv("ORDER"), " ")[[1L]]) {
        library(package, character.only = TRUE, warn.conflicts = FALSE)
      }
      x <- readRDS(Sys.getenv("FILE"))$x
      d <- readRDS(Sys.getenv("FILE"))$d
      dense <- function(z) host(if (inherits(z, "gpusparse")) as.matrix(z) else z)
      for (f in list(t, colSums, rowMeans, mean, diag, drop, head, crossprod, tcrossprod)) {
        stopifnot(identical(dense(f(x)), f(d)))
      }
      stopifnot(identical(host(which(x > 0)), which(d > 0)))
      others <- list(x, d, gpu(d), if ("Matrix" %in% .packages()) host(x))
      for (other in Filter(Negate(is.null), others)) {
        for (f in list(`%*%`, crossprod, tcrossprod, `*`)) {
          stopifnot(identical(dense(f(x, other)), f(d, d)), identical(dense(f(other, x)), f(d, d)))
        }
      }
    })
  }
})

test_backends("sums and summaries are Matrix's", {
  set.seed(2L)
  shapes <- sparse_shapes()
  calls <- alist(
    colSums(x),
    rowSums(x),
    colSums(x, na.rm = TRUE),
    rowSums(x, na.rm = TRUE),
    colSums(x > 0),
    rowSums(x != 0),
    colMeans(x),
    rowMeans(x, na.rm = TRUE),
    colMeans(x, na.rm = TRUE),
    sum(x),
    sum(x > 1, na.rm = TRUE),
    anyNA(x),
    length(x),
    dimnames(x)
  )
  for (name in names(shapes)) {
    expect_like_matrix(calls, list(x = shapes[[name]]), name)
    if (length(shapes[[name]]) > 0L) {
      for (call in alist(
        max(-abs(x)),
        min(x, 20, na.rm = TRUE),
        range(x),
        mean(x),
        mean(x, na.rm = TRUE)
      )) {
        expect_base(
          eval(call, list(x = gpu(shapes[[name]]))),
          eval(call, list(x = as.matrix(shapes[[name]]))),
          1,
          TRUE
        )
      }
    }
  }
})

test_backends("sums keep their digits and their range, and repeat bit for bit", {
  set.seed(3L)
  for (extents in list(c(3L, 30000L), c(9000L, 10L), c(300L, 300L))) {
    m <- whole_sparse(extents[1L], extents[2L], 80000L)
    m@x <- stats::runif(80000L) * 10^sample(c(-310, -150, 0, 300), extents[1L], TRUE)[m@i + 1L]
    x <- gpu(m)
    for (f in list(rowSums, colSums)) {
      expect_base(f(x), f(as.matrix(m)), ulps = 4)
      expect_identical(host(f(x)), host(f(x)))
    }
  }
  d <- rbind(
    c(1e308, 1e308, -1e308),
    c(2^60, 1, -2^60),
    c(NaN, NA, 1),
    c(Inf, 1, -Inf),
    c(0, -Inf, 1)
  )
  x <- gpu(methods::as(d, "CsparseMatrix"))
  expect_base(rowSums(x), c(1e308, 1, NA, NaN, -Inf))
  expect_base(colSums(t(x)), c(1e308, 1, NA, NaN, -Inf))
})

test_backends("maths and scaling that keep zeros are Matrix's", {
  set.seed(4L)
  shapes <- sparse_shapes()
  calls <- alist(
    -x,
    abs(x),
    x^2,
    x / 2,
    sqrt(x * x),
    round(x / 7, 1),
    x > 0,
    is.na(x),
    2L * (x != 0),
    x * r,
    r * x,
    x / r,
    t(t(x) / k),
    x + y,
    x - y,
    x * y,
    x > y,
    x | y,
    Matrix::Diagonal(x = r) %*% x,
    x %*% Matrix::Diagonal(x = k)
  )
  for (name in names(Filter(length, shapes))) {
    m <- shapes[[name]]
    values <- list(
      x = m,
      y = whole_sparse(nrow(m), ncol(m)),
      r = seq_len(nrow(m)) + 0,
      k = seq_len(ncol(m)) + 0
    )
    expect_like_matrix(calls, values, name)
  }
  m <- shapes$labelled
  values <- list(x = m, y = 1:12 / 4, d = base::matrix(1:96, 12L))
  expect_like_matrix(
    alist(x * y, y * x, x * 1:3, x * 1:32, x * d, x %% 2, sign(x), floor(x / 2), x * numeric()),
    values
  )
  x <- gpu(m)
  d <- as.matrix(m)
  for (f in list(
    function(x) log1p(abs(x)),
    expm1,
    sin,
    tanh,
    function(x) sweep(x, 1L, 1:12, "*"),
    function(x) sweep(x, 2L, colSums(abs(x)) + 1, "/"),
    function(x) scale(x, FALSE, 1:8),
    function(x) scale(x, FALSE)
  )) {
    expect_base(as.matrix(f(x)), `attr<-`(f(d), "scaled:scale", NULL), ulps = 4)
  }
  expect_base(attr(host(scale(x, FALSE)), "scaled:scale"), attr(scale(d, FALSE), "scaled:scale"), 2)
  edited <- x
  edited$x <- abs(edited$x)
  expect_identical(host(list(x, edited)), list(m, abs(m)))
  expect_warning(x * 1:5, "multiple")
  expect_warning(host(sqrt(x)), "NaNs produced")
  none <- x[0L, ]
  expect_identical(host(none / rowSums(none)), host(none))
  expect_error(x * t(x), class = "kiln_error_shape")
  expect_error(x * "a", class = "kiln_error_type")
})

test_backends("subsets are Matrix's", {
  set.seed(5L)
  shapes <- sparse_shapes()
  calls <- alist(
    x[r, , drop = FALSE],
    x[, k, drop = FALSE],
    x[sort(unique(r)), k],
    x[-1L, -1L, drop = FALSE],
    x[c(TRUE, FALSE)[seq_len(min(2L, nrow(x)))], , drop = FALSE],
    x[1L, ],
    x[, ncol(x)],
    x[1L, 1L],
    x[0L, ],
    x[, 0L],
    x[rev(seq_len(nrow(x))), ],
    x[cbind(r[1:2], k[1:2])],
    x[c(1, length(x))],
    diag(x),
    as.matrix(x),
    t(x),
    t(x > 1),
    cbind(x, x),
    rbind(x, -x, x)
  )
  for (name in names(Filter(length, shapes))) {
    m <- shapes[[name]]
    values <- list(x = m, r = sample.int(nrow(m), 9L, TRUE), k = sample.int(ncol(m), 5L, TRUE))
    expect_like_matrix(calls, values, name)
  }
  m <- shapes$labelled
  calls <- alist(
    x[c("r3", "r1"), "c2"],
    x[y, ],
    x[, y],
    x[y > 2, ],
    x[rowSums(x) > 3, colSums(x > 0) > 1],
    x[x > 2],
    x[],
    head(x, 3L),
    tail(x, c(2L, -3L)),
    `rownames<-`(x, 12:1),
    `dimnames<-`(x, NULL),
    (x > 1)[2:5, 3:1]
  )
  expect_like_matrix(calls, list(x = m, y = c(3, 1, 3, 8)))
  x <- gpu(m)
  for (call in alist(
    x[13L, ],
    x[, "z"],
    x[c(-1, 1), ],
    x[c(1L, NA), ],
    x[rep(TRUE, 13L), ],
    x[1L, 1L, 1L],
    x[list(1), ],
    x[cbind(13L, 1L)],
    x["r1"],
    x[cbind("r1", "z")],
    x[x]
  )) {
    expect_error(eval(call), class = "kiln_error_subscript")
  }
  for (i in list(c(NA, 97, 1), c(Inf, 2), cbind(c("r2", "r9"), "c3"), base::matrix(0L, 0L, 2L))) {
    expect_base(x[i], as.matrix(m)[i])
  }
  expect_error(colnames(x) <- 1:3, class = "kiln_error_shape")
})

test_backends("which() finds the marked cells", {
  for (m in seeded(sparse_shapes())) {
    marks <- gpu(m) > 1
    for (arr.ind in c(FALSE, TRUE)) {
      expect_base(which(marks, arr.ind), which(as.matrix(m) > 1, arr.ind))
    }
  }
  huge <- gpu(Matrix::sparseMatrix(7L, 1e5, x = 1, dims = c(1e5, 1e5)))
  expect_base(which(huge > 0), 1e10 - 1e5 + 7)
  expect_error(which(huge), class = "kiln_error_type")
})

test_backends("products are Matrix's", {
  set.seed(6L)
  shapes <- sparse_shapes()
  calls <- alist(
    x %*% y,
    x %*% k,
    r %*% x,
    crossprod(x, d),
    crossprod(d, x),
    crossprod(r, x),
    t(d) %*% x,
    tcrossprod(x, t(y)),
    tcrossprod(t(y), x),
    x %*% s,
    crossprod(s, t(x))
  )
  for (name in names(shapes)) {
    m <- shapes[[name]]
    dense <- function(rows) {
      base::matrix(sample(9L, 3L * rows, TRUE) + 0, rows, 3L, dimnames = list(NULL, letters[1:3]))
    }
    values <- list(
      x = m,
      y = dense(ncol(m)),
      d = dense(nrow(m)),
      r = seq_len(nrow(m)),
      k = seq_len(ncol(m)),
      s = whole_sparse(ncol(m), 4L)
    )
    own <- c(if (ncol(m) < 100L) quote(crossprod(x)), if (nrow(m) < 100L) quote(tcrossprod(x)))
    expect_like_matrix(c(calls, own), values, name)
  }
  expect_error(gpu(shapes$labelled) %*% 1:5, class = "kiln_error_shape")
  expect_error(gpu(shapes$labelled) %*% letters, class = "kiln_error_type")
})

test_backends("both routes to a product of sparse matrices agree with Matrix", {
  set.seed(7L)
  for (size in list(
    c(9000, 300, 7, 2e4, 1500),
    c(9000, 40, 30, 300, 100),
    c(200, 700, 9, 1e5, 4000),
    c(2e4, 3, 2, 250, 6)
  )) {
    a <- whole_sparse(size[1L], size[2L], size[4L])
    b <- whole_sparse(size[2L], size[3L], size[5L])
    a@x[5L] <- NA
    for (route in list(list(FALSE), list(TRUE), list(TRUE, length(a@x) / 2))) {
      got <- do.call(sparse_times_sparse, c(list(gpu(a), gpu(b)), route))
      expect_identical(comparable(host(got)), comparable(a %*% b))
    }
  }
  expect_error(starts_of(gpu(c(2^30, 2^30))), class = "kiln_error_size")
})

test_backends("a huge matrix with few entries costs little", {
  set.seed(8L)
  side <- if (is_quick()) 1e5 else 1e6
  values <- list(x = whole_sparse(side, side, 50L), y = whole_sparse(side, side, 50L))
  expect_like_matrix(alist(tcrossprod(x), x + y, rowSums(x), x[-2L, ], length(x), x * 1:2), values)
  x <- gpu(Matrix::sparseMatrix(2L, 3L, x = 5, dims = c(1e5, 5e4)))
  expect_identical(expect_silent(sum(x * seq_len(2e5))), 10)
})

test_backends("float32 stays float32", {
  m <- seeded(whole_sparse(12L, 8L, 70L))
  x <- gpu(m, "float32")
  for (f in list(
    t,
    crossprod,
    rowSums,
    colSums,
    as.matrix,
    diag,
    function(x) x * 2 + x[12:1, ],
    function(x) x[-3L, ],
    function(x) x %*% 1:8,
    function(x) sweep(x, 2L, 1:8, "*"),
    function(x) rbind(x, x)
  )) {
    got <- f(x)
    expect_true(is_float(if (is_sparse(got)) sparse_parts(got)$x else got))
    expect_identical(host(got), host(f(gpu(m))))
  }
})

test_that("nothing turns dense unasked, and nothing acts on the list of three", {
  x <- gpu(seeded(whole_sparse(3L, 3L, 4L)))
  calls <- alist(
    exp(x),
    log(x),
    x + 1,
    x * NA,
    x / 0,
    1 / x,
    x^0,
    x == 0,
    !x,
    x / x,
    x * c(1, Inf, 1),
    x / gpu(c(1, 0, 1)),
    x + gpu(diag(3L)),
    cumsum(x),
    is.finite(x),
    scale(x),
    sweep(x, 2L, 1:3),
    sweep(x, 1L, 0:2, "/"),
    apply(x, 1L, sum),
    cbind(x, 1),
    cbind(gpu(1:3), x),
    c(x),
    c(gpu(1), x),
    rev(x),
    unique(x),
    sort(x),
    unlist(x),
    lapply(x, sum),
    x[[1L]],
    x[1L, 1L] <- 2,
    dim(x) <- NULL,
    as.vector(x),
    as.numeric(x),
    rep(x, 2L),
    median(x),
    data.frame(x),
    stats::prcomp(x)
  )
  for (call in calls) {
    expect_error(
      eval(call),
      "as.matrix()",
      fixed = TRUE,
      class = "kiln_error_dense",
      label = deparse1(call)
    )
  }
  expect_true(is_gpu(lapply(list(x), as.matrix)[[1L]]))
})

test_that("print() and str() fetch only what they show", {
  x <- gpu(seeded(whole_sparse(300L, 200L)))
  expect_lte(
    sum(
      events_of(
        "download",
        expect_output(print(x), "[300 x 200] with 18000 entries", fixed = TRUE)
      )$bytes
    ),
    1000
  )
  expect_output(str(list(a = x)), "a: gpusparse: double")
  expect_true(all.equal(x, x * (1 + 1e-12)))
  expect_false(isTRUE(all.equal(x, -x)))
  expect_output(print(x[0L, ]), "0 entries")
})
