\name{gpu_info}
\alias{gpu_info}
\alias{print.gpu_info}
\title{Report the Build, the Devices and Their State}
\description{
  Says what kiln runs on. If that is the CPU, it says why, and how to change it.
}
\usage{
gpu_info()
}
\value{
  A list of class \code{gpu_info}. Elements that do not apply are \code{NULL}.
  \item{backend, device}{The current back end, and the name of its device.}
  \item{reason}{Why no GPU is in use, and the fix.}
  \item{memory}{The device's bytes, and those that arrays hold, uncollected garbage included.}
  \item{threads, simd}{The CPU's threads and vector instructions.}
  \item{compiler, architectures}{What built the GPU code, and for which GPUs.}
  \item{runtime, driver}{The CUDA version of the build, and the newest that the driver supports.}
  \item{libraries}{For NVRTC, cuBLAS, cuFFT, cuSOLVER and cuSPARSE, \code{"found"} or why not. Without
    NVRTC, programs are interpreted. Without another, the calls that need it are an error on the GPU.}
  \item{gpus}{A data frame of the visible GPUs.}
  \item{self_test}{\code{"passed"} if a small computation gave base R's answer.}
}
\examples{
gpu_info()
}
