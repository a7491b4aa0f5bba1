add_library(gprelm_atomic_file OBJECT io/atomic_file.cpp)
target_link_libraries(gprelm_atomic_file PUBLIC gprelm_common)

# The tests link it too, to reach the back ends directly.
add_library(gprelm_loader OBJECT backend/module.cpp)
target_link_libraries(gprelm_loader PUBLIC gprelm_common ${CMAKE_DL_LIBS})

add_library(gprelm SHARED
  checks.cpp encoding.cpp job.cpp pass.cpp
  fit/calibrate.cpp fit/fit.cpp fit/importance.cpp fit/random_layer.cpp fit/sample.cpp
  fit/settings.cpp fit/solve.cpp fit/survey.cpp
  grow/candidates.cpp grow/first_nodes.cpp grow/geometry.cpp grow/grow.cpp grow/hold_out.cpp
  grow/select.cpp
  model/calibration.cpp model/file.cpp model/predict.cpp model/score.cpp model/tensor_file.cpp
  posterior/dual.cpp posterior/evaluate.cpp posterior/noise.cpp posterior/posterior.cpp
  posterior/primal.cpp posterior/residuals.cpp)
add_library(gprelm::gprelm ALIAS gprelm)
target_include_directories(gprelm PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(gprelm PUBLIC cxx_std_20)
target_link_libraries(gprelm PRIVATE
  gprelm_cpu gprelm_loader gprelm_atomic_file nlohmann_json::nlohmann_json ${gprelm_blas})
target_link_options(gprelm PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL)
set_target_properties(gprelm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 INSTALL_RPATH "")
install(TARGETS gprelm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gprelm TYPE INCLUDE)

add_subdirectory(cli)
