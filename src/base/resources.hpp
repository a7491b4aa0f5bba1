// The processors and memory that this process may use. A batch scheduler or a container gives it
// less than the machine has, through CPU affinity, control groups (cgroups) and `ulimit`.
#pragma once

#include <filesystem>
#include <limits>
#include <span>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::detail {

inline constexpr Index unlimited = std::numeric_limits<Index>::max();

/// The limits of this process's cgroups, of version 1 or 2, and of all the groups above them.
class Cgroups {
 public:
  /// `root` holds proc/ and the mount points that proc/ names.
  explicit Cgroups(const std::filesystem::path& root = "/");

  /// The least that any group has left. Cached files count as free, since they give way.
  [[nodiscard]] Index free_memory() const;

  /// The smallest quota of processor time, in processors and rounded up.
  [[nodiscard]] Index processors() const;

 private:
  std::vector<std::filesystem::path> folders_;
};

/// The bytes that the whole machine could give without swapping.
Index available_memory();

/// The bytes left under `ulimit -v` and `ulimit -d`, which count what is mapped, used or not.
Index free_address_space();

/// The numbers of the processors on which the calling thread may run, rising.
std::vector<int> allowed_processors();

/// How many of those can be kept busy, within the CPU quota and the address space.
int usable_processors();

/// How many threads a process should start, if `everyones` holds the allowed processors of all the
/// `processes` of its job on this machine, end to end. Each processor is split evenly among those
/// who may use it, and the `quota` among all.
int share_of_processors(std::span<const int> own, std::span<const int> everyones, int processes,
                        Index quota);

}  // namespace gprelm::detail
