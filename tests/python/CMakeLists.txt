# The tests import the wheel's own files, installed from this build tree.

find_package(Python REQUIRED COMPONENTS Interpreter)
set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
add_test(NAME python.clean COMMAND ${CMAKE_COMMAND} -E rm -rf ${site})
add_test(NAME python.install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component python --prefix ${site})
set_tests_properties(python.clean python.install PROPERTIES FIXTURES_SETUP python)
set_tests_properties(python.install PROPERTIES DEPENDS python.clean)

# add_python_test(NAME ARGUMENTS pytest's... [ENVIRONMENT settings...])
function(add_python_test name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "ARGUMENTS;ENVIRONMENT")
  add_test(NAME python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${Python_EXECUTABLE} -m pytest -q -ra -p no:cacheprovider ${given_ARGUMENTS})
  set(environment PYTHONPATH=${site} GPRELM_COMMAND=$<TARGET_FILE:gprelm_cli>
    GPRELM_HAS_CUDA=$<TARGET_EXISTS:gprelm_cuda> ${given_ENVIRONMENT})
  set_tests_properties(python.${name} PROPERTIES
    FIXTURES_REQUIRED python ENVIRONMENT "${environment}")
endfunction()

add_python_test(package ARGUMENTS
  --ignore test_array_libraries.py --ignore test_gpu.py --ignore test_scikit_learn.py
  --ignore test_wheel.py)
# It compiles the library again, with the newest dependencies, so it starts first,
# and keeps its tree for the next run.
set(wheel_options "-DGPRELM_FETCH=all -DGPRELM_CUDA=${GPRELM_CUDA}")
if(gprelm_has_cuda)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
  string(APPEND wheel_options " -DCMAKE_CUDA_ARCHITECTURES=${architecture}")
endif()
add_python_test(wheel ARGUMENTS test_wheel.py ENVIRONMENT "CMAKE_ARGS=${wheel_options}"
  SKBUILD_BUILD_DIR=${CMAKE_CURRENT_BINARY_DIR}/wheel)
set_tests_properties(python.wheel PROPERTIES COST 1000 TIMEOUT 3000)
add_python_test(array_libraries ARGUMENTS test_array_libraries.py)
set_tests_properties(python.array_libraries PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
add_python_test(scikit_learn ARGUMENTS test_scikit_learn.py ENVIRONMENT SCIPY_ARRAY_API=1)
if(gprelm_has_cuda)
  # The copy of the library that is loaded first is the one used, with the module beside it.
  set(double ${PROJECT_BINARY_DIR}/tests/double)
  set(on_double OPENBLAS_NUM_THREADS=1
    LD_LIBRARY_PATH=${double} LD_PRELOAD=${double}/$<TARGET_SONAME_FILE_NAME:gprelm>)
  add_python_test(double ARGUMENTS test_gpu.py ENVIRONMENT ${on_double})
  add_python_test(imitations ARGUMENTS -p imitations test_array_libraries.py
    ENVIRONMENT ${on_double})
  # A stand-in that is not found would skip every case.
  set_tests_properties(python.imitations PROPERTIES FAIL_REGULAR_EXPRESSION "is not installed|sees")
endif()
