find_package(benchmark QUIET)
gprelm_require("${benchmark_FOUND}" libbenchmark-dev)
find_path(GPRELM_OPENBLAS_INCLUDE f77blas.h PATH_SUFFIXES openblas-pthread openblas)
gprelm_require("${GPRELM_OPENBLAS_INCLUDE}" libopenblas-pthread-dev)

add_library(gprelm_bench_common STATIC harness.cpp operations.cpp problem.cpp whole_product.cpp)
target_include_directories(gprelm_bench_common PUBLIC .)
target_link_libraries(gprelm_bench_common PUBLIC gprelm gprelm_common benchmark::benchmark)

# It links its own copy of the CPU back end, to reach the single operations.
add_executable(gprelm_bench
  cpu/fits.cpp cpu/floors.cpp cpu/main.cpp cpu/matrices.cpp cpu/predictions.cpp cpu/syrk_floor.cpp)
target_include_directories(gprelm_bench SYSTEM PRIVATE ${GPRELM_OPENBLAS_INCLUDE})
target_link_libraries(gprelm_bench PRIVATE gprelm_bench_common gprelm_cpu gprelm_resources
  gprelm_other_blas ${GPRELM_OPENBLAS_SHARED})

# A program apart, so that runs on the CPU do not load cuBLAS.
if(gprelm_has_cuda)
  add_library(gprelm_bench_gpu OBJECT
    cuda/cold_start.cpp cuda/common.cpp cuda/defaults.cpp cuda/device.cpp cuda/floors.cpp
    cuda/main.cpp cuda/papers_layer.cpp cuda/precision.cpp)
  target_include_directories(gprelm_bench_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gprelm_bench_gpu PUBLIC gprelm_bench_common)

  add_executable(gprelm_bench_cuda)
  target_link_libraries(gprelm_bench_cuda PRIVATE
    gprelm_bench_gpu gprelm_loader CUDA::cudart_static CUDA::cublas CUDA::cusolver)
  add_dependencies(gprelm_bench_cuda gprelm_cuda)
  if(TARGET gprelm_cli)
    add_dependencies(gprelm_bench_cuda gprelm_cli)
  endif()
endif()

# These show only that the benchmarks run, at a size where their times mean nothing.
if(GPRELM_TESTS)
  add_test(NAME benchmarks COMMAND gprelm_bench --shrink=1000 --benchmark_filter=-hidden:1024)
  add_test(NAME benchmarks.stopped
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stopped_test.sh $<TARGET_FILE:gprelm_bench>)
  add_test(NAME gpu_check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check_test.sh)
  set_tests_properties(benchmarks.stopped gpu_check PROPERTIES SKIP_RETURN_CODE 77)
endif()
if(GPRELM_TESTS AND gprelm_has_cuda)
  add_executable(gprelm_bench_double)
  target_link_libraries(gprelm_bench_double PRIVATE gprelm_bench_gpu gprelm_loader cuda_double)
  add_dependencies(gprelm_bench_double double_library gprelm_cli)
  set(one_of_each operation rbf dual/host/rows:6 "(.*/device|stream)/rows:100/hidden:256"
    precision/device/rows:1000/hidden:256/log2_sigma:0 default/rows:100/ cold_start/rows:30/ small)
  list(JOIN one_of_each | filter)
  add_test(NAME double.benchmarks
    COMMAND gprelm_bench_double --shrink=10000 "--benchmark_filter=^(${filter})")
  set_tests_properties(double.benchmarks PROPERTIES ENVIRONMENT
    "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/double;GPRELM_REQUIRE_GPU=1;OPENBLAS_NUM_THREADS=1")
endif()

if(GPRELM_TESTS AND GPRELM_PYTHON AND gprelm_has_cuda)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME gpu_pack
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_pack_test.sh ${PROJECT_BINARY_DIR} ${Python_EXECUTABLE})
  set_tests_properties(gpu_pack PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_executable(gprelm_bench_tables read_tables.cpp)
target_link_libraries(gprelm_bench_tables PRIVATE gprelm_tables)

add_executable(gprelm_bench_row one_row.cpp)
target_link_libraries(gprelm_bench_row PRIVATE gprelm gprelm_common)
