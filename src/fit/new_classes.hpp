// Rows that come to a logistic model after its fit, and are read only once.
#pragma once

#include <vector>

#include "backend/job.hpp"
#include "model/predictor.hpp"
#include "model/training_state.hpp"

namespace gprelm::detail {

/// A mode takes many passes to find. So the rows wait in host memory until they are a batch, and
/// each batch's posterior is the prior of the next. `NewRows` has the same functions.
class NewClassRows {
 public:
  NewClassRows(Job& job, const Predictor& predictor, const TrainingState& training,
               Precision precision);

  /// Starts from a model's own rows. It must come before `add`.
  void add_earlier(const TrainingState& model, double forget);

  [[nodiscard]] Index step() const { return batch_rows_; }
  void add(const Rows& rows, const Moments& weights);
  /// One, of the earlier rows and the new ones together.
  std::vector<GramFactor> gram_factors();
  [[nodiscard]] static bool stable() { return false; }

 private:
  void fit_batch();
  /// The posterior's own may have faded; see `with_more_rows`.
  [[nodiscard]] double noise() const { return predictor_.sigma * predictor_.sigma; }

  Job& job_;
  const Predictor& predictor_;
  bool grouped_;
  bool may_round_;
  Index batch_rows_;
  GramFactor so_far_;
  HostMatrix x_;
  HostMatrix y_;
  HostMatrix weights_;
  HostMatrix groups_;
};

}  // namespace gprelm::detail
