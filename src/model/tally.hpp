// Weighted sums over predictions, from which scores follow.
#pragma once

#include <vector>

#include "backend/elements.hpp"
#include "gprelm/gprelm.hpp"

namespace gprelm::detail {

class Tally {
 public:
  explicit Tally(const Schema& schema)
      : classes_(schema.classifies()), targets_(schema.targets.size()) {}

  /// Once for each row, beside the calls below.
  void add_row(double weight) {
    weight_ += weight;
    rows_ += weight > 0 ? 1 : 0;
  }
  void add_label(bool right, double weight) { right_ += right ? weight : 0; }
  void add_mean(Index target, double truth, double mean, double weight);

  /// `rows`, and either `accuracy` or `rmse`, `mae` and `r2`.
  [[nodiscard]] Scores scores() const;
  [[nodiscard]] double weight() const { return weight_; }

 private:
  struct Target {
    Moments truth{};
    double squares = 0;
    double absolute = 0;
  };

  bool classes_;
  std::vector<Target> targets_;
  Index rows_ = 0;
  double weight_ = 0;
  double right_ = 0;
};

}  // namespace gprelm::detail
