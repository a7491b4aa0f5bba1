find_package(GTest QUIET)
gprelm_require("${GTest_FOUND}" libgtest-dev)
find_package(rapidcheck QUIET)
gprelm_require("${rapidcheck_FOUND}" librapidcheck-dev)

# One suite for every back end. It links its own copy of the CPU back end, over the shared OpenBLAS,
# to reach the single operations.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp support/*.cpp)
add_executable(gprelm_tests ${test_sources})
target_include_directories(gprelm_tests PRIVATE .)
target_compile_definitions(gprelm_tests PRIVATE GPRELM_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models")
target_compile_options(gprelm_tests PRIVATE -O1)
target_link_libraries(gprelm_tests PRIVATE
  gprelm gprelm_cpu gprelm_loader ${GPRELM_OPENBLAS_SHARED} GTest::gtest_main rapidcheck)

# Each test is listed apart, so that one that needs a GPU or GPRELM_DATA_DIR shows as skipped.
include(GoogleTest)
gtest_discover_tests(gprelm_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)

if(gprelm_has_cuda)
  add_dependencies(gprelm_tests gprelm_cuda)
  add_subdirectory(cuda_double)
endif()
add_subdirectory(cli)
# They spend their time in the code that they test.
target_compile_options(gprelm_cli_tests PRIVATE -O0)
add_subdirectory(fuzz)
if(GPRELM_PYTHON)
  add_subdirectory(python)
endif()

foreach(name archives embed examples exports install)
  add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${name}_test.sh)
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
