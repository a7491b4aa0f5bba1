find_package(CLI11 QUIET)
gprelm_require("${CLI11_FOUND}" libcli11-dev)
find_package(ZLIB QUIET)
gprelm_require("${ZLIB_FOUND}" zlib1g-dev)
find_path(GPRELM_CSV_INCLUDE csv.h)
find_library(GPRELM_CSV_LIBRARY csv)
gprelm_require("${GPRELM_CSV_INCLUDE}" libcsv-dev)
gprelm_require("${GPRELM_CSV_LIBRARY}" libcsv-dev)

# From files to rows. It needs only the library's headers, and the tests link it too.
add_library(gprelm_tables STATIC
  messages.cpp
  ../tables/columns/categories.cpp ../tables/columns/columns.cpp ../tables/columns/frame.cpp ../tables/columns/load.cpp ../tables/columns/model_source.cpp
  ../tables/columns/recorder.cpp
  ../tables/read/arff.cpp ../tables/read/arff_line.cpp ../tables/read/delimited.cpp ../tables/read/input.cpp ../tables/read/layout.cpp
  ../tables/read/libsvm.cpp ../tables/read/lines.cpp ../tables/read/npy.cpp ../tables/read/npy_array.cpp ../tables/read/records.cpp
  ../tables/read/row_reader.cpp ../tables/read/sample.cpp ../tables/read/spelling.cpp ../tables/read/spool.cpp ../tables/read/table.cpp)
target_include_directories(gprelm_tables SYSTEM PUBLIC ${GPRELM_CSV_INCLUDE})
target_link_libraries(gprelm_tables
  PUBLIC gprelm_common nlohmann_json::nlohmann_json ZLIB::ZLIB ${GPRELM_CSV_LIBRARY})

# The commands and their options, from which a program picks.
add_library(gprelm_commands STATIC
  bench/bench.cpp bench/generated_rows.cpp bench/machine.cpp
  cv.cpp fit.cpp generate.cpp info.cpp option_values.cpp output.cpp parser.cpp predict.cpp
  progress_bar.cpp report.cpp syntax.cpp training.cpp)
target_compile_definitions(gprelm_commands PRIVATE GPRELM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gprelm_commands
  PUBLIC gprelm gprelm_atomic_file gprelm_tables PRIVATE CLI11::CLI11)

add_executable(gprelm_cli main.cpp)
target_link_libraries(gprelm_cli PRIVATE gprelm_commands)
set_target_properties(gprelm_cli PROPERTIES OUTPUT_NAME gprelm)
install(TARGETS gprelm_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
