// OpenBLAS takes its kernel from the environment alone, and that belongs to the host program. So
// the linker sends the private copy's calls of getenv here, where the variable gets a default.

#include "cpu/openblas_kernel.hpp"

#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" const char* __real_getenv(const char* name);

extern "C" const char* __wrap_getenv(const char* name) {
  const char* value = __real_getenv(name);
  if (value != nullptr || std::strcmp(name, "OPENBLAS_CORETYPE") != 0) return value;
  return gprelm::detail::cpu::openblas_kernel();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
