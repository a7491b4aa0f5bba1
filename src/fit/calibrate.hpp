#pragma once

#include "fit/survey.hpp"
#include "model/data.hpp"

namespace gprelm::detail {

/// The most rows that a model keeps and calibrates on.
inline constexpr Index most_calibration_rows = 8192;

/// Sets the model's calibration and estimated error from leave-one-out residuals. The first
/// `honest` rows of the survey's sample did not shape the layer. `posterior` is the model's, on the
/// job's back end.
void calibrate(Job& job, const Survey& survey, Index honest, const Posterior& posterior,
               ModelData& model);

}  // namespace gprelm::detail
