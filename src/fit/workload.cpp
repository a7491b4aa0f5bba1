#include "fit/workload.hpp"

#include <algorithm>

#include "fit/kept_rows.hpp"
#include "fit/precision.hpp"
#include "fit/settings.hpp"
#include "layers/grow/tuning.hpp"

namespace gprelm::detail {

Workload rough_workload(const Survey& survey, const FitOptions& options, Index fits) {
  const auto times = static_cast<double>(fits);
  const auto rows = static_cast<double>(survey.all_rows);
  const auto sample = static_cast<double>(survey.sample.size());
  const Index hidden = options.hidden.value_or(
      std::min(tuning.most_nodes, tuning.most_nodes_per_row * survey.sample.size()));
  const auto nodes = static_cast<double>(
      options.centres ? std::min(*options.centres, survey.sample.size()) : hidden);
  const auto columns = static_cast<double>(survey.inputs.size() + survey.targets.size());
  const double bytes = times * rows * columns * bytes_per_value;
  if (needs_dual(options)) return {times * rows * rows * (rows / 3 + 2 * nodes), 0, bytes};
  const bool grown = options.layer == Layer::grown;
  const double sums = times * (rows + (grown ? 2 * sample : 0)) * nodes * (nodes + 2 * columns);
  // The search for sigma and the calibration are in float64 at any precision.
  const double kept = std::min(
      sample, static_cast<double>(grown ? tuning.most_held_out_rows : most_calibration_rows));
  const double solves = times * nodes * nodes * ((grown ? 2 : 1) * nodes + kept);
  return prefers_fast(options) ? Workload{solves, sums, bytes} : Workload{solves + sums, 0, bytes};
}

}  // namespace gprelm::detail
