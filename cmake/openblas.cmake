# Finds a static OpenBLAS, of which libgprelm.so holds a private copy, and the declarations of BLAS
# and LAPACK. lapack.h comes with LAPACKE, whose library is not linked.

# Releases before 0.3.21 are reported to give wrong results on Sapphire Rapids.
function(gprelm_is_recent_openblas result folder)
  set(version "")
  if(EXISTS ${folder}/openblas_config.h)
    file(STRINGS ${folder}/openblas_config.h line REGEX OPENBLAS_VERSION)
    string(REGEX MATCH "[0-9]+[.][0-9.]+" version "${line}")
  endif()
  if(NOT GPRELM_BLAS_LIBRARIES AND NOT version VERSION_GREATER_EQUAL 0.3.21)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

macro(gprelm_find_openblas)
  find_path(GPRELM_CBLAS_INCLUDE cblas.h ${ARGN} PATH_SUFFIXES openblas-pthread openblas
    VALIDATOR gprelm_is_recent_openblas)
  find_path(GPRELM_LAPACK_INCLUDE lapack.h ${ARGN} PATH_SUFFIXES openblas)
  find_library(GPRELM_OPENBLAS_STATIC libopenblas.a ${ARGN} PATH_SUFFIXES openblas-pthread)
endmacro()

gprelm_find_openblas()
if(GPRELM_FETCH STREQUAL all OR (GPRELM_FETCH STREQUAL missing AND NOT (GPRELM_CBLAS_INCLUDE
    AND GPRELM_LAPACK_INCLUDE AND (GPRELM_OPENBLAS_STATIC OR GPRELM_BLAS_LIBRARIES))))
  gprelm_fetch(openblas "openblas 0.3.34 pthreads*")
  foreach(part CBLAS_INCLUDE LAPACK_INCLUDE OPENBLAS_STATIC)
    unset(GPRELM_${part} CACHE)
  endforeach()
  gprelm_find_openblas(PATHS ${fetched}/include ${fetched}/lib NO_DEFAULT_PATH)
endif()
gprelm_require("${GPRELM_CBLAS_INCLUDE}" "libopenblas-pthread-dev (0.3.21 or later)")
gprelm_require("${GPRELM_LAPACK_INCLUDE}" liblapacke-dev)

# The benchmarks' floors and the CUDA test double take the shared library.
find_library(GPRELM_OPENBLAS_SHARED libopenblas.so PATH_SUFFIXES openblas-pthread)

if(GPRELM_BLAS_LIBRARIES)
  return()
endif()
gprelm_require("${GPRELM_OPENBLAS_STATIC}" libopenblas-pthread-dev)

# We map OpenBLAS's working buffers for it. Their size was chosen when it was built, and no header
# gives it, so a program watches it map one.
try_run(ignored compiled SOURCE_FROM_CONTENT buffer_bytes.cpp [[
  #include <fcntl.h>
  #include <unistd.h>
  #include <cstdio>
  #include <cstdlib>
  extern "C" void* blas_memory_alloc(int);
  extern "C" int __wrap_blas_thread_init() { return 0; }
  long mapped_bytes() {
    char pages[32] = {};
    return read(open("/proc/self/statm", O_RDONLY), pages, 31) > 0 ? std::atol(pages) * getpagesize() : 0;
  }
  int main() {
    alarm(60);
    const long before = mapped_bytes();
    blas_memory_alloc(0);
    std::printf("%ld", mapped_bytes() - before);
  }]]
  LINK_LIBRARIES ${GPRELM_OPENBLAS_STATIC} Threads::Threads LINK_OPTIONS -Wl,--wrap=blas_thread_init
  NO_CACHE COMPILE_OUTPUT_VARIABLE compiler_said RUN_OUTPUT_VARIABLE gprelm_openblas_buffer_bytes)
if(NOT gprelm_openblas_buffer_bytes GREATER 1000000)
  message(FATAL_ERROR "gprelm cannot learn the size of the buffers of ${GPRELM_OPENBLAS_STATIC}; it "
    "needs OpenBLAS's pthreads build.\n${compiler_said}${gprelm_openblas_buffer_bytes}")
endif()
