// The grown layer. It sees only the survey's sample, so its cost stops growing with N.
#pragma once

#include <cstdint>

#include "data/survey.hpp"

namespace gprelm::detail {

inline constexpr Index most_held_rows = 4096;
inline constexpr double most_held_fraction = 0.2;
inline constexpr Index growth_rows = 24576 + most_held_rows;
inline constexpr Index most_first_nodes = 256;
inline constexpr Index most_grown_nodes = 2048;

/// Shuffles the sample, puts first the rows that must not shape the layer, and returns their
/// number: 0 if the rows are too few to spare any. Rows with equal inputs stay on one side. Only
/// the order of each column's values matters, so a change of units changes nothing.
Index hold_out(Job& job, Sample& sample, std::uint64_t seed);

struct Growth {
  HostMatrix nodes;
  int exponent = 0;       ///< Of the noise; see `NoiseSearch`.
  bool selected = false;  ///< Whether any node was chosen for how well it fits the shaping rows.
};

/// The first `held` rows of the survey's sample only decide when to stop.
Growth grow(Job& job, const Survey& survey, Index held, const FitOptions& options);

}  // namespace gprelm::detail
