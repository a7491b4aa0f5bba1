// Inputs as small whole numbers, from which histograms are quickly made.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/job.hpp"

namespace gprelm::detail {

struct Bins {
  /// `x` has a row to a column. The bins hold about equal numbers of them.
  Bins(Job& job, const HostMatrix& x);

  Index inputs = 0;
  Index rows = 0;
  /// For each input, rising. A value's bin is the number of cuts below it.
  std::vector<std::vector<double>> cuts;
  std::vector<std::uint8_t> codes;  ///< Each input's bins, for all the rows in turn.

  [[nodiscard]] const std::uint8_t* of_input(Index input) const { return &codes[input * rows]; }
  [[nodiscard]] Index count(Index input) const { return std::ssize(cuts[input]) + 1; }
};

}  // namespace gprelm::detail
