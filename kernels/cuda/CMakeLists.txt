# Host code, which the test double shares as it is.
add_library(gprelm_cuda_host OBJECT
  backend.cpp cards.cpp context.cpp crew.cpp dense.cpp driver.cpp libraries.cpp pool.cpp
  runtime.cpp staging.cpp whole_gram.cpp)
target_link_libraries(gprelm_cuda_host PUBLIC gprelm_common ${CMAKE_DL_LIBS})
target_include_directories(gprelm_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

add_library(gprelm_cuda MODULE correlation.cu elementwise.cu features.cu outputs.cu
  rounding.cu steps.cu tables.cu triangle.cu whole_sums.cu launch/platform.cu)
# Its float32 arithmetic must round where the CPU's does, so only explicit fmaf calls may fuse.
set_source_files_properties(rounding.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
# So that the profilers and compute-sanitizer can name a line. It does not change the code.
target_compile_options(gprelm_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
target_include_directories(gprelm_cuda PRIVATE launch)
target_link_libraries(gprelm_cuda PRIVATE gprelm_cuda_host CUDA::cublas CUDA::cusolver)
target_link_options(gprelm_cuda PRIVATE
  LINKER:--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/cuda_exports.map)
# clang-tidy cannot read nvcc's commands, and takes the test double's for the same sources.
set_target_properties(gprelm_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
if(SKBUILD)
  # From site-packages/gprelm/lib to where pip puts the `cuda` extra.
  set_target_properties(gprelm_cuda PROPERTIES INSTALL_RPATH $ORIGIN/../../nvidia/cu13/lib)
endif()
# Otherwise it also looks in the Toolkit that built it, which these builds leave behind.
cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${CMAKE_CUDA_COMPILER} toolkit_was_fetched)
if(SKBUILD AND (GPRELM_MANYLINUX OR toolkit_was_fetched))
  set_target_properties(gprelm_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
endif()
install(TARGETS gprelm_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
