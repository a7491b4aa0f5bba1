// How long a job is expected to take on each device. The figures are estimates from published peak
// rates, and only have to rank the devices: near a tie, the choice matters little.
#pragma once

#include "backend/card.hpp"

namespace gprelm::detail {

/// About how much a job computes, from which `Job::run` expects its time on each device.
struct Workload {
  double float64_flops = 0;
  double whole_flops = 0;  ///< In fast precision: a product and a sum of whole numbers count as 2.
  double host_bytes = 0;   ///< Of rows and results that would have to travel to or from a GPU.
};

inline double seconds_on_cpu(const Workload& workload, int threads) {
  constexpr double thread_rate = 3e10;
  // AVX2's multiply-add of 16-bit numbers, over that of float64.
  constexpr double whole_gain = 2.5;
  return (workload.float64_flops + workload.whole_flops / whole_gain) / (thread_rate * threads);
}

/// What a job would take on a GPU that computed in no time. A cold start loads the libraries and
/// makes a context and handles; a warm one still pays for every launch and wait.
inline double gpu_overhead(const Workload& workload, bool warm) {
  constexpr double bytes_per_second = 1e10;
  return (warm ? 0.02 : 1) + workload.host_bytes / bytes_per_second;
}

inline double seconds_on_gpu(const Workload& workload, const Card& card) {
  // The products do not have the card to themselves, and small Gram matrices are formed whole.
  constexpr double fraction_of_peak = 0.3;
  // A triangle of whole numbers takes up to three whole squares of bytes.
  constexpr double int8_per_whole = 6;
  return gpu_overhead(workload, card.warm) +
         (workload.float64_flops / card.float64_rate +
          workload.whole_flops * int8_per_whole / card.int8_rate) /
             fraction_of_peak;
}

}  // namespace gprelm::detail
