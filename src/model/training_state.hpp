// The part of a model that an update or a merge starts from. Predictions need none of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/sample.hpp"
#include "gprelm/options.hpp"
#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// What the rows came with, and so what a model's errors are judged by. See fit/rehearsal.hpp.
struct Structure {
  bool groups = false;
  bool times = false;
  double time_block = 0;  ///< See `Preparation`. It is 0 where the rows have groups of their own.

  [[nodiscard]] bool any() const { return groups || times; }
  /// For `Info::held_out_by`.
  [[nodiscard]] const char* name() const {
    if (groups) return times ? "groups and times" : "groups";
    return times ? "times" : "rows";
  }
};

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
  Structure structure{};
};

/// A sample of the training rows, on which the model is calibrated again after each update.
struct KeptRows {
  /// As `PreparedRows` gave them. The first are the *calibration rows*, which did not shape the
  /// layer. Where those are few, shaping rows follow for the noise model to learn from.
  Sample rows{};
  Index calibration_rows = 0;

  /// A merge must sample its models' rows evenly, however many each had. So each calibration row
  /// has a pseudo-random priority, such that a fraction p of all the training rows would have one
  /// below p, and the rows kept are those at or below `priority_limit`. A merge keeps what lies
  /// below the lowest of its models' limits.
  std::vector<double> priorities{};
  double priority_limit = 1;

  HostMatrix range{};  ///< 2 x D: each input's least and greatest value in all the training rows.
  /// They calibrate the model by their frequency, in place of any copies above. See `common_rows`.
  Sample common{};
};

/// Rows with what was predicted for them by a model that had seen neither their group nor their
/// time. They calibrate a model that has a `Structure`, and are never predicted again.
struct Forecasts {
  Sample rows;  ///< In no particular order, so that the first of them are a sample too.
  /// M for each row: the transformed targets' means, or the posterior's outputs for classes.
  HostMatrix outputs;
  /// The leverage that 1% of new rows exceed, over that of training rows which are left out singly.
  double leverage_ratio = 1;
};

/// What is known of the training rows whose weight was above 0, apart from their Gram factor.
struct RowSummary {
  double count = 0;  ///< Forgetting makes a row count for less than 1.
  double mean_weight = 1;
  double observations = 0;  ///< The rows, less the copies among them.
  bool had_gaps = false;    ///< Whether any input was missing, and so was filled in.
  KeptRows kept;
  Forecasts forecasts{};

  [[nodiscard]] bool all_kept() const {
    return kept.rows.retention.empty() && kept.rows.total_count() == count;
  }
};

/// What has happened since sigma was chosen and the model was calibrated. See fit/few_rows.hpp.
struct Staleness {
  Index rows = 0;
  double retention = 1;  ///< What the earlier rows' weights have been multiplied by.
};

struct TrainingState {
  Recipe recipe;
  RowSummary rows;
  GramFactor gram_factor;  ///< In host memory. A kernel has none.
  bool stable = false;     ///< Whether every row took the stable route.
  /// An estimate for the N x N matrix plus the noise, in the units of `Posterior::noise`.
  double largest_eigenvalue = 0;
  Staleness staleness{};
};

/// A training state as an earlier one and the few rows that have come since. Copying the kept rows
/// would take longer than all the rest of such an update.
struct RecentRows {
  std::shared_ptr<const TrainingState> earlier;
  double retention = 1;  ///< Of the rows of `earlier`.
  Sample rows{};
  Forecasts forecasts{};

  // These are of all the rows together.
  GramFactor gram_factor{};
  double count = 0;
  double mean_weight = 0;
  Staleness staleness{};

  // Worked out once, from `earlier`.
  std::vector<Rule> fences{};  ///< See `target_fences`.
  double least_weight = 0;     ///< See `Preparation`.
};

}  // namespace gprelm::detail
