#pragma once

#include "gprelm/gprelm.h"
#include "gprelm/gprelm.hpp"

struct gprelm_options {
  gprelm::FitOptions fit{};
  gprelm::UpdateOptions update{};
  gprelm::PredictOptions predict{};
  gprelm::ValidationOptions validation{};  ///< Without its `fit`.
  int output_device = gprelm::host;
};

namespace gprelm::detail::c {

/// The options, or the defaults for a null pointer.
const gprelm_options& or_defaults(const gprelm_options* options);

}  // namespace gprelm::detail::c
