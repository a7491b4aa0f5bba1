find_package(GTest QUIET)
gprelm_require("${GTest_FOUND}" libgtest-dev)
find_package(rapidcheck QUIET)
gprelm_require("${rapidcheck_FOUND}" librapidcheck-dev)

add_library(gprelm_test_main OBJECT support/main.cpp)
target_link_libraries(gprelm_test_main PUBLIC GTest::gtest)

# One suite for every back end. It links its own copy of the CPU back end, to reach the single
# operations.
add_executable(gprelm_tests
  accuracy_test.cpp c_api_test.cpp c_api_errors_test.cpp defaults_test.cpp
  device_choice_test.cpp device_outputs_test.cpp
  device_survey_test.cpp errors_test.cpp fast_test.cpp gpu_test.cpp inputs_test.cpp large_test.cpp
  lean_test.cpp matrices_test.cpp method_defaults_test.cpp methods_test.cpp model_file_test.cpp
  model_format_test.cpp one_row_test.cpp operations_test.cpp panels_test.cpp posterior_test.cpp properties_test.cpp
  libraries_test.cpp random_test.cpp released_models_test.cpp resources_test.cpp rounding_test.cpp
  sampling_test.cpp
  threads_test.cpp update_test.cpp validation_test.cpp whole_grams_test.cpp
  categories_test.cpp logistic_test.cpp mixed_layer_test.cpp target_noise_test.cpp
  c_api_service_test.cpp cancelling_test.cpp guest_test.cpp sketch_test.cpp
  centres_test.cpp optimiser_outputs_test.cpp small_designs_test.cpp
  dates_test.cpp memory_test.cpp exports_test.cpp groups_and_times_test.cpp streams_test.cpp transforms_test.cpp unusual_rows_test.cpp
  support/backends.cpp support/edited_file.cpp support/mixed_tables.cpp support/process.cpp
  support/reference.cpp support/tables.cpp)
target_include_directories(gprelm_tests PRIVATE .)
target_compile_definitions(gprelm_tests PRIVATE GPRELM_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models")
if(NOT GPRELM_SANITIZER)
  target_compile_options(gprelm_tests PRIVATE -O1)
endif()
target_link_libraries(gprelm_tests PRIVATE
  gprelm gprelm_cpu gprelm_blas gprelm_resources gprelm_loader gprelm_test_main rapidcheck
  nlohmann_json::nlohmann_json)

# Each test is listed apart, so that one that needs a GPU or GPRELM_DATA_DIR shows as skipped.
include(GoogleTest)
gtest_discover_tests(gprelm_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

add_test(NAME an_idle_filter_fails COMMAND sh -c "$0 '--gtest_filter=Concurrency.*:Absent.*'; echo status $?"
  $<TARGET_FILE:gprelm_tests>)
set_tests_properties(an_idle_filter_fails PROPERTIES
  PASS_REGULAR_EXPRESSION "No test matches Absent.*status 1")

if(gprelm_has_cuda)
  add_dependencies(gprelm_tests gprelm_cuda)
  add_subdirectory(cuda_double)
endif()
add_subdirectory(cli)
# They spend their time in the code that they test.
target_compile_options(gprelm_cli_tests PRIVATE -O0)
add_subdirectory(fuzz)
add_subdirectory(sanitizers)
if(GPRELM_PYTHON)
  add_subdirectory(python)
endif()

add_test(NAME layout.checker COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/include_order_test.sh)

if(TARGET gprelm_mpi)
  add_test(NAME mpi_hosts
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi_hosts_test.sh $<TARGET_FILE_DIR:gprelm_mpi>)
  set_tests_properties(mpi_hosts PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 500)
endif()

foreach(name archives embed examples exports hosts install limits released_c)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${name}_test.sh)
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
