// The grown layer. It sees only the survey's sample, so its cost stops growing with N.
#pragma once

#include <cstdint>
#include <optional>

#include "data/survey.hpp"
#include "layers/grow/tuning.hpp"

namespace gprelm::detail {

/// Shuffles the sample, puts first the rows that must not shape the layer, and returns their
/// number: 0 if the rows are too few to spare any. Rows with equal inputs stay on one side. Only
/// the order of each column's values matters, so a change of units changes nothing.
Index hold_out(Job& job, Sample& sample, std::uint64_t seed);

struct GrowthOptions {
  std::optional<Index> nodes{};  ///< Unset, the layer gets as many as help.
  std::uint64_t seed = 0;
  bool fast = false;  ///< Whether its fits and scores may take fast precision.
};

struct Growth {
  HostMatrix nodes;       ///< As `RidgeGroup::nodes`.
  int exponent = 0;       ///< Of the noise; see `NoiseSearch`.
  bool selected = false;  ///< Whether any node was chosen for how well it fits the shaping rows.
};

/// The survey's held-out rows only decide when to stop.
Growth grow(Job& job, const Survey& survey, const GrowthOptions& options);

}  // namespace gprelm::detail
