#pragma once

#include "gprelm/gprelm.h"
#include "gprelm/options.hpp"

struct gprelm_options {
  gprelm::FitOptions fit{};  ///< Its `compute` serves every call, and its `precision` updates too.
  gprelm::PredictOptions predict{};
  int output_device = gprelm::host;
};

namespace gprelm::detail::c {

// Null gives the defaults.
FitOptions fit_options(const gprelm_options* options);
UpdateOptions update_options(const gprelm_options* options);
PredictOptions predict_options(const gprelm_options* options);
int output_device(const gprelm_options* options);

}  // namespace gprelm::detail::c
