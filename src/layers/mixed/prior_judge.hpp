// How well a layer does under one choice of priors.
#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "layers/mixed/priors.hpp"
#include "posterior/laplace.hpp"

namespace gprelm::detail {

struct PriorTrial {
  std::vector<double> exponents;
  /// The logarithm of the held-out rows' loss, so that a difference is a relative one.
  double loss = HUGE_VAL;
  /// Each held-out row's part of that loss, relative to the mean.
  std::vector<double> row_losses{};
  Mode mode{};
  ConstArray coefficients{};  ///< For a Gaussian likelihood, on the back end.
};

/// Fits the shaping rows under some prior, and judges the fit.
class PriorJudge {
 public:
  virtual ~PriorJudge() = default;
  /// `precisions` are the features'. Sets the trial's loss, unless the system has no solution.
  virtual void judge(const std::vector<double>& precisions, PriorTrial& trial) = 0;
};

/// The rows and the network must outlive it. `least_precision` is about the lowest that will be
/// tried.
std::unique_ptr<PriorJudge> make_judge(Job& job, const ShapingRows& shaping, const Network& network,
                                       const PriorSetting& setting, double least_precision);

}  // namespace gprelm::detail
