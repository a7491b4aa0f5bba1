# The Python package. The install component `python` is the whole of the wheel, and no other
# installation takes it.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
set(python_parts Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(Python 3.10 QUIET COMPONENTS ${python_parts})
if(NOT Python_FOUND AND NOT GPRELM_FETCH STREQUAL none)
  # Linux distributions package Python's headers apart. Any of the same minor version will do.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print('%d.%d' % sys.version_info[:2])"
    OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  gprelm_fetch(python python=${version})
  set(Python_INCLUDE_DIR ${fetched}/include/python${version})
  find_package(Python 3.10 QUIET COMPONENTS ${python_parts})
endif()
gprelm_require("${Python_FOUND}" python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(gprelm_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN gprelm
  core.cpp interpreter.cpp options.cpp tables.cpp)
target_link_libraries(gprelm_python PRIVATE gprelm gprelm_tables)
set_target_properties(gprelm_python PROPERTIES
  OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/lib" BUILD_WITH_INSTALL_RPATH ON)

# The extension's types are checked in, so that mypy needs no build. Building this target rewrites
# them, and a test fails if they are out of date.
set(stubgen ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=$<TARGET_FILE_DIR:gprelm>
  ${Python_EXECUTABLE} -m nanobind.stubgen --quiet -i $<TARGET_FILE_DIR:gprelm_python> -m _core -o)
set(stub ${CMAKE_CURRENT_SOURCE_DIR}/gprelm/_core.pyi)
add_custom_target(python_stub COMMAND ${stubgen} ${stub} DEPENDS gprelm_python)
if(GPRELM_TESTS)
  add_test(NAME python.stub COMMAND sh -c [["$@" _core.pyi && diff "$0" _core.pyi]] ${stub} ${stubgen})
endif()

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY gprelm DESTINATION . ${in_wheel} PATTERN __pycache__ EXCLUDE)
install(TARGETS gprelm_python LIBRARY DESTINATION gprelm ${in_wheel})
install(TARGETS gprelm LIBRARY DESTINATION gprelm/lib ${in_wheel} NAMELINK_SKIP)
if(TARGET gprelm_cuda)
  install(TARGETS gprelm_cuda LIBRARY DESTINATION gprelm/lib ${in_wheel})
endif()
if(TARGET gprelm_cli)
  install(TARGETS gprelm_cli RUNTIME DESTINATION gprelm/bin ${in_wheel})
  install(FILES _gprelm_command.py _gprelm_parquet.py DESTINATION . ${in_wheel})
endif()
install(CODE [[
  set(built "$<TARGET_FILE:gprelm>")
  set(soname "$<TARGET_SONAME_FILE_NAME:gprelm>")
]] CODE "set(manylinux ${GPRELM_MANYLINUX})" SCRIPT bundle.cmake ${in_wheel})
