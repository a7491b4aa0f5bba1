// The choice of sigma by marginal likelihood.
#pragma once

#include <functional>

#include "posterior/posterior.hpp"

namespace gprelm::detail {

/// The candidates are noise = weight * 2^level, for whole levels. Whole levels, and a least gain
/// for each step, keep rounding errors out of the choice, so that every device makes the same one.
struct NoiseSearch {
  double weight = 0;        ///< The sum of the rows' weights.
  double observations = 0;  ///< The number of independent rows.
  Index outputs = 0;        ///< How many of the outputs, from the first, count.
  int lowest = lowest_plain_level;
};

struct NoiseChoice {
  int level = 0;
  double cost = 0;
  Posterior posterior;
  /// Whether the search ended at its lowest level with the fit still improving by 5% a step.
  bool cut_short = false;
};

using SolveAt = std::function<Posterior(double noise)>;

/// A difference in cost that is beyond rounding.
inline constexpr double least_gain = 0.01;

/// Goes downhill from `start`. A good start needs three solves, which is far less work than
/// the eigendecomposition that would give the whole path. A poor one wants a longer first `stride`.
NoiseChoice walk_noise(const NoiseSearch& search, int start, const SolveAt& solve, int stride = 1);

/// Looks over the whole range first: a nearly linear layer has a local optimum for each degree of
/// polynomial that it can imitate.
NoiseChoice scan_noise(const NoiseSearch& search, const SolveAt& solve);

}  // namespace gprelm::detail
