cmake_minimum_required(VERSION 3.25)
project(gprelm VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Gaussian-process extreme learning machines")

option(GPRELM_CUDA "Build the CUDA module if nvcc is found" ON)
option(GPRELM_CLI "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(GPRELM_PYTHON "Build the Python package, for Python_EXECUTABLE and with its nanobind" OFF)
option(GPRELM_TESTS "Build the tests" OFF)
option(GPRELM_BENCHMARKS "Build the benchmarks" OFF)
option(GPRELM_FUZZ "With clang and GPRELM_TESTS: build the fuzzers, under ASan and UBSan" OFF)
option(GPRELM_WERROR "Treat compiler warnings as errors" OFF)
set(GPRELM_BLAS_LIBRARIES "" CACHE STRING
    "A sequential, thread-safe BLAS and LAPACK to link in place of a private OpenBLAS")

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

# The build tree has the installed layout, and both can be moved.
include(GNUInstallDirs)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/build_id.cmake)

# What all of our own code is compiled with.
add_library(gprelm_common INTERFACE)
target_include_directories(gprelm_common INTERFACE include src kernels ${PROJECT_BINARY_DIR}/generated)
target_include_directories(gprelm_common SYSTEM INTERFACE ${GPRELM_RANDOM123_INCLUDE})
target_link_libraries(gprelm_common INTERFACE fmt::fmt Threads::Threads)
target_compile_options(gprelm_common INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;$<$<BOOL:${GPRELM_WERROR}>:-Werror>>")

if(GPRELM_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(kernels)
add_subdirectory(src)
include(cmake/package.cmake)
if(GPRELM_PYTHON)
  add_subdirectory(src/python)
endif()
if(GPRELM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GPRELM_BENCHMARKS)
  add_subdirectory(bench)
endif()
