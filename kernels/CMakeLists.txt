add_library(gprelm_cpu OBJECT
  cpu/backend.cpp cpu/blas.cpp cpu/dense.cpp cpu/features.cpp cpu/machine.cpp cpu/outputs.cpp
  cpu/panels.cpp cpu/rounding.cpp cpu/tables.cpp)
# So that a table's summary has the same bits whichever loop its layout takes.
set_source_files_properties(cpu/tables.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(gprelm_cpu PUBLIC gprelm_common hwy::hwy)
if(NOT GPRELM_BLAS_LIBRARIES)
  target_compile_definitions(gprelm_cpu PRIVATE GPRELM_OPENBLAS)
endif()

if(gprelm_has_cuda)
  add_subdirectory(cuda)
endif()
