# Highway includes a source once for each instruction set, and some sources have flags of their own.
set(CMAKE_UNITY_BUILD OFF)

add_library(gprelm_cpu OBJECT
  cpu/backend.cpp cpu/blas.cpp cpu/dense.cpp cpu/features.cpp cpu/machine.cpp cpu/outputs.cpp
  cpu/panel_cholesky.cpp cpu/panels.cpp cpu/rounding.cpp cpu/scratch.cpp cpu/steps.cpp
  cpu/tables.cpp cpu/whole_syrk.cpp)
# So that a table's summary has the same bits whichever loop its layout takes, and float32 features
# those of a GPU's.
set_source_files_properties(cpu/rounding.cpp cpu/tables.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # The targets after plain AVX-512 have the lower bits; see cpu/vector_units.hpp.
  target_compile_definitions(gprelm_cpu PUBLIC "HWY_DISABLED_TARGETS=(HWY_AVX3-1)")
else()
  # These keep vectors in arrays, which needs a width that is known when compiling.
  set_source_files_properties(cpu/rounding.cpp cpu/whole_syrk.cpp PROPERTIES COMPILE_DEFINITIONS
    "HWY_DISABLED_TARGETS=(HWY_SVE+HWY_SVE2+HWY_SVE_256+HWY_SVE2_128+HWY_RVV)")
endif()
target_link_libraries(gprelm_cpu PUBLIC gprelm_common hwy::hwy)
target_include_directories(gprelm_cpu SYSTEM PRIVATE ${GPRELM_CBLAS_INCLUDE} ${GPRELM_LAPACK_INCLUDE})

# What links gprelm_cpu also links gprelm_resources, and one of these two; see cpu/blas_library.hpp.
add_library(gprelm_other_blas OBJECT cpu/other_blas.cpp)
target_link_libraries(gprelm_other_blas PUBLIC gprelm_common ${GPRELM_BLAS_LIBRARIES})
if(GPRELM_BLAS_LIBRARIES)
  add_library(gprelm_blas ALIAS gprelm_other_blas)
else()
  add_library(gprelm_blas OBJECT cpu/private_openblas.cpp)
  target_include_directories(gprelm_blas SYSTEM PRIVATE ${GPRELM_CBLAS_INCLUDE})
  target_compile_definitions(gprelm_blas PRIVATE
    GPRELM_OPENBLAS_BUFFER_BYTES=${gprelm_openblas_buffer_bytes})
  target_link_libraries(gprelm_blas PUBLIC gprelm_common ${GPRELM_OPENBLAS_STATIC})
  target_link_options(gprelm_blas INTERFACE
    LINKER:--wrap=getenv,--wrap=blas_thread_init,--wrap=blas_memory_alloc,--wrap=blas_memory_free
    LINKER:--wrap=gotoblas_dynamic_quit,--wrap=dgemv_thread_n,--wrap=dgemv_thread_t)
endif()

if(GPRELM_SANITIZER)
  # The vector kernels are many times slower unless their tiles stay in registers. They keep the
  # checks of heap memory and of arithmetic.
  set_property(SOURCE cpu/features.cpp cpu/panel_cholesky.cpp cpu/panels.cpp cpu/rounding.cpp
    cpu/steps.cpp cpu/tables.cpp cpu/whole_syrk.cpp APPEND PROPERTY COMPILE_OPTIONS -O2 -U_GLIBCXX_ASSERTIONS
    -fno-sanitize-address-use-after-scope -fno-sanitize=pointer-overflow,object-size)
  # To ThreadSanitizer these matrix products are then as opaque as BLAS's.
  set_property(SOURCE cpu/panels.cpp cpu/whole_syrk.cpp
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
endif()

if(gprelm_has_cuda)
  add_subdirectory(cuda)
endif()
