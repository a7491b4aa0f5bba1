#pragma once

#include "fit/solve.hpp"
#include "model/data.hpp"

namespace gprelm::detail {

/// Those of the kept rows whose residuals `calibrate` needs.
Sample rows_to_leave_out(const ModelData& model);

/// What a row's residual is divided by when one of its observations is left out.
double divisor_for_one(const Sample& rows, Index row, const Residuals& residuals);

/// Sets the model's calibration and estimated error from its kept rows' leave-one-out residuals.
/// Those also give an estimate of the N x N system's smallest eigenvalue, which it returns.
double calibrate(Job& job, const Solution& solution, ModelData& model);

}  // namespace gprelm::detail
