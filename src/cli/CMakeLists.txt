gprelm_find(CLI11 2.1 libcli11-dev cli11=2.7.2)

# The commands and their options, from which a program picks.
add_library(gprelm_commands STATIC
  bench/bench.cpp bench/generated_rows.cpp bench/machine.cpp
  cv.cpp fit.cpp generate.cpp info.cpp library_options.cpp messages.cpp model_files.cpp option_values.cpp
  output.cpp parser.cpp predict.cpp prediction_table.cpp progress_bar.cpp report.cpp syntax.cpp training.cpp)
target_link_libraries(gprelm_commands
  PUBLIC gprelm gprelm_atomic_file gprelm_resources gprelm_tables
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_executable(gprelm_cli main.cpp)
target_link_libraries(gprelm_cli PRIVATE gprelm_commands)
set_target_properties(gprelm_cli PROPERTIES OUTPUT_NAME gprelm)
install(TARGETS gprelm_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
