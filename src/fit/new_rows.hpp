// The Gram factors of rows that come to a model after its fit, and are read only once.
#pragma once

#include <optional>
#include <vector>

#include "model/model.hpp"
#include "posterior/primal.hpp"
#include "posterior/rounding.hpp"

namespace gprelm::detail {

/// It keeps its sums in host memory, since the device may change from one call to the next.
class NewRows {
 public:
  /// The rows will be solved together with `earlier_rows` others, of so much weight in all.
  NewRows(Job& job, const Predictor& predictor, const TrainingState& training, Precision precision,
          Index earlier_rows, double earlier_weight);

  /// How many rows make a few seconds' work, after which progress should be reported.
  [[nodiscard]] Index step() const;

  /// `weights` are those of all the new rows that have been seen, these included.
  void add(const Rows& rows, const Moments& weights);

  /// In host memory: one for the rows that took float64, and one for those that took fast
  /// precision.
  std::vector<GramFactor> gram_factors();
  /// Whether every row took the stable route.
  [[nodiscard]] bool stable() const { return gram_.values.empty(); }

 private:
  /// How small the noise may turn out once so many rows have come.
  [[nodiscard]] double least_noise(double new_rows) const;
  /// Nothing if these rows should take float64.
  [[nodiscard]] std::optional<int> choose_bits(const Moments& weights) const;
  void add_stably(const Rows& rows, const Moments& weights);
  /// False, with nothing added, if not one of the rows could be rounded.
  [[nodiscard]] bool add_rounded(const Rows& rows);

  Job& job_;
  const Predictor& predictor_;
  const TrainingState& training_;
  const Network& network_;
  bool fast_asked_;
  Index earlier_rows_;
  double earlier_weight_;
  Index added_ = 0;

  GramFactor stable_;
  Index stable_rows_ = 0;

  std::optional<Rounding> rounding_;  ///< Unset where no row may take fast precision.
  HostMatrix gram_;
  Rounded rounded_;
  double rounded_weight_ = 0;  ///< A bound on that of the rows in `gram_`.
};

}  // namespace gprelm::detail
