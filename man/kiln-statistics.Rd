\name{kiln-statistics}
\alias{kiln-statistics}
\alias{cor}
\alias{cov}
\alias{var}
\alias{cov.wt}
\alias{cov2cor}
\alias{cov2cor,gpuarray-method}
\alias{cov2cor,gpusparse-method}
\alias{mahalanobis}
\alias{dist}
\alias{hclust}
\alias{kmeans}
\title{Correlations, Distances, Clusters and Components}
\description{
  These functions of stats take a \link{gpuarray}, with their usual arguments, and return their usual
  classes. They compute in double precision, also for float32 data. See \code{?stats::cor} and so on.
  \tabular{ll}{
    Moments \tab \code{cor}, \code{cov}, \code{var}, \code{cov.wt}, \code{cov2cor},
      \code{mahalanobis} \cr
    Distances \tab \code{dist}, \code{as.dist} \cr
    Clusters \tab \code{hclust}, \code{kmeans} \cr
    Components \tab \code{prcomp}, also of a \link{gpusparse}
  }
  Matrices and long vectors in a result are gpuarrays. \code{\link{gpu_lm}} covers regression.
}
\section{Correlations}{
  Every \code{method} and \code{use} runs on the device. Kendall's takes time \eqn{n \log n}{n log n}
  for a pair of long columns. Two vectors give a plain number.

  A correlation within a few roundings of 1 or -1 becomes exactly that. It stays right for values
  beyond \code{1e154} and below \code{1e-154}, where stats' squares leave the range. Unlike stats in
  R 4.2, kiln takes one column for pairwise ranks, and does not warn of a zero standard deviation for
  Kendall's correlation of a column with \code{NA}. Under the pairwise rule a constant column gives
  \code{NA} however long it is, where stats can round its mean and give noise.
}
\section{Distances}{
  The result of \code{dist()} is a gpuarray of class \code{"dist"}, and holds one triangle. Its
  arithmetic, summaries and subscripts stay on the device, as does \code{as.matrix()}, which is lazy.
  A large one prints only its first points.

  Up to 16 columns, the terms are added in the order of stats, so equal distances stay equal and
  \code{hclust()} merges alike. With more, the last digits may differ and so break ties otherwise;
  whole numbers stay exact. The powers of \code{"minkowski"} may differ in their last digit at any
  width. Near-duplicate rows and data far from the origin keep their digits.
  \code{"binary"} warns once of infinite values, not once for each pair.
}
\section{Hierarchical clusters}{
  \code{hclust()} takes every \code{method}, and \code{members}, and returns a plain \code{"hclust"}
  object. From the same distances it makes the tree that stats makes on x86-64, to the last digit and
  with ties broken alike. It needs room for one copy of the distances.

  Unlike stats, it takes more than 65,536 points, and distances beyond \code{1e300}. If no finite
  distance is left between the clusters, as after an overflow, it stops with an error.
}
\section{k-means}{
  The random starts are those that stats draws for the same seed, and \code{"Lloyd"} takes its steps.

  The default moves many points at a time, until no single point can move and lower the sum of
  squares. That is also where Hartigan and Wong's algorithm ends, but from one start the two may reach
  different solutions. Each of \code{iter.max} allows 50 passes over the points.

  stats itself runs, on the host, for \code{"MacQueen"}, for \code{trace}, and for small problems:
  below \eqn{2^{20}}{2^20} points times columns times centres, or \eqn{2^{17}}{2^17} for
  \code{"Lloyd"}. \code{cluster} is a gpuarray either way, and \code{centers} is plain.

  Values whose squared distances could overflow, which can crash stats, are first shrunk by a power
  of two. It is an error if the squares of other values would then vanish.
}
\section{Principal components}{
  The class is \code{c("gpu_prcomp", "prcomp")}, so that \code{predict()} of a gpuarray stays on the
  device. \code{sdev} is plain, as is a \code{rotation} of up to 4,096 values. The signs of the
  components may differ from those of stats. Where the columns' sizes differ by more than \code{1e5},
  the last step is LAPACK's on the host, which keeps the digits of the small components.

  A sparse matrix needs \code{rank.}, and is never made dense: see \code{\link{gpu_svds}} for the
  method. \code{sdev} then holds only the leading values. The added \code{totalvar} is the sum of all
  variances, from which \code{summary()} takes its proportions.
}
\examples{
x <- scale(gpu(USArrests))
cor(x, method = "spearman")
summary(prcomp(x, rank. = 2))
cutree(hclust(dist(x)), 3)[1:5]
}
