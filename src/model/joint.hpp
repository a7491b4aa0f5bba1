// The results that concern all of a prediction's rows at once: their covariance, and draws from it.
#pragma once

#include "features/whole_rows.hpp"
#include "model/request.hpp"

namespace gprelm::detail {

class JointPrediction {
 public:
  /// Throws if so many rows do not fit. The posterior is on the job's back end.
  JointPrediction(Job& job, const Request& request, const Posterior& posterior, Index rows);

  /// Every block must come, before its features are destroyed.
  void add(const Block& block) const { rows_.add(block); }
  /// Fills the caller's arrays.
  void write() const;

 private:
  [[nodiscard]] Array means() const;
  [[nodiscard]] Array draw_factor(ConstMatrix leverages, double noise) const;
  void write_covariance(Index output, ConstMatrix leverages, ConstMatrix scales) const;
  void write_draws(Index output, ConstMatrix factor, ConstMatrix means) const;

  Job& job_;
  const Request& request_;
  const Posterior& posterior_;
  WholeRows rows_;
};

}  // namespace gprelm::detail
