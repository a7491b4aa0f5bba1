# The library and the CUDA module share C++ types, so they must come from the same sources.

file(GLOB_RECURSE shared_sources CONFIGURE_DEPENDS include/* src/backend/* kernels/cuda/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shared_sources})
set(build_id "${PROJECT_VERSION} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
foreach(source IN LISTS shared_sources)
  file(SHA256 ${source} digest)
  string(SHA256 build_id "${build_id}${digest}")
endforeach()
string(SUBSTRING ${build_id} 0 16 build_id)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/build_id.hpp CONTENT [[
#pragma once
namespace gprelm::detail {
inline constexpr const char* build_id = "@build_id@";
}
]])
