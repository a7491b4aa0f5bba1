// What this machine offers.

#include <fmt/format.h>

#include <algorithm>

#include "backend/cpu.hpp"
#include "base/resources.hpp"
#include "cpu/blas_library.hpp"
#include "cpu/features.hpp"
#include "cpu/whole_syrk.hpp"

namespace gprelm::detail::cpu {

int default_threads() { return std::min(usable_processors(), most_threads); }

Index free_memory() {
  static const Cgroups& groups = *new Cgroups;  // Another thread may ask as the process ends.
  return std::min({available_memory(), groups.free_memory(), free_address_space()});
}

Device describe() {
  return {
      .name = "cpu",
      .available = true,
      .description = fmt::format("{} threads, {} vectors{}, {}", default_threads(), vector_target(),
                                 has_vnni() ? " with VNNI" : "", blas::describe()),
      .memory = free_memory()};
}

}  // namespace gprelm::detail::cpu
