# From files to rows, for the command line and Python. It is no part of libgprelm, and needs only
# that library's headers.

add_library(gprelm_tables STATIC
  messages.cpp
  columns/categories.cpp columns/columns.cpp columns/load.cpp columns/model_source.cpp
  columns/row_store.cpp columns/stored_rows.cpp columns/value_spool.cpp
  read/arff.cpp read/arff_line.cpp read/asides.cpp read/child_process.cpp read/containers.cpp
  read/dates.cpp read/delimited.cpp read/input.cpp read/layout.cpp read/libsvm.cpp read/lines.cpp
  read/npy.cpp read/npy_array.cpp read/parquet.cpp read/quick_rows.cpp read/reading.cpp
  read/records.cpp read/row_labels.cpp read/row_reader.cpp read/sample.cpp read/skipped_lines.cpp
  read/spelling.cpp read/spool.cpp read/table.cpp read/text_rules.cpp)
target_link_libraries(gprelm_tables
  PUBLIC gprelm_common PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
# A conda environment may hold GNU libiconv, whose header renames these functions. This undoes that,
# so that text is always converted by the C library.
target_compile_definitions(gprelm_tables PRIVATE
  libiconv=iconv libiconv_open=iconv_open libiconv_close=iconv_close)
