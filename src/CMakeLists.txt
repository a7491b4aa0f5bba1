add_library(gprelm_atomic_file OBJECT io/atomic_file.cpp)
target_link_libraries(gprelm_atomic_file PUBLIC gprelm_common)

add_library(gprelm_fmt OBJECT fmt.cpp)
target_link_libraries(gprelm_fmt PUBLIC gprelm_common)

# The tests link it too, to reach the back ends directly.
add_library(gprelm_loader OBJECT backend/module.cpp)
target_link_libraries(gprelm_loader PUBLIC gprelm_common ${CMAKE_DL_LIBS})

add_library(gprelm SHARED
  checks.cpp device_choice.cpp encoding.cpp job.cpp network.cpp pass.cpp
  c/boundary.cpp c/model.cpp c/options.cpp c/predict.cpp
  fit/autoencoders.cpp fit/calibrate.cpp fit/draft.cpp fit/fit.cpp fit/importance.cpp
  fit/kept_rows.cpp fit/kernel_fit.cpp fit/likeness.cpp fit/new_rows.cpp fit/precision.cpp
  fit/random_layer.cpp fit/sample.cpp fit/settings.cpp fit/solve.cpp fit/survey.cpp fit/update.cpp
  grow/candidates.cpp grow/first_nodes.cpp grow/geometry.cpp grow/grow.cpp grow/hold_out.cpp
  grow/select.cpp
  model/calibration.cpp model/data.cpp model/destination.cpp model/file.cpp model/matrices.cpp
  model/one_row.cpp model/parts.cpp model/predict.cpp model/predictor.cpp model/rank.cpp
  model/request.cpp model/score.cpp model/tensor_file.cpp
  posterior/dual.cpp posterior/evaluate.cpp posterior/kernel_basis.cpp posterior/kernel_system.cpp
  posterior/noise.cpp posterior/posterior.cpp posterior/primal.cpp posterior/residuals.cpp
  posterior/root.cpp posterior/rounded_gram.cpp posterior/rounder.cpp posterior/rounding.cpp
  team/team.cpp timing/floor.cpp validate/fold.cpp validate/validate.cpp)
add_library(gprelm::gprelm ALIAS gprelm)
target_include_directories(gprelm PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A project in C alone that embeds this one knows no C++ features.
target_compile_features(gprelm INTERFACE $<$<NOT:$<CXX_COMPILER_ID:>>:cxx_std_20>)
target_link_libraries(gprelm PRIVATE
  gprelm_cpu gprelm_loader gprelm_atomic_file gprelm_fmt nlohmann_json::nlohmann_json ${gprelm_blas})
if(NOT GPRELM_BLAS_LIBRARIES)
  target_sources(gprelm PRIVATE ${PROJECT_SOURCE_DIR}/kernels/cpu/openblas_kernel.cpp)
  target_link_options(gprelm PRIVATE LINKER:--wrap=getenv)
endif()
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
configure_file(${PROJECT_SOURCE_DIR}/cmake/exports.map.in ${exports} @ONLY)
target_link_options(gprelm PRIVATE LINKER:--version-script=${exports})
if(NOT GPRELM_FUZZ)  # clang leaves a sanitizer's run time to the program.
  target_link_options(gprelm PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(gprelm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH "" LINK_DEPENDS ${exports})
install(TARGETS gprelm EXPORT gprelm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gprelm TYPE INCLUDE)

if(GPRELM_CLI OR GPRELM_TESTS)
  add_subdirectory(cli)
  target_link_libraries(gprelm_cli PRIVATE gprelm_fmt)
  # Otherwise CMake leaves an empty entry in the run path, which means the current folder.
  if(bin_to_lib STREQUAL "../lib")
    set_target_properties(gprelm_cli PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
  if(GPRELM_MPI)
    add_subdirectory(mpi)
  endif()
endif()
