// The data and the model that the benchmarks use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gprelm/gprelm.hpp"

namespace gprelm::bench {

inline constexpr Index inputs = 16;

/// Values uniform on [0, 1).
std::vector<double> uniform(Index count, std::uint64_t seed);

/// Friedman's first problem, with unit noise. Five of the inputs matter.
struct Table {
  Table(Index count, std::uint64_t seed);

  /// The first `count` rows.
  [[nodiscard]] Rows rows(Index count) const;

  std::vector<double> x;  ///< Row-major.
  std::vector<double> y;
};

/// `count` rows whose inputs are row-major.
Rows rows_at(const double* x, const double* y, Index count, int device);

/// The papers' model, with the primal solver.
struct RandomLayer {
  Index hidden;
  int log2_sigma;

  [[nodiscard]] FitOptions options(const Compute& compute) const;
  /// As part of a benchmark's name.
  [[nodiscard]] std::string name(Index rows) const;
};

}  // namespace gprelm::bench
