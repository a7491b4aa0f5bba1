#include "layers/mixed/bins.hpp"

#include <algorithm>
#include <cmath>

#include "backend/parallel.hpp"
#include "layers/mixed/tuning.hpp"

namespace gprelm::detail {
namespace {

std::vector<double> cuts_of(std::vector<double> values, Index bins) {
  std::ranges::sort(values);
  // Where each value starts. Values that differ only by rounding errors must stay together.
  std::vector<Index> starts;
  for (Index at = 1; at < std::ssize(values); ++at) {
    if (values[at] - values[at - 1] > 1e-9) starts.push_back(at);
  }
  std::vector<double> cuts;
  Index used = 0;
  for (Index at = 0; at < std::ssize(starts); ++at) {
    const Index bins_left = bins - std::ssize(cuts);
    const Index start = starts[at];
    const Index end = at + 1 < std::ssize(starts) ? starts[at + 1] : std::ssize(values);
    // A bin ends once it has its part of the rows that are left, or before a value that has.
    const Index part = ceil_div(std::ssize(values) - used, bins_left);
    const bool ends =
        std::ssize(starts) - at < bins_left || std::max(start - used, end - start) >= part;
    if (!ends || bins_left == 1) continue;
    // Not quite half way, where a new row might lie exactly, and rounding would decide its side.
    cuts.push_back(std::lerp(values[start - 1], values[start], 0.4931));
    used = start;
  }
  return cuts;
}

}  // namespace

Bins::Bins(Job& job, const HostMatrix& x)
    : inputs(x.rows),
      rows(x.cols),
      cuts(static_cast<std::size_t>(inputs)),
      codes(static_cast<std::size_t>(inputs * rows)) {
  const Index bins = std::clamp<Index>(rows / mixing.rows_per_bin, 32, 256);
  parallel_for(job.threads(), inputs, [&](Index input) {
    std::vector<double> values(static_cast<std::size_t>(rows));
    for (Index row = 0; row < rows; ++row) values[row] = x(input, row);
    const std::vector<double>& own = cuts[input] = cuts_of(values, bins);
    for (Index row = 0; row < rows; ++row) {
      codes[input * rows + row] =
          static_cast<std::uint8_t>(std::ranges::lower_bound(own, values[row]) - own.begin());
    }
  });
}

}  // namespace gprelm::detail
