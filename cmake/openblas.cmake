# Finds a static OpenBLAS, of which libgprelm.so holds a private copy, and the declarations of BLAS
# and LAPACK. lapack.h comes with LAPACKE, whose library is not linked.

# We map OpenBLAS's working buffers for it. Their size was chosen when it was built, and no header
# gives it, so a program watches it map one. That sets `gprelm_openblas_buffer_bytes`, unless the
# program does not link, as with an OpenMP build, or the release is before 0.3.21: those are
# reported to give wrong results on Sapphire Rapids.
function(gprelm_probe_openblas)
  try_run(status compiled SOURCE_FROM_CONTENT openblas_probe.cpp [[
    #include <fcntl.h>
    #include <unistd.h>
    #include <cstdio>
    #include <cstdlib>
    extern "C" void* blas_memory_alloc(int);
    extern "C" char* openblas_get_config();
    extern "C" int __wrap_blas_thread_init() { return 0; }
    long mapped_bytes() {
      char pages[32] = {};
      if (read(open("/proc/self/statm", O_RDONLY), pages, 31) <= 0) std::abort();
      return std::atol(pages) * getpagesize();
    }
    int main() {
      alarm(60);
      const long before = mapped_bytes();
      blas_memory_alloc(0);
      const long after = mapped_bytes();
      std::printf("%ld %s", after - before, openblas_get_config());
    }]]
    LINK_LIBRARIES ${GPRELM_OPENBLAS_STATIC} Threads::Threads LINK_OPTIONS -Wl,--wrap=blas_thread_init
    NO_CACHE RUN_OUTPUT_VARIABLE said)
  if(compiled AND NOT said MATCHES USE64BITINT AND said MATCHES "([0-9]+) OpenBLAS ([0-9.]+)")
    if(CMAKE_MATCH_1 GREATER 1000000 AND CMAKE_MATCH_2 VERSION_GREATER_EQUAL 0.3.21)
      set(gprelm_openblas_buffer_bytes ${CMAKE_MATCH_1} PARENT_SCOPE)
    endif()
  endif()
endfunction()

macro(gprelm_find_openblas)
  find_path(GPRELM_CBLAS_INCLUDE cblas.h ${ARGN} PATH_SUFFIXES openblas-pthread openblas)
  find_path(GPRELM_LAPACK_INCLUDE lapack.h ${ARGN} PATH_SUFFIXES openblas)
  find_library(GPRELM_OPENBLAS_STATIC libopenblas.a ${ARGN} PATH_SUFFIXES openblas-pthread)
  set(gprelm_openblas_buffer_bytes "")
  if(GPRELM_OPENBLAS_STATIC AND NOT GPRELM_BLAS_LIBRARIES)
    gprelm_probe_openblas()
  endif()
endmacro()

gprelm_find_openblas()
if(GPRELM_FETCH STREQUAL all OR (GPRELM_FETCH STREQUAL missing AND NOT (GPRELM_CBLAS_INCLUDE
    AND GPRELM_LAPACK_INCLUDE AND (gprelm_openblas_buffer_bytes OR GPRELM_BLAS_LIBRARIES))))
  gprelm_fetch(openblas "openblas ==0.3.34 pthreads*")
  foreach(part CBLAS_INCLUDE LAPACK_INCLUDE OPENBLAS_STATIC)
    unset(GPRELM_${part} CACHE)
  endforeach()
  gprelm_find_openblas(PATHS ${fetched}/include ${fetched}/lib NO_DEFAULT_PATH)
endif()
gprelm_require("${GPRELM_CBLAS_INCLUDE}" libopenblas-pthread-dev)
gprelm_require("${GPRELM_LAPACK_INCLUDE}" liblapacke-dev)
if(NOT GPRELM_BLAS_LIBRARIES)
  gprelm_require("${gprelm_openblas_buffer_bytes}"
    "libopenblas-pthread-dev (0.3.21 or later, static, and built without OpenMP)")
endif()

# The benchmarks' floors and the CUDA test double take the shared library.
find_library(GPRELM_OPENBLAS_SHARED libopenblas.so PATH_SUFFIXES openblas-pthread)
