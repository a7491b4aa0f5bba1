add_executable(gprelm_cli_tests
  columns_test.cpp commands_test.cpp failures_test.cpp npy_test.cpp real_data_test.cpp support.cpp
  formats_test.cpp methods_test.cpp predictions_test.cpp text_test.cpp update_test.cpp)
target_link_libraries(gprelm_cli_tests PRIVATE gprelm_tables GTest::gtest_main)
add_dependencies(gprelm_cli_tests gprelm_cli)
add_test(NAME cli COMMAND gprelm_cli_tests)
