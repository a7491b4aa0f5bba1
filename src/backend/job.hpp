#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/device_choice.hpp"
#include "base/call.hpp"
#include "base/processor_loan.hpp"
#include "gprelm/options.hpp"

namespace gprelm::detail {

/// A copy of host rows on a GPU.
struct CopiedRows {
  Rows rows;
  std::shared_ptr<void> memory;
};

/// At its peak a fit holds about sixteen copies of its sample or its layer, in one form or another.
/// So under a limit of `memory` bytes, each has no more values than fill a sixteenth, or 4 MiB.
inline Index bulk_values(Index wanted, Index memory) {
  return memory == 0 ? wanted : std::min(wanted, std::max(memory / 128, Index{1} << 19));
}

/// What one call into the library runs with: its back ends, memory and warnings.
class Job {
 public:
  /// Checks `compute`, and opens the GPU if it names one.
  explicit Job(const Compute& compute);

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
  /// and starts again elsewhere if a GPU that it chose turns out to lack the memory. So `work`
  /// may rely on nothing that was on the GPU before it.
  void run(const Workload& workload, const std::function<void()>& work);
  /// The same choice, for work that `run` has begun and that learns its size as it goes.
  void expect(const Workload& workload);
  /// Before either: "auto" may take no GPU but this one.
  void confine_to(int gpu) { choice_.confine_to(gpu); }

  /// Host rows whose shapes have been checked, on the GPU that computes. Nothing if there is none,
  /// or if they are too few to repay the journey, or too many to leave the job its room.
  std::optional<CopiedRows> copy_to_gpu(const Rows& rows);

  /// Whether `values` doubles fit on the back end that computes.
  [[nodiscard]] bool has_room(double values);
  /// Throws, with the bytes needed, unless they do.
  void require_room(double values, std::string_view what, std::string_view remedy);

  /// As in `Compute`.
  [[nodiscard]] Index memory_limit() const { return compute_.memory; }

  /// A warning is kept once.
  void warn(std::string message);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void use(std::unique_ptr<Backend> gpu);
  double room();

  Compute compute_;
  ProcessorLoan processors_;
  int threads_;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> gpu_;
  DeviceChoice choice_;
  bool may_leave_gpu_ = false;  ///< It was `choice_`'s, and holds none of the caller's rows.
  std::weak_ptr<void> copied_rows_;
  std::vector<std::string> warnings_;
};

}  // namespace gprelm::detail
