#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/expected_time.hpp"

namespace gprelm::detail {

/// Throws, with the GPU's name and the reason, if it cannot.
std::unique_ptr<Backend> open_gpu(int device, int threads);

/// False if "auto" is sure to take the CPU, and to have no warning. It allocates only the first
/// time.
bool gpu_may_gain(const Workload& workload, int threads);

/// What the device "auto" does for one job: it takes the GPU that is expected to finish first, if
/// that is sooner than the CPU. No GPU is tried twice.
class DeviceChoice {
 public:
  explicit DeviceChoice(int threads) : threads_(threads) {}

  /// Before any choice: no other GPU is to be tried.
  void confine_to(int device) { only_ = device; }

  /// Null for the CPU. The CUDA module is loaded only for a job that could repay that.
  std::unique_ptr<Backend> open_best(const Workload& workload);

  /// Notes that the job failed on a GPU that had so many bytes free. Without them, no other GPU
  /// would do better.
  void ran_out(std::optional<Index> free_bytes, const Error& error);

  /// Why the last choice was the CPU, where a GPU would have gained. Otherwise empty.
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  void find_cards();

  int threads_;
  std::optional<int> only_;
  std::optional<std::vector<Card>> cards_;
  std::string why_no_cards_;  ///< Empty on a machine without a driver, where none are expected.
  std::string shortage_;      ///< The last failure for lack of memory.
  std::string warning_;
  int last_opened_ = host;
};

}  // namespace gprelm::detail
