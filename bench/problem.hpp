// The data and the model that the benchmarks use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gprelm/gprelm.hpp"

namespace gprelm::bench {

inline constexpr Index inputs = 16;

/// Values uniform on [0, 1), by SplitMix64. peers/problem.py draws the same ones.
std::vector<double> uniform(Index count, std::uint64_t seed);

/// Friedman's first problem, with uniform noise of variance 1. Five of the inputs matter.
struct Table {
  Table(Index count, std::uint64_t seed);

  /// The first `count` rows.
  [[nodiscard]] Rows rows(Index count) const;

  std::vector<double> x;  ///< Row-major.
  std::vector<double> y;
};

/// `count` rows whose inputs are row-major.
Rows rows_at(const double* x, const double* y, Index count, int device);

/// So many rows in chunks, going round a table as often as that takes.
class Replay final : public Source {
 public:
  Replay(const Rows& table, Index rows, Index chunk) : table_(table), rows_(rows), chunk_(chunk) {}

  void rewind() override { done_ = 0; }
  std::optional<Rows> next() override;

 private:
  Rows table_;
  Index rows_;
  Index chunk_;
  Index done_ = 0;
};

/// The papers' model, with the primal solver.
struct RandomLayer {
  Index hidden;
  int log2_sigma;

  [[nodiscard]] FitOptions options(const Compute& compute) const;
  /// The `rbf` kernel on such a layer, with a given lambda2.
  [[nodiscard]] FitOptions rbf_options(const Compute& compute) const;
  /// As part of a benchmark's name.
  [[nodiscard]] std::string name(Index rows) const;
};

}  // namespace gprelm::bench
