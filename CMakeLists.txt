cmake_minimum_required(VERSION 3.25)
project(gprelm VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Gaussian-process extreme learning machines")

file(STRINGS include/gprelm/version.h header_version REGEX "VERSION_[A-Z]+ [0-9\"]")
string(REGEX MATCHALL "[0-9]+" header_version "${header_version}")
string(JOIN . header_version ${header_version})
if(NOT header_version STREQUAL "${PROJECT_VERSION}.${PROJECT_VERSION}")
  message(FATAL_ERROR "include/gprelm/version.h must give version ${PROJECT_VERSION}, in both forms")
endif()

option(GPRELM_CUDA "Build the CUDA module if nvcc is found" ON)
option(GPRELM_CLI "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(GPRELM_PYTHON "Build the Python package, for Python_EXECUTABLE and with its nanobind" OFF)
option(GPRELM_MPI "Build gprelm-mpi with the command line, if MPI is found" ON)
option(GPRELM_PARQUET "Build gprelm-parquet with the command line, if Arrow is found" ON)
option(GPRELM_FETCH_ARROW "Fetch Arrow from conda-forge for gprelm-parquet" OFF)
option(GPRELM_TESTS "Build the tests" OFF)
option(GPRELM_BENCHMARKS "Build the benchmarks" OFF)
option(GPRELM_FUZZ "With clang and GPRELM_TESTS: build the fuzzers, under ASan and UBSan" OFF)
option(GPRELM_WERROR "Treat compiler warnings as errors" OFF)
option(GPRELM_MANYLINUX "Build for cmake/build_wheels.sh: with libstdc++ linked in, and nothing copied" OFF)
set(GPRELM_FETCH none CACHE STRING "Which libraries to fetch from conda-forge: none, missing or all")
if(EXISTS /proc/driver/nvidia)
  set(has_nvidia_driver ON)
endif()
option(GPRELM_FETCH_CUDA "With GPRELM_FETCH, fetch nvcc too if it is missing or too old" ${has_nvidia_driver})
set(GPRELM_SANITIZER "" CACHE STRING "Instrument all code: address (with UBSan), or thread")
set(GPRELM_BLAS_LIBRARIES "" CACHE STRING
    "A sequential, thread-safe CBLAS and LAPACK to link in place of a private OpenBLAS")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# The build tree has the installed layout, and both can be moved.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
# The new tag, RUNPATH, yields to LD_LIBRARY_PATH. conda's compilers ask for the old one.
add_link_options(LINKER:--as-needed LINKER:--enable-new-dtags)
if(GPRELM_MANYLINUX)
  # manylinux_2_28 promises only the libstdc++ of GCC 8, which is too old for C++20.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL)
endif()

include(cmake/dependencies.cmake)
include(cmake/build_id.cmake)
if(GPRELM_SANITIZER)
  include(cmake/sanitizers.cmake)
endif()

# What all of our own code is compiled with.
add_library(gprelm_common INTERFACE)
target_include_directories(gprelm_common INTERFACE include src kernels ${PROJECT_BINARY_DIR}/generated)
# fmt is compiled in, because each of its versions has another shared library.
target_link_libraries(gprelm_common INTERFACE fmt::fmt-header-only Threads::Threads)
# In a unity build, one file's locals may take the names of another's constants.
set(shadow $<IF:$<BOOL:$<TARGET_PROPERTY:UNITY_BUILD>>,$<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>,-Wshadow>)
target_compile_options(gprelm_common INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;${shadow};$<$<BOOL:${GPRELM_WERROR}>:-Werror>>")

# GCC 15.3 takes copysign(max(0, -log(x)), y) for 0: this pass drops a sign that seems not to matter,
# and the range that was inferred with it stays. GCC infers such ranges since 13.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(gprelm_common INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-ssa-backprop>)
endif()

if(GPRELM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(kernels)
add_subdirectory(src)
include(cmake/package.cmake)
if(GPRELM_TESTS)
  enable_testing()
endif()
if(GPRELM_PYTHON)
  add_subdirectory(src/python)
endif()
if(GPRELM_TESTS)
  add_subdirectory(tests)
endif()
if(GPRELM_BENCHMARKS)
  add_subdirectory(bench)
endif()
