#pragma once

#include "fit/solve.hpp"
#include "model/data.hpp"

namespace gprelm::detail {

/// Sets the model's calibration and estimated error from its kept rows' leave-one-out residuals.
/// Those also give an estimate of the N x N system's smallest eigenvalue, which it returns.
double calibrate(Job& job, const Solution& solution, ModelData& model);

}  // namespace gprelm::detail
