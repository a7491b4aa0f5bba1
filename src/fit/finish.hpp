// The last stage of a fit, an update or a merge.
#pragma once

#include "fit/blueprint.hpp"
#include "fit/solve.hpp"
#include "gprelm/model.hpp"

namespace gprelm::detail {

/// Calibrates the solution, describes it, and puts the model together in host memory.
Model finish_model(Job& job, Blueprint blueprint, RowSummary rows, Solution solution);

}  // namespace gprelm::detail
