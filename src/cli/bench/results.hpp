// What `gprelm bench` finds out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gprelm/gprelm.hpp"

namespace gprelm::cli {

/// One timed fit.
struct Measurement {
  Info info{};
  double seconds = 0;
  double floor_seconds = 0;  ///< Of the bare float64 Gram product of that shape, on that device.
  /// The largest difference from the CPU's means at new rows, as a share of the targets' range.
  double difference_from_cpu = 0;
  Index compared_rows = 0;  ///< The training rows of the two models behind that difference.

  [[nodiscard]] double over_floor() const { return seconds / floor_seconds; }
};

struct BenchResult {
  std::string device{};
  Index rows = 0;
  std::optional<Measurement> measurement{};
  std::string error{};  ///< Why there is no measurement.
};

struct Machine {
  std::string version{};  ///< Of gprelm.
  std::string system{};
  std::string processor{};
  std::vector<Device> devices{};
};

Machine this_machine();

struct BenchReport {
  Machine machine{};
  Index inputs = 0;
  Compute compute{};  ///< As it was asked for.
  std::vector<BenchResult> results{};
};

}  // namespace gprelm::cli
