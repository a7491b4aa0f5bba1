# What happens when a library is missing: it is fetched if GPRELM_FETCH allows, and otherwise the
# build stops with the name of its Debian package.

if(NOT GPRELM_FETCH MATCHES "^(none|missing|all)$")
  message(FATAL_ERROR "GPRELM_FETCH is ${GPRELM_FETCH}; use none, missing or all")
endif()

function(gprelm_require found package)
  if(NOT found)
    message(FATAL_ERROR "gprelm needs the package ${package}; docs/install.md tells how to get it, "
      "with or without root")
  endif()
endfunction()

# Puts conda-forge's packages ARGN in a folder of the build tree, and names it in `fetched`.
function(gprelm_fetch name)
  set(folder ${PROJECT_BINARY_DIR}/fetched/${name})
  set(fetched ${folder} PARENT_SCOPE)
  string(MAKE_C_IDENTIFIER "${ARGN}" stamp)
  if(EXISTS ${folder}/${stamp})
    return()
  endif()
  message(STATUS "gprelm: fetching ${ARGN} from conda-forge")
  find_program(Python_EXECUTABLE python3 REQUIRED)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/fetch.py ${folder} ${ARGN}
    RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "gprelm cannot fetch ${ARGN}, which takes Python's py-rattler and access to "
      "conda-forge. To build offline, first install the packages in docs/install.md.")
  endif()
  file(TOUCH ${folder}/${stamp})
endfunction()

# Finds the CMake package `name`, of version `oldest` or later. `pinned` is what to fetch.
macro(gprelm_find name oldest debian pinned)
  if(NOT GPRELM_FETCH STREQUAL all)
    find_package(${name} ${oldest} QUIET)
  endif()
  if(NOT ${name}_FOUND AND NOT GPRELM_FETCH STREQUAL none)
    gprelm_fetch(${name} ${pinned})
    set(${name}_ROOT ${fetched})
    unset(${name}_DIR CACHE)
    unset(${name}_INCLUDE_DIR CACHE)
    unset(${name}_LIBRARY_RELEASE CACHE)
    find_package(${name} ${oldest} QUIET)
  endif()
  gprelm_require("${${name}_FOUND}" "${debian} (${oldest} or later)")
endmacro()
