# The CUDA test double; see device.hpp. It is never installed. A folder here holds a copy of the
# library and a module built for the double, and LD_LIBRARY_PATH makes the tests load that pair.

find_package(boost_context QUIET)
gprelm_require("${boost_context_FOUND}" libboost-context-dev)
find_path(GPRELM_OPENBLAS_INCLUDE f77blas.h PATH_SUFFIXES openblas-pthread openblas REQUIRED)
set(double_folder ${PROJECT_BINARY_DIR}/tests/double)

# It takes the driver's name, which the library looks for before it loads a module.
add_library(cuda_double SHARED
  counts.cpp gpus.cpp int8.cpp libraries.cpp memory.cpp streams.cpp threads.cpp)
target_include_directories(cuda_double SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${GPRELM_OPENBLAS_INCLUDE})
target_link_libraries(cuda_double PRIVATE gprelm_common Boost::context ${GPRELM_OPENBLAS_SHARED})
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${double_folder})

add_library(double_flags INTERFACE)
target_include_directories(double_flags INTERFACE .)
target_include_directories(double_flags SYSTEM INTERFACE
  ${CUDAToolkit_INCLUDE_DIRS} "$<JOIN:${CUDAToolkit_INCLUDE_DIRS},/cccl;>/cccl")
target_compile_definitions(double_flags INTERFACE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_link_libraries(double_flags INTERFACE gprelm_common cuda_double)

set(cuda_folder ${PROJECT_SOURCE_DIR}/kernels/cuda)
file(GLOB kernels CONFIGURE_DEPENDS ${cuda_folder}/*.cu)
# Without the instruction, each of the kernels' fmaf is a call into libm.
include(CheckCXXSourceRuns)
check_cxx_source_runs([[int main() { return __builtin_cpu_supports("fma") ? 0 : 1; }]] GPRELM_HOST_HAS_FMA)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX
  COMPILE_OPTIONS "-xc++;-ffp-contract=off;$<$<BOOL:${GPRELM_HOST_HAS_FMA}>:-mfma>")

# A module takes from this archive whatever its own sources leave undefined.
add_library(double_backend STATIC ${kernels} platform.cpp $<TARGET_OBJECTS:gprelm_cuda_host>)
set_target_properties(double_backend PROPERTIES UNITY_BUILD OFF)
target_link_libraries(double_backend PUBLIC double_flags ${CMAKE_DL_LIBS})

function(add_double_module name source)
  set(folder ${PROJECT_BINARY_DIR}/tests/${name})
  add_library(${name}_module MODULE ${source})
  target_link_libraries(${name}_module PRIVATE double_backend)
  target_link_options(${name}_module PRIVATE LINKER:--undefined=gprelm_cuda_module LINKER:--no-undefined)
  set_target_properties(${name}_module PROPERTIES
    OUTPUT_NAME gprelm_cuda LIBRARY_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF
    UNITY_BUILD OFF)
  add_custom_target(${name}_library ALL
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:gprelm>
            ${folder}/$<TARGET_SONAME_FILE_NAME:gprelm>)
  add_dependencies(${name}_library ${name}_module)
endfunction()

# ARGN are further settings of the environment.
function(add_double_test name folder filter)
  add_test(NAME double.${name} COMMAND gprelm_tests --gtest_filter=${filter})
  set_tests_properties(double.${name} PROPERTIES ENVIRONMENT
    "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/${folder}:${double_folder};GPRELM_REQUIRE_DOUBLE=1;GPRELM_REQUIRE_GPU=0;OPENBLAS_NUM_THREADS=1;${ARGN}"
    FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests")
endfunction()

add_double_module(double ${cuda_folder}/features.cu)
foreach(suite Accuracy Agreement Centres Choice ColdStart DeviceOutputs DeviceSurvey Errors Fast Faults
    Inputs Journeys Lean LeanFits Logistic Matrices Methods MixedLayer NodeGroups Operations
    OptimiserOutputs Posterior Queueing RefusedGrams Rounding SeveralGpus SmallDesignAgreement
    SmallDesigns TableUploads TargetNoise Updates Validating WholeGrams
    CommonRowsBeyondTheSample Contributions FirstGaps Rehearsals Sampling Sketches Sources Streams Transforms)
  add_double_test(${suite} double "${suite}.*cuda")
endforeach()
set(streamed "Operations.*cuda:Inputs.Layout*cuda:Inputs.Chunks*cuda:Queueing.*cuda")
add_double_test(eager_compute double ${streamed} GPRELM_DOUBLE_EAGER=0)
add_double_test(eager_copies double ${streamed} GPRELM_DOUBLE_EAGER=1)
add_double_test(reversed_threads double
  "${streamed}:Rounding.*cuda:DeviceOutputs.*cuda:RefusedGrams.OurOwn*cuda" GPRELM_DOUBLE_REVERSE=1)
foreach(variant syrk gemm batched)
  add_double_test(gram_${variant} double "Operations.Syrk/cuda" GPRELM_CUDA_GRAM=${variant})
endforeach()
foreach(way single kernel)
  add_double_test(int8_${way} double "WholeGrams.Ragged*cuda" GPRELM_CUDA_INT8=${way})
endforeach()
add_double_test(pool_off double "Operations.*cuda:Rounding.*cuda" GPRELM_CUDA_POOL=off)

# Builds the module with `right` changed to `wrong` in one file. The test passes only if `victim`,
# which passes on the real sources, then fails with `verdict`.
function(plant_fault name file right wrong victim verdict)
  file(READ ${cuda_folder}/${file} text)
  string(REPLACE "${right}" "${wrong}" faulty "${text}")
  if(faulty STREQUAL text)
    message(FATAL_ERROR "cannot plant ${name}: ${file} no longer holds '${right}'")
  endif()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "@faulty@" @ONLY)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-O0")
  add_double_module(${name} ${source})
  add_double_test(catches_${name} ${name} ${victim} ${ARGN})
  set_tests_properties(double.catches_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${verdict}" FAIL_REGULAR_EXPRESSION "test double is required")
endfunction()

set(failed "FAILED  ] 1 test")
plant_fault(missing_barrier tables.cu "__syncthreads()" "" "Operations.ScanSummarises*/cuda" ${failed})
plant_fault(missing_wait staging.cpp "cudaStreamWaitEvent(compute_, slot.arrived.get(), 0)"
  cudaSuccess "Operations.Encodes*/cuda" ${failed})
plant_fault(wrong_leading_dimension dense.cpp "b.data, leading(b), &keep" "b.data, b.rows, &keep"
  "Operations.Gemm/cuda" ${failed})
