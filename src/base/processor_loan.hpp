#pragma once

#include <sched.h>

#include <array>
#include <optional>
#include <string_view>

namespace gprelm::detail {

/// One cpu_set_t has room for 1,024 processors, and Linux supports 8,192.
using ProcessorSet = std::array<cpu_set_t, 8>;

/// Under OMP_PROC_BIND and its like, a host's OpenMP binds the main thread to one core as the
/// program starts, and the library's threads would inherit that. While this lives, the calling
/// thread may use all the processors that OpenMP was given. Within a parallel region the host is
/// using those, so nothing changes there.
class ProcessorLoan {
 public:
  /// `threads` is as in `Compute`. A single one needs no loan.
  explicit ProcessorLoan(int threads);
  ProcessorLoan(const ProcessorLoan&) = delete;
  ProcessorLoan& operator=(const ProcessorLoan&) = delete;
  ~ProcessorLoan();

  /// Whether the thread stays bound so: in a parallel region, or with no OpenMP in reach to ask.
  [[nodiscard]] bool confined() const { return confined_; }
  static constexpr std::string_view warning =
      "this thread is bound to one core, as OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY asks, "
      "and "
      "so are the library's threads; unset that to use more cores, or set threads to 1";

 private:
  std::optional<ProcessorSet> own_;
  bool confined_ = false;
};

}  // namespace gprelm::detail
