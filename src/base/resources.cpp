#include "base/resources.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "base/processor_loan.hpp"

namespace gprelm::detail {
namespace {

using Path = std::filesystem::path;

/// The number that starts a file. Nothing if there is no such file, or it says "max".
std::optional<Index> first_number(const Path& file) {
  if (Index number = 0; std::ifstream(file) >> number) return number;
  return std::nullopt;
}

/// The number that follows the word `key` in a file.
std::optional<Index> number_after(const Path& file, std::string_view key) {
  std::ifstream words(file);
  for (std::string word; words >> word;) {
    if (Index number = 0; word == key && words >> number) return number;
  }
  return std::nullopt;
}

bool lists(const std::string& with_commas, const std::string& name) {
  return (',' + with_commas + ',').find(',' + name + ',') != std::string::npos;
}

/// /proc/self/mountinfo writes a space or a backslash as \ and three octal digits.
std::string unescaped(std::string text) {
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
    text.replace(at, 4, 1, static_cast<char>(std::stoi(text.substr(at + 1, 3), nullptr, 8)));
  }
  return text;
}

/// This process's group for a controller of version 1, or for "" its group of version 2.
std::optional<Path> own_group(const Path& root, const std::string& controller) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

Index soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limits{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limits);
  return static_cast<Index>(std::min<rlim_t>(limits.rlim_cur, unlimited));
}

/// The files in which a version of cgroups keeps its account of memory.
struct MemoryFiles {
  const char* limit;
  const char* used;
  std::string_view whole_subtree;  ///< The prefix of the keys in memory.stat that count it.
};
// Past memory.high, a process is not killed but all but stopped.
constexpr std::array<MemoryFiles, 3> memory_files{
    {{"memory.max", "memory.current", ""},
     {"memory.high", "memory.current", ""},
     {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}};

}  // namespace

Cgroups::Cgroups(const Path& root) {
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID PARENT DEVICE TOP MOUNT_POINT ... - TYPE SOURCE OPTIONS
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string top;
    std::string mount_point;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> mount_point;
    const std::string options = line.substr(line.rfind(' ') + 1);
    const bool version_2 = line.find(" - cgroup2 ") == dash;

    for (const std::string controller : {"", "memory", "cpu"}) {
      if (version_2 ? !controller.empty() : !lists(options, controller)) continue;
      const std::optional<Path> group = own_group(root, controller);
      if (!group) continue;
      // A container mounts only its own part of the tree, from `top` down.
      const Path below = group->lexically_relative(unescaped(top));
      if (below.empty() || *below.begin() == "..") continue;
      folders_.push_back(root / Path(unescaped(mount_point)).relative_path());
      for (const Path& step : below) {
        if (step != ".") folders_.push_back(folders_.back() / step);
      }
    }
  }
}

Index Cgroups::free_memory() const {
  Index least = unlimited;
  for (const Path& folder : folders_) {
    for (const MemoryFiles& files : memory_files) {
      const std::optional<Index> limit = first_number(folder / files.limit);
      if (!limit || *limit > unlimited / 2) continue;  // Version 1 has a vast number for "max".
      Index used = first_number(folder / files.used).value_or(0);
      for (const char* cache : {"active_file", "inactive_file"}) {
        used -= number_after(folder / "memory.stat", std::string(files.whole_subtree) + cache)
                    .value_or(0);
      }
      least = std::min(least, *limit - std::clamp<Index>(used, 0, *limit));
    }
  }
  return least;
}

Index Cgroups::processors() const {
  Index least = unlimited;
  for (const Path& folder : folders_) {
    // Microseconds of processor time in each period. No limit is "max" or -1.
    Index quota = first_number(folder / "cpu.cfs_quota_us").value_or(0);
    Index period = first_number(folder / "cpu.cfs_period_us").value_or(0);
    std::ifstream(folder / "cpu.max") >> quota >> period;
    if (quota > 0 && period > 0) least = std::min(least, (quota + period - 1) / period);
  }
  return least;
}

Index available_memory() {
  const std::optional<Index> kibibytes = number_after("/proc/meminfo", "MemAvailable:");
  return kibibytes ? 1024 * *kibibytes : unlimited;
}

Index free_address_space() {
  const auto left = [](Index limit, std::string_view used) {
    if (limit == unlimited) return limit;
    return std::max<Index>(0, limit - 1024 * number_after("/proc/self/status", used).value_or(0));
  };
  return std::min(left(soft_limit(RLIMIT_AS), "VmSize:"), left(soft_limit(RLIMIT_DATA), "VmData:"));
}

namespace {

ProcessorSet allowed_set() {
  ProcessorSet sets{};
  if (sched_getaffinity(0, sizeof sets, sets.data()) != 0) CPU_SET_S(0, sizeof sets, sets.data());
  return sets;
}

}  // namespace

std::vector<int> allowed_processors() {
  const ProcessorSet sets = allowed_set();
  std::vector<int> numbers;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof sets, sets.data()));
  for (int number = 0; numbers.size() < count; ++number) {
    if (CPU_ISSET_S(number, sizeof sets, sets.data())) numbers.push_back(number);
  }
  return numbers;
}

int usable_processors() {
  // Reading the quota takes longer than a small prediction.
  static const Index quota = Cgroups().processors();
  // A thread maps a buffer for BLAS (128 MiB), a malloc arena (64) and a stack (8). Half of a
  // limited address space is kept for the data.
  constexpr Index thread_bytes = Index{200} << 20;
  const Index have_room =
      std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA)) / 2 / thread_bytes;
  const ProcessorSet allowed = allowed_set();
  return static_cast<int>(std::clamp<Index>(std::min(quota, have_room), 1,
                                            CPU_COUNT_S(sizeof allowed, allowed.data())));
}

int share_of_processors(std::span<const int> own, std::span<const int> everyones, int processes,
                        Index quota) {
  double share = 1e-9;  // So that thirds add up to a whole.
  for (const int processor : own) {
    share += 1 / static_cast<double>(std::ranges::count(everyones, processor));
  }
  return static_cast<int>(
      std::max<Index>(1, std::min(static_cast<Index>(share), quota / processes)));
}

}  // namespace gprelm::detail
