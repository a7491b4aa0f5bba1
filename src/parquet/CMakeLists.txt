# gprelm-parquet, which decodes Parquet files for the command line.

if(GPRELM_FETCH_ARROW)
  gprelm_fetch(arrow libparquet=25.0.0)
  set(Arrow_ROOT ${fetched})
  set(Parquet_ROOT ${fetched})
endif()
# Asked for a version, Arrow's packages would accept only that major one.
find_package(Parquet QUIET)
if(GPRELM_FETCH_ARROW)
  gprelm_require("${Parquet_FOUND}" libparquet)
elseif(NOT Parquet_FOUND OR Parquet_VERSION VERSION_LESS 21)
  message(STATUS "gprelm-parquet is left out, because Arrow 21 or later was not found")
  return()
endif()

add_executable(gprelm_parquet main.cpp)
target_link_libraries(gprelm_parquet PRIVATE
  gprelm_common Parquet::parquet_shared Arrow::arrow_shared nlohmann_json::nlohmann_json)
set_target_properties(gprelm_parquet PROPERTIES OUTPUT_NAME gprelm-parquet)
# conda's Arrow needs the C++ run time that lies beside it.
target_link_directories(gprelm_parquet PRIVATE $<TARGET_FILE_DIR:Arrow::arrow_shared>)
# Fetched libraries lie in the build tree, which an installation must not need.
if(NOT GPRELM_FETCH_ARROW)
  set_target_properties(gprelm_parquet PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS gprelm_parquet RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()
