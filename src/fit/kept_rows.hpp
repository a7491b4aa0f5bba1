// The third stage of a fit: which training rows the model keeps. See `KeptRows`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "data/survey.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

inline constexpr Index most_calibration_rows = 8192;
/// The noise model may learn from shaping rows too, so they make up the kept rows to this many.
inline constexpr Index noise_model_rows = 4096;

/// How many rows of so many values a model may keep: at most 32 MiB of them, so that a wide table
/// does not make a huge file, but enough to calibrate on.
inline Index most_kept_rows(Index values) {
  return std::clamp<Index>((Index{1} << 22) / values, 64, most_calibration_rows);
}

/// Of a survey's rows. It keeps at most `most` of the sample, whose first `held_out` did not shape
/// the layer.
RowSummary summarise_rows(const Survey& survey, Index held_out, std::uint64_t seed,
                          Index most = most_calibration_rows);

/// What is kept of the same rows once each counts for only `factor` of what it did. Those that stay
/// all count alike, so calibration follows the rows as the posterior does.
KeptRows forgotten(const KeptRows& kept, double factor);

/// What would have been kept of all their training rows together. It may have no calibration row.
KeptRows merge(std::span<const KeptRows> parts, std::span<const double> shaping_keys,
               std::uint64_t seed);

}  // namespace gprelm::detail
