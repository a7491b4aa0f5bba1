// Where a regression's errors are large and where they are small. See `Calibration::noise_model`.
#pragma once

#include <vector>

#include "fit/left_out.hpp"
#include "model/calibration.hpp"

namespace gprelm::detail {

/// Fits the noise model, to which every row contributes, and then normalizes the calibration rows'
/// residuals by it. Those rows come first, and `result` has their influence. Each output's
/// residuals are multiplied by its entry of `factors`. If the rows are `grouped`, the model is
/// judged by whole groups.
void fit_noise(Job& job, const Network& network, const LeftOut& left_out,
               const std::vector<double>& factors, bool grouped, Calibration& result);

}  // namespace gprelm::detail
