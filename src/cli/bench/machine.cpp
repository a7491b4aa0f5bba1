#include <fmt/format.h>
#include <sys/utsname.h>

#include <fstream>
#include <string>

#include "cli/bench/results.hpp"

namespace gprelm::cli {
namespace {

/// Without the machine's own name, since a report is meant to be shared.
std::string system_name() {
  utsname system{};
  if (uname(&system) != 0) return "unknown";
  return fmt::format("{} {} {}", &system.sysname[0], &system.release[0], &system.machine[0]);
}

std::string processor_name() {
  std::ifstream facts("/proc/cpuinfo");
  for (std::string fact; std::getline(facts, fact);) {
    const std::size_t colon = fact.find(": ");
    if (fact.starts_with("model name") && colon != std::string::npos) return fact.substr(colon + 2);
  }
  return "unknown";
}

}  // namespace

Machine this_machine() {
  return {GPRELM_VERSION_STRING, system_name(), processor_name(), devices()};
}

}  // namespace gprelm::cli
