#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gprelm/view.hpp"

namespace gprelm::cli {

/// Friedman's first problem, as a source of any length. A row depends on the seed and its number
/// alone. Rows that fit in `most_bytes` are drawn once and held; more are drawn a chunk at a time,
/// again in every pass.
class GeneratedRows final : public Source {
 public:
  struct Recipe {
    Index inputs = 0;
    bool classes = false;  ///< The target is then 1 where it would be above its mean, else 0.
    std::uint64_t seed = 0;
    Index most_bytes = 0;
    int threads = 1;
  };

  GeneratedRows(const Recipe& recipe, Index rows);

  void rewind() override { done_ = 0; }
  std::optional<Rows> next() override;

  [[nodiscard]] Index rows() const { return rows_; }
  /// The time spent in drawing rows so far, for the caller to take off its own.
  [[nodiscard]] double drawing_seconds() const { return drawing_seconds_; }

 private:
  void draw(Index first, Index count);

  Recipe recipe_;
  Index rows_;
  Index chunk_rows_;
  Index done_ = 0;
  std::optional<Index> first_held_;
  std::vector<double> x_;
  std::vector<double> y_;
  double drawing_seconds_ = 0;
};

}  // namespace gprelm::cli
