// The training rows that a model keeps, to calibrate on now and after an update or a merge.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/survey.hpp"

namespace gprelm::detail {

inline constexpr Index most_calibration_rows = 8192;

struct KeptRows {
  /// As the caller gave them. The first `honest` did not shape the layer. Where those are few,
  /// others follow for the noise model to learn from.
  Sample rows;
  Index honest = 0;

  /// Each honest row has a place below `limit`, such that a share p of the training rows would have
  /// one below p. So cutting several models' rows at one place samples their union evenly.
  std::vector<double> places;
  double limit = 1;

  HostMatrix range;  ///< 2 x D: each input's least and greatest value in all the training rows.
};

/// The rows' keys, as numbers from 0 to 1.
std::vector<double> keys_of(const Sample& rows, std::uint64_t seed);

/// At most `most` rows of a survey's sample, whose first `honest` did not shape the layer.
KeptRows keep_rows(const Survey& survey, Index honest, std::uint64_t seed,
                   Index most = most_calibration_rows);

/// What would have been kept of all their training rows together. It may have no honest row.
KeptRows merge(std::span<const KeptRows> parts, std::span<const double> shaping_keys,
               std::uint64_t seed);

}  // namespace gprelm::detail
