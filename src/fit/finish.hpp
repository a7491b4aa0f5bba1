// The last stage of a fit, an update or a merge.
#pragma once

#include "fit/blueprint.hpp"
#include "fit/solve.hpp"
#include "gprelm/model.hpp"

namespace gprelm::detail {

/// Whether to suggest another fit. Updates would repeat the suggestion each time.
enum class Advice { given, withheld };

/// Calibrates the solution, describes it, and puts the model together in host memory.
Model finish_model(Job& job, Blueprint blueprint, RowSummary rows, Solution solution,
                   Advice advice);

}  // namespace gprelm::detail
