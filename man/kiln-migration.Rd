\name{kiln-migration}
\alias{kiln-migration}
\title{Coming from gputools, gmatrix, gpuR or GPUmatrix}
\description{
  Give your data to \code{\link{gpu}()} once, and then call base R's own functions. Below, \code{x},
  \code{y} and the other arrays are gpuarrays. kiln works in double precision unless you ask for
  \code{gpu(x, "float32")}, and \code{\link{host}()} brings a result back.
}
\section{gputools}{
  \tabular{ll}{
    \code{gpuMatMult}, \code{gpuCrossprod}, \code{gpuTcrossprod} \tab \code{\%*\%}, \code{crossprod},
      \code{tcrossprod} \cr
    \code{gpuQr} \tab \code{qr} \cr
    \code{gpuSolve} \tab \code{solve}; \code{qr.solve} if the matrix is not square \cr
    \code{gpuLm}, \code{gpuGlm} \tab \code{\link{gpu_lm}}, \code{gpu_glm} \cr
    \code{gpuLm.fit}, \code{gpuLsfit}, \code{gpuGlm.fit} \tab \code{lm.fit} or \code{lm.wfit},
      \code{lsfit}, \code{glm.fit} \cr
    \code{gpuCor} \tab \code{r <- cor(x, y, use = "pairwise")}, from
      \code{n <- crossprod(!is.na(x), !is.na(y))} pairs \cr
    \code{gpuTtest(n, r)} \tab \code{r * sqrt((n - 2) / (1 - r^2))} \cr
    \code{gpuGranger} \tab \code{\link{gpu_granger}} \cr
    \code{gpuMi} \tab \code{\link{gpu_mutual_info}}. It scales each column itself, has other defaults,
      and gives a row for each column of \code{x} \cr
    \code{gpuDist} \tab \code{dist} \cr
    \code{gpuHclust}, \code{gpuDistClust} \tab \code{hclust(dist(x))}.
      The flexible linkages are in \code{cluster::agnes} \cr
    \code{chooseGpu}, \code{getGpuId} \tab \code{\link{gpu_device}}
  }
}
\section{gmatrix}{
  \tabular{ll}{
    \code{g}, \code{h} \tab \code{gpu}, \code{host} \cr
    \code{gseq}, \code{gident}, \code{g.rep} \tab \code{\link{gpu_seq}}, \code{gpu_diag}, \code{rep}
      or \code{gpu_full} \cr
    Operators, maths, indexing, row and column sums, \code{which}, \code{sort} \tab The same \cr
    \code{qr}, \code{solve}, \code{svd}, \code{chol} \tab The same \cr
    \code{gorder}, \code{gouter}, \code{gkroneckerProd} \tab \code{order}, \code{outer},
      \code{kronecker} \cr
    \code{gRowLogSums(x)} \tab \code{m <- apply(x, 1, max); m + log(rowSums(exp(x - m)))} \cr
    \code{gsumby(v, from, to)} \tab \code{s <- append(0, cumsum(v)); s[to + 1] - s[from]}; for groups,
      \code{rowsum} \cr
    \code{grnorm}, \code{grunif}, \code{grgamma} \tab \code{\link{gpu_rnorm}}, \code{gpu_runif},
      \code{gpu_rgamma} \cr
    \code{grbeta}, \code{grbinom}, \code{grpois} \tab \code{gpu_rbeta}, \code{gpu_rbinom},
      \code{gpu_rpois} \cr
    \code{rsample(x)}, of log weights \tab \code{max.col(x - log(gpu_rexp(length(x))), "first")} \cr
    \code{gdnorm}, \code{gdunif}, \code{gdgamma}, \code{gdbeta} \tab \code{dnorm}, \code{dunif},
      \code{dgamma}, \code{dbeta} \cr
    \code{gdbinom}, \code{gdpois}, \code{gpnorm}, \code{gqnorm} \tab \code{dbinom}, \code{dpois},
      \code{pnorm}, \code{qnorm} \cr
    \code{setDevice} \tab \code{gpu_device}
  }
}
\section{gpuR}{
  \tabular{ll}{
    \code{gpuMatrix}, \code{vclMatrix} \tab \code{gpu} \cr
    \code{block}, \code{slice} \tab \code{x[rows, columns]}, \code{x[from:to]}. Assigning to the
      result leaves \code{x} alone \cr
    Arithmetic and maths, \code{cov}, \code{dist} \tab The same \cr
    \code{eigen}, \code{svd}, \code{qr}, \code{chol}, \code{solve}, \code{det}, \code{norm} \tab The
      same \cr
    \code{distance(x, y)} \tab \code{as.matrix(dist(rbind(x, y)))[i, -i]}, where \code{i} is
      \code{seq_len(nrow(x))}; for the nearest only, \code{\link{gpu_knn}} \cr
    \code{custom_opencl} \tab None. Element-wise R code is fused into one kernel as it stands \cr
    \code{gpuInfo} \tab \code{\link{gpu_info}}
  }
}
\section{GPUmatrix}{
  \tabular{ll}{
    \code{gpu.matrix} \tab \code{gpu}, also of a sparse matrix: see \link{gpusparse} \cr
    \code{rowVars}, \code{rowMaxs}, \code{rowMins} \tab \code{apply(x, 1, f)} with \code{var},
      \code{max}, \code{min} \cr
    \code{colVars}, \code{colMaxs}, \code{colMins} \tab \code{apply(x, 2, f)} \cr
    \code{rowRanks}, \code{colRanks} \tab \code{t(apply(x, 1, rank))}, \code{apply(x, 2, rank)} \cr
    \code{cor}, \code{cov}, \code{cov2cor}, \code{dist} \tab The same \cr
    \code{qr} and its kin, \code{svd}, \code{eigen}, \code{chol}, \code{\%x\%} \tab The same \cr
    \code{fft}, \code{mvfft} \tab The same \cr
    \code{GPUglm} \tab \code{gpu_glm} \cr
    \code{ginv}, \code{\%^\%}, \code{expmGPU}, \code{NMFgpumatrix} \tab A few lines each: see the
      examples
  }
}
\examples{
x <- gpu(cor(mtcars))

# ginv()
s <- svd(x)
kept <- which(s$d > 1e-8 * s$d[1])
inverse <- s$v[, kept] \%*\% (t(s$u[, kept]) / s$d[kept])
stopifnot(max(abs(inverse - solve(x))) < 1e-9)

# x \%^\% 3
cube <- Reduce(`\%*\%`, rep(list(x), 3))

# expmGPU(), by a series for a small multiple of x, and squaring
halvings <- max(0, ceiling(log2(norm(x))))
term <- result <- gpu_diag(nrow(x))
for (k in 1:18) {
  term <- term \%*\% x / (k * 2^halvings)
  result <- result + term
}
for (k in seq_len(halvings)) result <- result \%*\% result
stopifnot(abs(log(det(result)) - sum(diag(x))) < 1e-9)

# NMFgpumatrix(), by multiplicative updates
v <- gpu(volcano)
w <- matrix(gpu_runif(nrow(v) * 4), ncol = 4)
h <- matrix(gpu_runif(4 * ncol(v)), nrow = 4)
for (step in 1:100) {
  h <- h * crossprod(w, v) / (crossprod(w) \%*\% h)
  w <- w * tcrossprod(v, h) / (w \%*\% tcrossprod(h))
}
mean(abs(v - w \%*\% h))
}
