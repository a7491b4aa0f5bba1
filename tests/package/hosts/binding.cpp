// Prints how many processors its thread may use before a fit, within it and after it, and then the
// fit's warnings.

#include <sched.h>

#include <cstdio>

#include "table.hpp"

namespace {

int processors() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return CPU_COUNT(&set);
}

}  // namespace

int main() {
  const int before = processors();
  int within = 0;
  const auto look = [&](const gprelm::Progress& /*now*/) {
    within = processors();
    return true;
  };
  const gprelm::Model model =
      gprelm::fit(HostTable(500).rows, {.layer = gprelm::Layer::random, .progress = look});
  std::printf("%d %d %d\n", before, within, processors());
  for (const std::string& warning : model.info().warnings) std::puts(warning.c_str());
}
