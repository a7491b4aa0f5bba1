#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// About how much a job computes, from which `Job::run` expects its time on each device.
struct Workload {
  double float64_flops = 0;
  double whole_flops = 0;  ///< In fast precision: a product and a sum of whole numbers count as 2.
  double host_bytes = 0;   ///< Of rows and results that would have to travel to or from a GPU.
};

/// What one call into the library runs with: its back ends, memory, progress and warnings.
class Job {
 public:
  using Listener = std::function<bool(const Progress&)>;

  /// Checks `compute`, and opens the GPU if it names one.
  explicit Job(const Compute& compute, Listener listener = {});

  /// The back end that computes.
  Backend& backend() { return gpu_ ? *gpu_ : *cpu_; }
  Backend& cpu() { return *cpu_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] std::string device_name() const;

  /// The back end in whose memory `view` lies. Rows on a GPU make it the one that computes.
  Backend& home_of(const View& view);

  /// A table in host memory, a row to a column.
  HostMatrix fetch(const View& view);
  /// The same of the weights, which are 1 where there are none.
  HostMatrix fetch_weights(const Rows& rows);

  /// Runs `work`. Under "auto" it takes a GPU if that is expected to finish the workload sooner,
  /// and starts again on the CPU if the GPU turns out to lack the memory.
  void run(const Workload& workload, const std::function<void()>& work);

  /// Whether `values` doubles fit on the back end that computes.
  [[nodiscard]] bool has_room(double values);
  /// Throws, with the bytes needed, unless they do.
  void require_room(double values, std::string_view what, std::string_view remedy);

  /// Throws if the listener cancels.
  void report(std::string_view stage, Index done, Index total) const;

  /// A warning is kept once.
  void warn(std::string message);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void open_gpu(int device);
  double room();

  Compute compute_;
  Listener listener_;
  int threads_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpu_;
  std::vector<std::string> warnings_;
};

}  // namespace gprelm::detail
