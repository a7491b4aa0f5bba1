// Rows that come to a model with an exact process; see process_nodes.hpp. The first are held back
// unsummed, because it is not yet known which nodes they will need.
#pragma once

#include <optional>
#include <vector>

#include "fit/new_rows.hpp"

namespace gprelm::detail {

class NewProcessRows {
 public:
  /// As for `NewRows`.
  NewProcessRows(Job& job, Predictor predictor, TrainingState training, Precision precision,
                 Index earlier_rows, double earlier_weight);
  NewProcessRows(const NewProcessRows&) = delete;  // Its sums point into it.
  NewProcessRows& operator=(const NewProcessRows&) = delete;
  ~NewProcessRows() = default;

  [[nodiscard]] static Index step() { return Index{1} << 15; }
  void add(const Rows& rows, const Moments& weights);

  /// In host memory.
  [[nodiscard]] const Sample& held_back() const { return held_back_; }
  /// Of the other rows, on the standing nodes.
  std::vector<GramFactor> gram_factors() {
    return sums_ ? sums_->gram_factors() : std::vector<GramFactor>();
  }
  [[nodiscard]] bool stable() const { return !sums_ || sums_->stable(); }

 private:
  Job& job_;
  Predictor predictor_;
  TrainingState training_;
  Precision precision_;
  Index earlier_rows_;
  double earlier_weight_;
  Sample held_back_;
  std::optional<NewRows> sums_;
};

}  // namespace gprelm::detail
