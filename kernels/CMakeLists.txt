add_library(gprelm_cpu OBJECT
  cpu/backend.cpp cpu/blas.cpp cpu/dense.cpp cpu/features.cpp cpu/machine.cpp
  cpu/panels.cpp cpu/tables.cpp)
# So that a table's summary has the same bits whichever loop its layout takes.
set_source_files_properties(cpu/tables.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(gprelm_cpu PUBLIC gprelm_common hwy::hwy)
if(NOT GPRELM_BLAS_LIBRARIES)
  target_compile_definitions(gprelm_cpu PRIVATE GPRELM_OPENBLAS)
endif()

if(gprelm_has_cuda)
  # Host code, which the test double shares as it is.
  add_library(gprelm_cuda_host OBJECT
    cuda/backend.cpp cuda/dense.cpp cuda/runtime.cpp cuda/staging.cpp)
  target_link_libraries(gprelm_cuda_host PUBLIC gprelm_common)
  # The module may depend on no library but CUDA's.
  target_compile_definitions(gprelm_cuda_host PUBLIC FMT_HEADER_ONLY)
  target_include_directories(gprelm_cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

  add_library(gprelm_cuda MODULE cuda/elementwise.cu cuda/features.cu cuda/tables.cu)
  target_include_directories(gprelm_cuda PRIVATE cuda/launch)
  target_link_libraries(gprelm_cuda PRIVATE gprelm_cuda_host CUDA::cublas CUDA::cusolver)
  target_link_options(gprelm_cuda PRIVATE
    LINKER:--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/cuda_exports.map)
  set_target_properties(gprelm_cuda PROPERTIES
    INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS gprelm_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
