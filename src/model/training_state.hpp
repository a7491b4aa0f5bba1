// The part of a model that an update or a merge starts from. Predictions need none of it.
#pragma once

#include <cstdint>
#include <vector>

#include "data/sample.hpp"
#include "gprelm/options.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The choices of the first fit, which later rows must follow.
struct Recipe {
  Method method = Method::correlation;
  Layer layer = Layer::grown;
  std::uint64_t seed = 0;
  bool automatic_sigma = false;  ///< Whether sigma is chosen again when rows are added.
  /// The sorted keys (see `keys_of`) of the *shaping rows*, for which nodes were selected. The
  /// model fits those better than it will new rows, so they must never calibrate it.
  std::vector<double> shaping_keys{};
  bool sigma_for_each_target = false;  ///< See `with_target_noises`.
};

/// A sample of the training rows, on which the model is calibrated again after each update.
struct KeptRows {
  /// As the caller gave them. The first are the *calibration rows*, which did not shape the layer.
  /// Where those are few, shaping rows follow for the noise model to learn from.
  Sample rows;
  Index calibration_rows = 0;

  /// A merge must sample its models' rows evenly, however many each had. So each calibration row
  /// has a pseudo-random priority, such that a fraction p of all the training rows would have one
  /// below p, and the rows kept are those at or below `priority_limit`. A merge keeps what lies
  /// below the lowest of its models' limits.
  std::vector<double> priorities;
  double priority_limit = 1;

  HostMatrix range;  ///< 2 x D: each input's least and greatest value in all the training rows.
};

/// What is known of the training rows whose weight was above 0, apart from their Gram factor.
struct RowSummary {
  Index count = 0;
  double mean_weight = 1;
  double observations = 0;  ///< The rows, less the copies among them.
  bool had_gaps = false;    ///< Whether any input was missing, and so was filled in.
  KeptRows kept;

  [[nodiscard]] bool all_kept() const {
    return kept.rows.total_count() == static_cast<double>(count);
  }
};

struct TrainingState {
  Recipe recipe;
  RowSummary rows;
  GramFactor gram_factor;  ///< In host memory. A kernel has none.
  bool stable = false;     ///< Whether every row took the stable route.
  /// An estimate for the N x N matrix plus the noise, in the units of `Posterior::noise`.
  double largest_eigenvalue = 0;
};

}  // namespace gprelm::detail
