// The rows that the host programs fit.
#pragma once

#include <cmath>
#include <gprelm/gprelm.hpp>
#include <vector>

/// A smooth part, a step, and noise.
struct HostTable {
  explicit HostTable(gprelm::Index count) : x(3 * count), y(count) {
    for (gprelm::Index row = 0; row < count; ++row) {
      const auto at = static_cast<double>(row);
      const double a = x[3 * row] = std::sin(at);
      const double b = x[3 * row + 1] = std::cos(7.3 * at);
      const double c = x[3 * row + 2] = std::sin(2.9 * at);
      y[row] = std::sin(3 * a * b) + (c > 0.2 ? 1 : 0) + 0.05 * std::sin(1e4 * at * at);
    }
    rows = {{x.data(), count, 3}, {y.data(), count, 1}};
  }

  std::vector<double> x;
  std::vector<double> y;
  gprelm::Rows rows;
};
