# Finds what the library needs. A missing part stops the build with its Debian package's name.

function(gprelm_require found package)
  if(NOT found)
    message(FATAL_ERROR "gprelm needs the package ${package}; cmake/bootstrap.sh installs it")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(fmt QUIET)
gprelm_require("${fmt_FOUND}" libfmt-dev)
find_package(nlohmann_json QUIET)
gprelm_require("${nlohmann_json_FOUND}" nlohmann-json3-dev)
find_package(hwy QUIET)
gprelm_require("${hwy_FOUND}" libhwy-dev)
find_path(GPRELM_RANDOM123_INCLUDE Random123/philox.h)
gprelm_require("${GPRELM_RANDOM123_INCLUDE}" librandom123-dev)

# The declarations of BLAS and LAPACK. lapack.h comes with LAPACKE, whose library is not linked.
find_path(GPRELM_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-pthread openblas)
gprelm_require("${GPRELM_CBLAS_INCLUDE}" libopenblas-pthread-dev)
find_path(GPRELM_LAPACK_INCLUDE lapack.h PATH_SUFFIXES openblas)
gprelm_require("${GPRELM_LAPACK_INCLUDE}" liblapacke-dev)

# libgprelm.so holds a private OpenBLAS, so that it leaves the host program's alone. Tests and
# benchmarks share the system's copy.
find_library(GPRELM_OPENBLAS_SHARED libopenblas.so PATH_SUFFIXES openblas-pthread)
if(GPRELM_BLAS_LIBRARIES)
  set(gprelm_blas ${GPRELM_BLAS_LIBRARIES})
else()
  find_library(GPRELM_OPENBLAS_STATIC libopenblas.a PATH_SUFFIXES openblas-pthread)
  gprelm_require("${GPRELM_OPENBLAS_STATIC}" libopenblas-pthread-dev)
  find_library(GPRELM_GFORTRAN libgfortran.so.5)
  gprelm_require("${GPRELM_GFORTRAN}" libgfortran5)
  set(gprelm_blas ${GPRELM_OPENBLAS_STATIC} ${GPRELM_GFORTRAN})
endif()

if(GPRELM_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(GPRELM_CUDA AND CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit QUIET)
  # The 64-bit cuBLAS calls need 12.0, and sm_120 needs 12.8.
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    set(gprelm_has_cuda ON)
  endif()
endif()
if(gprelm_has_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # PTX for sm_80 serves every later card that has no machine code here.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80 90-real 120)
  endif()
  enable_language(CUDA)
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION) # CMake 3.25.1 does not know it.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
else()
  message(STATUS "gprelm: building for the CPU only (the GPU module needs CUDA 12.8 or later)")
endif()
