// One fold of a cross-validation: every setting of the grid, with the work that they can share.
#pragma once

#include <array>
#include <vector>

#include "backend/job.hpp"
#include "data/sample.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail {

/// Settings that have been through `with_defaults`. In order, runs of `per_layer` of them have one
/// layer, and runs of `per_kernel` differ only in sigma.
struct Grid {
  std::vector<FitOptions> settings;
  Index per_layer = 1;
  Index per_kernel = 1;
  Schema schema{};  ///< In place of a copy in each setting.
};

/// The scores that need a calibrated model. Only a grid of one setting gets them, for its test
/// rows.
inline constexpr std::array calibrated_scores{&Scores::coverage, &Scores::interval_score,
                                              &Scores::log_loss, &Scores::auc};

/// The scores, times and jitter of each setting. The rows are in host memory, and `seed` replaces
/// the settings' own.
std::vector<Trial> run_fold(Job& job, const Grid& grid, const Rows& train, const Rows& test,
                            std::uint64_t seed);

}  // namespace gprelm::detail
