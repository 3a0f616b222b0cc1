# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds kiln under .build/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"; }

cores() { getconf _NPROCESSORS_ONLN; }

# apt_install PACKAGE...: installs those Debian packages that are missing, and says so first.
apt_install() {
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed' ]] ||
      missing+=("$package")
  done
  [[ -n ${missing[*]-} ]] || return 0
  command -v apt-get >/dev/null ||
    die "Please install this system's equivalents of these Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "Some packages are missing. As root, run:" "  apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
  mkdir -p "$root/.build"
  {
    "${sudo[@]}" apt-get update &&
      "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends "${missing[@]}"
  } >"$root/.build/apt.log" 2>&1 || die "$(tail -n 20 "$root/.build/apt.log")" "apt-get failed."
}

# need_r [R_PACKAGE...]: makes sure of R, of its compilers and of these R packages.
need_r() {
  local missing=$* wanted=(r-base-dev) name
  if command -v Rscript >/dev/null; then
    missing=$(Rscript -e 'cat(setdiff(commandArgs(TRUE), .packages(TRUE)))' base "$@")
    # An R that is not the distribution's cannot use the distribution's packages.
    if ! dpkg-query -S "$(R RHOME)/bin/R" >/dev/null 2>&1; then
      [[ -z $missing ]] || die "Please install these R packages with install.packages(): $missing"
      return
    fi
  else
    wanted+=(libopenblas0-pthread) # R's default BLAS would make every matrix product slow.
  fi
  for name in $missing; do wanted+=("r-cran-$(tr '[:upper:]' '[:lower:]' <<<"$name")"); done
  apt_install "${wanted[@]}"
}

# What R CMD INSTALL reads, without anything that a build in the checkout left behind.
package_files() (
  cd "$root" || exit
  for path in DESCRIPTION NAMESPACE LICENSE configure cleanup R src man inst demo; do
    [[ ! -e $path ]] || find "$path" -type f ! -name '*.o' ! -name '*.so' ! -name symbols.rds \
      ! -name Makevars ! -name config.h ! -name embedded_headers.inc
  done | LC_ALL=C sort
)

# mirror DIR: brings the copy in DIR/kiln up to date. Unchanged files keep their times, for make.
mirror() {
  local copy=$1/kiln list=$1/files file
  mkdir -p "$copy"
  touch "$list"
  package_files >"$list.new"
  LC_ALL=C comm -23 "$list" "$list.new" | while IFS= read -r file; do rm -f "$copy/$file"; done
  mv "$list.new" "$list"
  while IFS= read -r file; do
    cmp -s "$root/$file" "$copy/$file" && continue
    mkdir -p "$(dirname "$copy/$file")"
    cp "$root/$file" "$copy/$file"
  done <"$list"
}

has_nvidia_driver() { [[ -e /proc/driver/nvidia/version ]] || command -v nvidia-smi >/dev/null; }

# A checksum of all that decides what a build from the mirror in DIR gives.
build_state() {
  {
    (cd "$1/kiln" && tr '\n' '\0' <../files | xargs -0 cksum)
    R RHOME
    env | grep -E '^(KILN_(CUDA|EXTRA)|CUDA_(HOME|PATH)|NVCC_|CONDA_PREFIX)' | sort
    cat "${R_MAKEVARS_USER:-$HOME/.R/Makevars}"
    command -v nvcc
    ls -d /usr/local/cuda*
    has_nvidia_driver && echo driver
  } 2>/dev/null | cksum || true
}

# build_kiln DIR LIBRARY: builds in DIR and installs in LIBRARY, unless that is up to date.
# The KILN_CUDA* variables of docs/install.md choose what is built.
build_kiln() {
  local dir=$1 library=$2 log=$1/install.log state
  mirror "$dir"
  state=$(build_state "$dir")
  [[ $state != "$(cat "$library/kiln/build-state" 2>/dev/null)" ]] || return 0
  echo "Building kiln into ${library#"$root"/} (log: ${log#"$root"/})"
  mkdir -p "$library"
  rm -rf "$library/00LOCK-kiln" # Left by a build that was interrupted.
  MAKEFLAGS=${MAKEFLAGS:--s -j$(cores)} R CMD INSTALL --library="$library" "$dir/kiln" \
    >"$log" 2>&1 || die "$(tail -n 60 "$log")" "The build failed."
  sed -n '/^kiln [0-9]/,/^$/p' "$log"
  echo "$state" >"$library/kiln/build-state"
}

# advise_toolkit DIR: tells the owner of a GPU why the build in DIR does not use it.
advise_toolkit() {
  local reason
  has_nvidia_driver && [[ ${KILN_CUDA-} != no ]] || return 0
  reason=$(sed -n 's/^#define KILN_NO_CUDA_REASON "\(.*\)"/\1/p' "$1/kiln/src/config.h")
  [[ -z $reason ]] || cat <<END
This machine has an NVIDIA driver, but kiln is built for the CPU only: $reason.
To use the GPU, install the CUDA toolkit, 12 or newer, and run this command again. It comes from
https://developer.nvidia.com/cuda-downloads, or without root from conda:
  conda install -c conda-forge cuda-nvcc cuda-cudart-static cuda-cccl cuda-nvrtc-dev \
    libcublas-dev libcufft libcusolver libcusparse
Take a version no newer than the "CUDA Version" that nvidia-smi prints.

END
}

# use_kiln [R_PACKAGE...]: after this, R finds the kiln of this checkout and these packages.
# KILN_LIB names a library that holds kiln already; then nothing is installed or built.
use_kiln() {
  local dir
  if [[ -z ${KILN_LIB-} ]]; then
    need_r "$@"
    dir=$root/.build/R-$(R --version | awk '{ print $3; exit }')
    KILN_LIB=$dir/lib
    build_kiln "$dir" "$KILN_LIB"
    advise_toolkit "$dir"
  fi
  [[ -d $KILN_LIB/kiln ]] || die "kiln is not installed in $KILN_LIB."
  R_LIBS=$(cd "$KILN_LIB" && pwd)${R_LIBS:+:$R_LIBS}
  export R_LIBS
}
