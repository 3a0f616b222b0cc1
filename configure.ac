dnl Run `autoconf` after a change here, and commit both files. docs/install.md lists the options.
AC_PREREQ([2.69])
AC_INIT([kiln], m4_esyscmd_s([sed -n 's/^Version: *//p' DESCRIPTION]))
AC_CONFIG_SRCDIR([src/Makevars.in])

AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require CUDA, from the toolkit in DIR if given])
AS_HELP_STRING([--without-cuda], [build for the CPU only])],
  [], [with_cuda=${KILN_CUDA:-auto}])
AC_ARG_WITH([cuda-compiler],
  [AS_HELP_STRING([--with-cuda-compiler=PROGRAM], [the nvcc or clang that compiles kernels])],
  [], [with_cuda_compiler=$KILN_CUDA_COMPILER])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [GPU architectures, such as sm_80,sm_90, or all-major (default: the GPUs present)])],
  [], [with_cuda_arch=$KILN_CUDA_ARCH])
AC_ARG_VAR([KILN_CUDA], [yes, no or DIR: the default for --with-cuda])
AC_ARG_VAR([KILN_CUDA_COMPILER], [the default for --with-cuda-compiler])
AC_ARG_VAR([KILN_CUDA_ARCH], [the default for --with-cuda-arch])
AC_ARG_VAR([KILN_EXTRA_CFLAGS], [further flags for the C compiler])
AC_ARG_VAR([KILN_EXTRA_CUDAFLAGS], [further flags for the CUDA compiler])

## ---- R's C compiler ----------------------------------------------------------------------------

test -n "$R_HOME" || R_HOME=`R RHOME 2>/dev/null`
test -n "$R_HOME" || AC_MSG_ERROR([R was not found. Install the package with R CMD INSTALL.])
r_config() { "$R_HOME/bin/R" CMD config "$1"; }
CC=`r_config CC`
CFLAGS=`r_config CFLAGS`
CPPFLAGS=`r_config CPPFLAGS`
LDFLAGS=`r_config LDFLAGS`
AC_PROG_CC

# Runs a command line, quoted as in Makevars. Its output goes to conftest.log and config.log.
try() {
  printf '%s\n' "\$ $1" >&AS_MESSAGE_LOG_FD
  (eval "$1") >conftest.log 2>&1
  try_status=$?
  cat conftest.log >&AS_MESSAGE_LOG_FD
  return $try_status
}

# The line of conftest.log that best explains the last failure.
first_error() {
  { grep -i -e error -e fatal -e undefined -e 'cannot find' conftest.log; cat conftest.log; } |
    sed -e 's/^ *//' -e 's/\.* *$//' -e 1q
}

# Adds a flag to C_FLAGS if the compiler takes it without a word: clang only warns about some.
add_c_flag() {
  AC_MSG_CHECKING([whether $CC accepts $1])
  echo 'int main(void) { return 0; }' >conftest.c
  if try "$CC $1 -c conftest.c -o conftest.o" && test ! -s conftest.log; then
    C_FLAGS="$C_FLAGS $1"
    AC_MSG_RESULT([yes])
  else
    AC_MSG_RESULT([no])
    return 1
  fi
}

C_FLAGS=
CC=`r_config CC` # AC_PROG_CC may have added a language option that R's make rules will not pass.
AC_MSG_CHECKING([whether $CC compiles C11 by default])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __STDC_VERSION__ < 201112L
#error older than C11
#endif
int probe;]])], [AC_MSG_RESULT([yes])], [
  AC_MSG_RESULT([no])
  add_c_flag -std=gnu11 || AC_MSG_ERROR([kiln needs a C11 compiler, and $CC is not one.])])

# A fused multiply-add would change results from base R's. The other two change no value, but
# without them a loop that holds a square root or a comparison is not vectorised.
add_c_flag -ffp-contract=off
add_c_flag -fno-math-errno
add_c_flag -fno-trapping-math

# Build and load the probe as R will the package, so that ~/.R/Makevars counts.
AC_MSG_CHECKING([whether OpenMP works])
mkdir conftest.openmp
cat >conftest.openmp/probe.c <<'END'
#include <omp.h>
#ifndef _OPENMP
#error OpenMP is off
#endif
void probe(int *threads) {
#pragma omp parallel num_threads(2)
#pragma omp single
  *threads = omp_get_num_threads();
}
END
printf '%s = $(SHLIB_OPENMP_CFLAGS)\n' PKG_CFLAGS PKG_LIBS >conftest.openmp/Makevars
echo 'dyn.load("probe.so"); stopifnot(.C("probe", n = 0L)$n > 0L)' >conftest.openmp/probe.R
if try 'cd conftest.openmp && "$R_HOME/bin/R" CMD SHLIB -o probe.so probe.c &&
    R_DEFAULT_PACKAGES=NULL "$R_HOME/bin/Rscript" --vanilla probe.R'; then
  AC_MSG_RESULT([yes])
  OPENMP_FLAGS='$(SHLIB_OPENMP_CFLAGS)'
  cpu_summary="all cores (OpenMP), vector instructions"
else
  AC_MSG_RESULT([no])
  OPENMP_FLAGS=
  cpu_summary="one core (no OpenMP)"
  add_c_flag -fopenmp-simd && cpu_summary="$cpu_summary, vector instructions"
fi
rm -rf conftest.openmp

## ---- CUDA --------------------------------------------------------------------------------------
## Each step returns non-zero after it has set `cause` and `fix`.

cuda_fail() {
  cause=$1 fix=$2
  return 1
}

# The toolkit of an nvcc, which may be a link or a wrapper script. conda's keeps its headers in
# targets/, and Debian's keeps them in /usr.
roots_of_nvcc() {
  "$1" --dryrun -c conftest.cu 2>&1 | sed -n 's|^#\$ _HERE_=\(.*\)|\1/..|p'
  printf '%s\n' "`dirname "$1"`/.."
}

# Folders that may hold a toolkit, one a line, best first.
cuda_roots() {
  case $with_cuda in
    yes | auto) ;;
    *) printf '%s\n' "$with_cuda"; return ;;
  esac
  case $with_cuda_compiler in
    */*nvcc*) roots_of_nvcc "$with_cuda_compiler" ;;
  esac
  printf '%s\n' "$CUDA_HOME" "$CUDA_PATH"
  nvcc=`command -v nvcc` && roots_of_nvcc "$nvcc"
  printf '%s\n' "$CONDA_PREFIX" /usr/local/cuda /opt/cuda
  printf '%s\n' /usr/local/cuda-* | sort -r
  printf '%s\n' "$R_HOME/../.." /usr
}

# Sets cuda_include to the folder of $cuda_root's headers; fails if it is no toolkit at all.
find_headers() {
  for cuda_include in "$cuda_root/include" "$cuda_root/targets/`uname -m`-linux/include" \
      "$cuda_root/targets/sbsa-linux/include"; do
    test -f "$cuda_include/cuda_runtime_api.h" && return
  done
  return 1
}

# Links the static runtime into a C program, which reports the version and the GPUs present.
probe_runtime() {
  case $cuda_root in
    *[[\"\$\#\\\`]]*)
      cuda_fail "make cannot quote the path $cuda_root" "Move the toolkit to a plainer path."
      return ;;
  esac
  for cuda_libdir in "$cuda_root/lib64" "$cuda_root/lib" "$cuda_root/lib/`uname -m`-linux-gnu" \
      "`dirname "$cuda_include"`/lib"; do
    test -f "$cuda_libdir/libcudart_static.a" && break
  done || {
    cuda_fail "the toolkit in $cuda_root has no libcudart_static.a" \
      "Install its development files (cuda-cudart-dev; with conda, cuda-cudart-static)."
    return
  }
  # Naming /usr/include again would upset the order of the system's own headers.
  CUDA_CPPFLAGS=
  test "$cuda_include" = /usr/include || CUDA_CPPFLAGS="-isystem \"$cuda_include\""
  CUDA_LIBS="\"$cuda_libdir/libcudart_static.a\" -lpthread -ldl -lrt"
  cat >conftest.c <<'END'
#include <cuda_runtime_api.h>
#include <stdio.h>
int main(void) {
  int count = 0, major = 0, minor = 0;
  printf("version %d.%d\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  if (cudaGetDeviceCount(&count) != cudaSuccess) return 0;
  while (count-- > 0) {
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, count);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, count);
    printf("gpu %d%d\n", major, minor);
  }
  return 0;
}
END
  try "$CC $CUDA_CPPFLAGS conftest.c $LDFLAGS $CUDA_LIBS -o conftest && ./conftest" || {
    cuda_fail "$CC cannot use the CUDA runtime in $cuda_root: `first_error`" \
      "Reinstall the toolkit, or name another with --with-cuda=DIR."
    return
  }
  cuda_version=`sed -n 's/^version //p' conftest.log`
  gpus=`sed -n 's/^gpu //p' conftest.log | sort -nu`
  test "${cuda_version%.*}" -ge 12 ||
    cuda_fail "the toolkit in $cuda_root is CUDA $cuda_version" \
      "Install CUDA 12 or newer, and name it with --with-cuda=DIR."
}

# CUDA compilers to try, one a line.
cuda_compilers() {
  case $with_cuda_compiler in
    "") echo "$cuda_root/bin/nvcc" ;;
    nvcc) echo "$cuda_root/bin/nvcc"; return ;;
    *) printf '%s\n' "$with_cuda_compiler"; return ;;
  esac
  for suffix in "" -24 -23 -22 -21 -20 -19 -18 -17; do command -v "clang++$suffix"; done
}

# The architectures that both the toolkit and the compiler know. The interpreter takes its program
# as a __grid_constant__ parameter, which needs sm_70.
known_archs() {
  if test $cuda_family = nvcc; then
    "$cuda_compiler" --list-gpu-code
  else
    "$cuda_root/bin/ptxas" --help
  fi 2>&1 | tr -c 'a-z0-9_' '[[\n*]]' | sed -n 's/^sm_\([[1-9]][[0-9]]*\)$/\1/p' | sort -nu |
    while read -r arch; do
      test "$arch" -ge 70 || continue
      test $cuda_family = nvcc || try '"$cuda_compiler" -x cuda --cuda-path="$cuda_root" \
        --cuda-gpu-arch=sm_$arch --cuda-device-only -nocudainc -nocudalib -fno-crash-diagnostics \
        -c /dev/null -o conftest.o' || continue
      echo "$arch"
    done
}

# Sets archs: those asked for, else the GPUs present, else the first of each generation.
choose_archs() {
  archs=$asked_archs
  test -z "$archs" || return 0
  known=`known_archs`
  test -n "$known" || {
    cuda_fail "$cuda_compiler knows no GPU architecture of the toolkit in $cuda_root" \
      "Use nvcc or a newer clang (--with-cuda-compiler=), and check that bin/ptxas is there."
    return
  }
  test "$with_cuda_arch" = all-major || archs=$gpus
  for arch in $archs; do
    echo "$known" | grep -qx "$arch" && continue
    AC_MSG_WARN([$cuda_name with CUDA $cuda_version cannot build for this machine's sm_$arch GPU])
    archs=
  done
  test -n "$archs" || archs=`echo "$known" | awk '!seen[[int($1 / 10)]]++'`
}

# Sets CUDA_FLAGS. PTX for the newest architecture lets a later GPU run the same build.
set_cuda_flags() {
  CUDA_FLAGS="-std=c++17 -O3 -DNDEBUG"
  if test $cuda_family = nvcc; then
    CUDA_FLAGS="$CUDA_FLAGS -lineinfo --fmad=false -Xcompiler=-fPIC,-fvisibility=hidden"
    CUDA_FLAGS="$CUDA_FLAGS -Xfatbin=-compress-all"
    test `echo $archs | wc -w` -eq 1 || CUDA_FLAGS="$CUDA_FLAGS --threads=0"
    for arch in $archs; do CUDA_FLAGS="$CUDA_FLAGS -gencode=arch=compute_$arch,code=sm_$arch"; done
    CUDA_FLAGS="$CUDA_FLAGS -gencode=arch=compute_$arch,code=compute_$arch"
  else
    CUDA_FLAGS="-x cuda --cuda-path=\"$cuda_root\" $CUDA_FLAGS -gline-tables-only"
    CUDA_FLAGS="$CUDA_FLAGS -ffp-contract=off -fPIC -fvisibility=hidden $CUDA_CPPFLAGS"
    test ! -d "$cuda_include/cccl" || CUDA_FLAGS="$CUDA_FLAGS -isystem \"$cuda_include/cccl\""
    for arch in $archs; do CUDA_FLAGS="$CUDA_FLAGS --cuda-gpu-arch=sm_$arch"; done
    CUDA_FLAGS="$CUDA_FLAGS --no-cuda-include-ptx=all --cuda-include-ptx=sm_$arch"
  fi
}

# Compiles a kernel with $cuda_compiler and links it with the C compiler, as the package does.
probe_compiler() {
  cat >conftest.cu <<'END'
#include <cub/version.cuh>
#include <cuda_runtime.h>
struct program { double step; };
__global__ void kernel(const __grid_constant__ program p, double *x) { *x = exp(*x) + p.step; }
extern "C" int launch(double *x) {
  static const cudaError_t loaded = cudaFree(nullptr); /* Its guard needs the C++ run time. */
  kernel<<<1, 1>>>(program{1}, x);
  return loaded;
}
END
  echo 'int launch(double *x); int main(void) { return launch(0); }' >conftest.c
  try '"$cuda_compiler" --version'
  cuda_name=`sed -n -e 's/^Cuda compilation tools, release \([[0-9.]]*\).*/nvcc \1/p' \
    -e 's/.*clang version \([[0-9.]]*\).*/clang \1/p' conftest.log`
  cuda_family=${cuda_name% *}
  test -n "$cuda_name" || {
    cuda_fail "$cuda_compiler does not run as nvcc or clang" \
      "Install one of them, and name it with --with-cuda-compiler=PROGRAM."
    return
  }
  choose_archs || return
  set_cuda_flags
  CUDA_CC="\"$cuda_compiler\""
  compile="$CUDA_FLAGS $KILN_EXTRA_CUDAFLAGS -c conftest.cu -o conftest.o"
  # Prefer R's C++ compiler as nvcc's host compiler; nvcc refuses one that is too new for it.
  host=`r_config CXX17 | sed -e 's/^[[^ ]]*ccache  *//' -e 's/ .*//'`
  if test $cuda_family = nvcc && test -z "$NVCC_CCBIN" && try "$CUDA_CC -ccbin=$host $compile"; then
    CUDA_CC="$CUDA_CC -ccbin=$host"
  elif ! try "$CUDA_CC $compile"; then
    cuda_fail "$cuda_name cannot compile a kernel with CUDA $cuda_version: `first_error`" \
      "Choose another compiler (--with-cuda-compiler=), host compiler (NVCC_CCBIN) or architecture (--with-cuda-arch=)."
    return
  fi
  for cxx_library in -lstdc++ -lc++; do
    try "$CC conftest.c conftest.o $LDFLAGS $CUDA_LIBS $cxx_library -o conftest" || continue
    CUDA_LIBS="$CUDA_LIBS $cxx_library"
    return 0
  done
  cuda_fail "$CC cannot link the kernels that $cuda_name compiles: `first_error`" \
    "Install the C++ library of that compiler (on Debian, g++)."
}

# Keeps the first failure: it is about the toolkit and compiler that the user most likely meant.
note_failure() {
  AC_MSG_NOTICE([$cause])
  test -n "$first_cause" || first_cause=$cause first_fix=$fix
}

find_cuda() {
  cuda_roots >conftest.roots
  : >conftest.tried
  while IFS= read -r cuda_root <&8; do
    test -n "$cuda_root" && cuda_root=`cd "$cuda_root" 2>/dev/null && pwd -P` || continue
    grep -qxF "$cuda_root" conftest.tried && continue
    printf '%s\n' "$cuda_root" >>conftest.tried
    find_headers || continue
    AC_MSG_NOTICE([trying the CUDA toolkit in $cuda_root])
    probe_runtime || { note_failure; continue; }
    cuda_compilers >conftest.compilers
    while IFS= read -r cuda_compiler <&9; do
      probe_compiler && return
      note_failure
    done 9<conftest.compilers
  done 8<conftest.roots
  if test -n "$first_cause"; then
    cuda_fail "$first_cause" "$first_fix"
  elif test "$with_cuda" = yes || test "$with_cuda" = auto; then
    cuda_fail "no CUDA toolkit was found" \
      "Install CUDA 12 or newer, then set CUDA_HOME or pass --with-cuda=DIR."
  else
    cuda_fail "$with_cuda holds no CUDA toolkit (include/cuda_runtime_api.h is missing)" \
      "Name the toolkit's top folder, as in --with-cuda=/usr/local/cuda."
  fi
}

asked_archs=
if test "$with_cuda" != no && test "$with_cuda_arch" != all-major; then
  asked_archs=`echo "$with_cuda_arch" | tr ',; ' '\n\n\n' |
    sed -e 's/^sm_//' -e 's/\.//' -e '/^$/d' | sort -n | uniq`
  if test -n "$asked_archs" && echo "$asked_archs" | grep -Evqx '[[0-9]]{2,3}[[af]]?'; then
    AC_MSG_ERROR([cannot read the architectures "$with_cuda_arch".
Write them as in --with-cuda-arch=sm_80,sm_90 or --with-cuda-arch=all-major.])
  fi
fi

have_cuda=no first_cause=
if test "$with_cuda" = no; then
  cause="CUDA was turned off at installation" fix=
elif find_cuda; then
  have_cuda=yes
elif test "$with_cuda$with_cuda_compiler$with_cuda_arch" != auto; then
  AC_MSG_ERROR([CUDA was asked for, but $cause.
$fix
To build for the CPU only, pass --without-cuda.])
fi
rm -f conftest*

## ---- Output ------------------------------------------------------------------------------------

# The files under src/ that match the patterns, on one line.
sources() {
  (cd src && for file in $1; do test ! -f "$file" || printf ' %s' "$file"; done)
}
define_string() {
  printf '#define %s "%s"\n' "$1" "$(printf '%s' "$2" | sed 's/[[\\"]]/\\&/g')"
}

c_sources=`sources '*.c api/*.c core/*.c cpu/*.c'`
HEADERS=`sources '*/*.h */*/*.h */*.cuh */*.def */*/*.def'`
if test $have_cuda = yes; then
  c_sources=$c_sources`sources 'cuda/*.c'`
  cu_sources=`sources 'cuda/*.cu'`
  BLAS_ROUTER=preload/blas_router.so
  arch_names=`printf ' sm_%s' $archs | cut -c2-`
  cuda_summary="$cuda_version in $cuda_root
  Kernels      $cuda_name, for $arch_names and later GPUs"
else
  cu_sources= cuda_libdir= cuda_name= arch_names= CUDA_CC= CUDA_FLAGS= CUDA_CPPFLAGS= CUDA_LIBS=
  BLAS_ROUTER=
  cuda_summary="no: $cause${fix:+.
               $fix}"
fi

# Portable make has no pattern rules, so each object's source is written out. x.cu becomes x_cu.o,
# so that x.c and x.cu can stand side by side.
C_OBJECTS= CU_OBJECTS= SOURCE_RULES=
for file in $c_sources $cu_sources; do
  case $file in
    *.c) object=${file%.c}.o C_OBJECTS="$C_OBJECTS ${file%.c}.o" ;;
    *) object=${file%.cu}_cu.o CU_OBJECTS="$CU_OBJECTS ${file%.cu}_cu.o" ;;
  esac
  case $file in
    cuda/*) file="$file cuda/embedded_headers.inc" ;;
  esac
  SOURCE_RULES="$SOURCE_RULES
$object: $file"
done

# Every object depends on config.h, which is rewritten only when it changes. With a checksum of
# the tools and flags in it, objects are kept exactly as long as they are still valid.
settings=`{
  $CC --version
  "$R_HOME/bin/R" --version
  echo "$R_HOME $CC $CFLAGS $CPPFLAGS $C_FLAGS $OPENMP_FLAGS $KILN_EXTRA_CFLAGS"
  echo "$CUDA_CC $CUDA_FLAGS $CUDA_CPPFLAGS $KILN_EXTRA_CUDAFLAGS"
  cat src/Makevars.in
} 2>&1 | cksum`
{
  echo "/* Written by configure. Checksum of the build settings: $settings */"
  if test $have_cuda = yes; then
    echo '#define KILN_HAVE_CUDA 1'
  else
    define_string KILN_NO_CUDA_REASON "$cause"
  fi
  define_string KILN_CUDA_LIBDIR "$cuda_libdir"
  define_string KILN_CUDA_COMPILER "$cuda_name"
  define_string KILN_CUDA_ARCHS "$arch_names"
} >conftest.h
cmp -s conftest.h src/config.h || { rm -f src/*.o src/*/*.o; mv conftest.h src/config.h; }
rm -f src/kiln.so src/*/*.so # Link afresh: a source may have been removed.

AC_SUBST([C_FLAGS])
AC_SUBST([OPENMP_FLAGS])
AC_SUBST([CUDA_CC])
AC_SUBST([CUDA_FLAGS])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
AC_SUBST([C_OBJECTS])
AC_SUBST([CU_OBJECTS])
AC_SUBST([BLAS_ROUTER])
AC_SUBST([HEADERS])
AC_SUBST([SOURCE_RULES])
AC_CONFIG_FILES([src/Makevars])
AC_OUTPUT

cat >&AS_MESSAGE_FD <<END

kiln $PACKAGE_VERSION
  C compiler   $CC
  CPU          $cpu_summary
  CUDA         $cuda_summary

END
