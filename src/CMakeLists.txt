add_library(gprelm_atomic_file OBJECT base/atomic_file.cpp)
target_link_libraries(gprelm_atomic_file PUBLIC gprelm_common)

add_library(gprelm_resources OBJECT base/processor_loan.cpp base/resources.cpp)
target_link_libraries(gprelm_resources PUBLIC gprelm_common ${CMAKE_DL_LIBS})

# The tests link it too, to reach the back ends directly.
add_library(gprelm_loader OBJECT backend/module.cpp)
target_link_libraries(gprelm_loader PUBLIC gprelm_common ${CMAKE_DL_LIBS})

add_library(gprelm SHARED)
# Each folder uses only those before it.
foreach(folder backend data features posterior layers model fit c)
  add_subdirectory(${folder})
endforeach()
add_library(gprelm::gprelm ALIAS gprelm)
target_include_directories(gprelm PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A project in C alone that embeds this one knows no C++ features.
target_compile_features(gprelm INTERFACE $<$<NOT:$<CXX_COMPILER_ID:>>:cxx_std_20>)
target_link_libraries(gprelm PRIVATE
  gprelm_cpu gprelm_blas gprelm_resources gprelm_loader gprelm_atomic_file nlohmann_json::nlohmann_json)
# The tests and the benchmarks take Highway's own instead, which can hide a vector unit.
target_sources(gprelm PRIVATE ${PROJECT_SOURCE_DIR}/kernels/cpu/vector_units.cpp)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${exports} @ONLY)
target_link_options(gprelm PRIVATE LINKER:--version-script=${exports})
if(NOT GPRELM_FUZZ)  # clang leaves a sanitizer's run time to the program.
  target_link_options(gprelm PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(gprelm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH "" LINK_DEPENDS ${exports})
if(SKBUILD)
  # For the libraries that a wheel holds beside it.
  set_target_properties(gprelm PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
# The same library for programs that use only the C header, and so may be in any standard of C++.
add_library(gprelm_c INTERFACE)
add_library(gprelm::c ALIAS gprelm_c)
set_target_properties(gprelm_c PROPERTIES EXPORT_NAME c)
target_include_directories(gprelm_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gprelm_c INTERFACE $<LINK_ONLY:gprelm::gprelm>)
install(TARGETS gprelm gprelm_c EXPORT gprelm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gprelm TYPE INCLUDE)

if(GPRELM_CLI OR GPRELM_PYTHON OR GPRELM_TESTS OR GPRELM_BENCHMARKS)
  gprelm_find(ZLIB 1.2 zlib1g-dev zlib=1.3.2)
  add_subdirectory(tables)
endif()
if(GPRELM_CLI OR GPRELM_TESTS)
  add_subdirectory(cli)
  # Otherwise CMake leaves an empty entry in the run path, which means the current folder.
  if(bin_to_lib STREQUAL "../lib")
    set_target_properties(gprelm_cli PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
  if(GPRELM_PARQUET)
    add_subdirectory(parquet)
  endif()
  if(GPRELM_MPI)
    add_subdirectory(mpi)
  endif()
endif()
