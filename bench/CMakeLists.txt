find_package(benchmark QUIET)
gprelm_require("${benchmark_FOUND}" libbenchmark-dev)
find_path(GPRELM_OPENBLAS_INCLUDE f77blas.h PATH_SUFFIXES openblas-pthread openblas)
gprelm_require("${GPRELM_OPENBLAS_INCLUDE}" libopenblas-pthread-dev)

add_library(gprelm_bench_common STATIC harness.cpp problem.cpp)
target_include_directories(gprelm_bench_common PUBLIC .)
target_link_libraries(gprelm_bench_common PUBLIC gprelm gprelm_common benchmark::benchmark)

add_executable(gprelm_bench cpu/main.cpp cpu/syrk_floor.cpp)
target_include_directories(gprelm_bench SYSTEM PRIVATE ${GPRELM_OPENBLAS_INCLUDE})
target_link_libraries(gprelm_bench PRIVATE gprelm_bench_common ${GPRELM_OPENBLAS_SHARED})

# A program apart, so that runs on the CPU do not load cuBLAS.
if(gprelm_has_cuda)
  add_executable(gprelm_bench_cuda cuda/device.cpp cuda/floors.cpp cuda/main.cpp)
  target_link_libraries(gprelm_bench_cuda PRIVATE
    gprelm_bench_common CUDA::cudart_static CUDA::cublas CUDA::cusolver)
  add_dependencies(gprelm_bench_cuda gprelm_cuda)
endif()
