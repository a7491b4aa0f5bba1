// What this machine offers.

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "backend/cpu.hpp"
#include "cpu/blas.hpp"
#include "cpu/features.hpp"
#include "cpu/whole_syrk.hpp"

namespace gprelm::detail::cpu {

int default_threads() {
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(count, 1, most_threads);
}

Index free_memory() {
  Index bytes = std::numeric_limits<Index>::max();
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (Index kibibytes = 0; word == "MemAvailable:" && meminfo >> kibibytes) {
      bytes = kibibytes * 1024;
      break;
    }
  }
  if (Index limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    bytes = std::min(bytes, limit);
  }
  return bytes;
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
