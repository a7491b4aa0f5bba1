// The grown layer. It sees only the survey's sample, so its cost stops growing with N.
#pragma once

#include <cstdint>
#include <optional>

#include "data/survey.hpp"
#include "layers/grow/tuning.hpp"
#include "layers/shaping_rows.hpp"

namespace gprelm::detail {

/// Shuffles the sample, puts first the rows that must not shape the layer, and returns their
/// number: 0 if the rows are too few to spare any. Rows with equal inputs stay on one side. Only
/// the order of each column's values matters, so a change of units changes nothing.
Index hold_out(Job& job, Sample& sample, std::uint64_t seed);

struct GrowthOptions {
  std::optional<Index> nodes{};  ///< Unset, the layer gets as many as help.
  std::uint64_t seed = 0;
  bool fast = false;  ///< Whether its fits and scores may take fast precision.
  /// The mean of `Growth::held_errors` for another kind of node. A layer that cannot match it stays
  /// small.
  std::optional<double> rival_loss{};
  Index most_first_nodes = tuning.most_first_nodes;  ///< Unless `nodes` is set.
};

struct Growth {
  HostMatrix nodes;       ///< As `RidgeGroup::nodes`.
  int exponent = 0;       ///< Of the noise; see `NoiseSearch`.
  bool selected = false;  ///< Whether any node was chosen for how well it fits the shaping rows.
  /// Each held-out row's squared error, summed over the outputs, at the best layer that was
  /// measured.
  std::vector<double> held_errors{};
};

/// The held-out rows only decide when to stop.
Growth grow(Job& job, const ShapingRows& shaping, const GrowthOptions& options);

/// The mean of `Growth::held_errors` for a few first nodes, fitted to a few of the rows.
double pilot_loss(Job& job, const ShapingRows& shaping, std::uint64_t seed);

}  // namespace gprelm::detail
