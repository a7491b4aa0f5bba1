// A fit's first pass: it checks every value, and learns the scaling and a bounded sample.
#pragma once

#include <vector>

#include "fit/sample.hpp"
#include "job.hpp"

namespace gprelm::detail {

struct Survey {
  Schema schema;                    ///< With its scaling and fill values.
  Index all_rows = 0;               ///< Those of weight 0 too; nothing else here counts them.
  std::vector<double> tail_scales;  ///< See `input_terms`.
  Moments weights{};
  std::vector<Moments> inputs;
  std::vector<Moments> targets;
  Sample sample;

  [[nodiscard]] double total_weight() const { return weights.count * weights.mean; }
  /// The rows, less the copies among them, judging by the sample.
  [[nodiscard]] double observations() const {
    return weights.count * sample.total_observations() / sample.total_count();
  }
};

/// The standard deviation, or the range where the squares have underflowed.
double deviation(const Moments& moments);

/// `options` have been through `with_defaults`. The sample has at most `capacity` rows.
Survey survey(Job& job, Source& source, const FitOptions& options, Index capacity);

}  // namespace gprelm::detail
