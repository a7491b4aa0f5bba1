add_executable(gprelm_cli_tests
  bench_test.cpp columns_test.cpp commands_test.cpp failures_test.cpp npy_test.cpp
  precision_test.cpp real_data_test.cpp real_tables_test.cpp support.cpp
  asides_test.cpp dates_test.cpp losses_test.cpp remembering_test.cpp value_spool_test.cpp values_test.cpp
  formats_test.cpp methods_test.cpp mpi_test.cpp predictions_test.cpp text_test.cpp update_test.cpp)
target_link_libraries(gprelm_cli_tests PRIVATE gprelm_tables nlohmann_json::nlohmann_json gprelm_test_main)
add_dependencies(gprelm_cli_tests gprelm_cli)
if(NOT TARGET gprelm_mpi)
  set(without_mpi TEST_FILTER -Mpi.*)
endif()
gtest_discover_tests(gprelm_cli_tests TEST_PREFIX cli. ${without_mpi}
  DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
if(gprelm_has_cuda)
  add_test(NAME double.bench_command COMMAND gprelm_cli_tests --gtest_filter=BenchWithGpu.*)
  set_tests_properties(double.bench_command PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED ENVIRONMENT
    "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/double;OPENBLAS_NUM_THREADS=1")
endif()

if(TARGET gprelm_mpi)
  add_dependencies(gprelm_cli_tests gprelm_mpi)
  if(gprelm_has_cuda)
    add_test(NAME double.mpi COMMAND gprelm_cli_tests --gtest_filter=Mpi.*Gpu*)
    set_tests_properties(double.mpi PROPERTIES FAIL_REGULAR_EXPRESSION SKIPPED ENVIRONMENT
      "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/double;OPENBLAS_NUM_THREADS=1")
  endif()
endif()
